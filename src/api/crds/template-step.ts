import { doc, flag, list, named, object, text, texts } from './schema.ts';
import { inline } from './sources.ts';

const kubernetesVersion = doc(
  'The version of Kubernetes.',
  object({ version: doc("The cluster's by default.", text) }),
);
const kubernetesAPIs = doc(
  'The APIs that are served.',
  object({ groupVersions: doc("Such as apps/v1. The cluster's by default.", texts) }),
);

const downwardItem = object({
  name: doc("The value's key, in which dots nest.", text),
  fieldPath: doc("A field of the App's metadata, such as metadata.namespace.", text),
  kubernetesVersion,
  kappControllerVersion: doc(
    'The version of kapp-controller.',
    object({ version: doc('By default, the one that Strake is compatible with.', text) }),
  ),
  kubernetesAPIs,
});

const valuesSource = object({
  secretRef: doc('A Secret in the same namespace. Each key is a file of values.', named),
  configMapRef: doc('A ConfigMap in the same namespace. Each key is a file of values.', named),
  path: doc('A fetched file or folder, or - for the output of the step before.', text),
  downwardAPI: doc(
    'Facts about the App and the cluster.',
    object({ items: doc('Each has a name and one fact.', list(downwardItem)) }),
  ),
});
const valuesFrom = doc('Values, of which later ones win.', list(valuesSource));
const paths = doc('The fetched files and folders to read; - is the output of the step before.', texts);

const ytt = object({
  paths,
  inline: doc('More files, which are read after paths.', inline),
  valuesFrom,
  fileMarks: doc("As ytt's --file-mark.", texts),
  ignoreUnknownComments: doc('Allows plain comments in templates.', flag),
  strict: doc('Has no effect.', flag),
});

const helmTemplate = object({
  name: doc("The release's name; the App's by default.", text),
  namespace: doc("The release's namespace; the App's by default.", text),
  path: doc("The chart's folder; the root by default.", text),
  valuesFrom,
  kubernetesVersion,
  kubernetesAPIs,
});

const privateKeys = object({ privateKeysSecretRef: doc('A Secret that holds private keys.', named) });
const sops = object({
  pgp: doc('With armored PGP keys that have no passphrase.', privateKeys),
  age: doc('With age identities.', privateKeys),
  paths: doc('Where to look for encrypted files; everywhere by default.', texts),
});

const cue = object({
  paths,
  valuesFrom,
  inputExpression: doc("Where the values are placed, as cue's --path.", text),
  outputExpression: doc("What is exported, as cue's --expression.", text),
});

export const templateStep = object({
  ytt: doc('Evaluates ytt templates and overlays.', ytt),
  helmTemplate: doc('Renders a chart, and makes no Helm release.', helmTemplate),
  kbld: doc('Replaces each image by a reference with a digest.', object({ paths })),
  sops: doc('Decrypts files such as x.sops.yml for the steps after it.', sops),
  cue: doc('Exports CUE as YAML.', cue),
  kustomize: doc('Builds a kustomization.', object({ path: doc('Its folder; the root by default.', text) })),
  jsonnet: doc('Not supported.', { type: 'object' }),
});
