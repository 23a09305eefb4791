import { specOf } from '../api/index.ts';
import {
  formatPosition,
  type Json,
  type JsonPath,
  objectAt,
  omit,
  StrakeError,
  stringAt,
  valueAt,
} from '../base/index.ts';
import { decrypted, readLocalInput } from '../installs/index.ts';
import { builtin, type KubeClient } from '../kube/index.ts';
import { type Origin, parseDocuments, type Resource } from '../manifest/index.ts';
import type { AppMetadata } from '../render/index.ts';
import { Fields, type KeyedData, type Place, type SourceContext, vendirApiVersion } from '../sources/index.ts';
import { connect } from './connect.ts';
import type { GlobalFlags } from './flags.ts';
import { inputOptions, userSourceContext } from './input-options.ts';

export interface Document {
  value: Json;
  origin: Origin;
}

export interface AppFlags extends GlobalFlags {
  app?: string;
  namespace?: string;
}

/** An App, or the App that a Package would make, as a file gives it. */
export interface AppFile {
  metadata: AppMetadata;
  /** A field of its spec, and where that stands. */
  spec(field: 'fetch' | 'template'): [value: Json | undefined, place: Place];
}

const specPaths: Record<string, JsonPath | undefined> = {
  'kappctrl.k14s.io/v1alpha1 App': ['spec'],
  'data.packaging.carvel.dev/v1alpha1 Package': ['spec', 'template', 'spec'],
};

export function typeOf({ value }: Document): string {
  return `${stringAt(value, 'apiVersion') ?? '(no apiVersion)'} ${stringAt(value, 'kind') ?? '(no kind)'}`;
}

export function placeOf({ origin }: Document, ...path: JsonPath): Place {
  return { path, locate: (field) => origin.at(field) };
}

export async function readDocuments(paths: readonly string[], signal: AbortSignal): Promise<Document[]> {
  const options = inputOptions({}, signal);
  const documents: Document[][] = [];
  for (const path of paths) {
    const files = await decrypted(await readLocalInput(path, options), options);
    documents.push(files.flatMap(({ name, text }) => parseDocuments(text, name)));
  }
  return documents.flat();
}

export function holdsApp(documents: readonly Document[]): boolean {
  return documents.some((document) => specPaths[typeOf(document)]);
}

export function findApp(documents: readonly Document[], flags: AppFlags): AppFile {
  const nameOf = ({ value }: Document) => stringAt(value, 'metadata', 'name');
  const apps = documents.filter((document) => specPaths[typeOf(document)]);
  const [app, second] = apps.filter((candidate) => !flags.app || nameOf(candidate) === flags.app);
  if (apps.length === 0) throw noApp(documents);
  if (!app || second) {
    const problem = second ? 'more than one App or Package' : `no App or Package named ${flags.app}`;
    const waysOn = [`pick one with -a: ${apps.map(nameOf).join(', ')}`];
    throw new StrakeError(`the files hold ${problem}`, { code: 'usage', waysOn });
  }
  const root = specPaths[typeOf(app)] ?? [];
  const metadata = new Fields(objectAt(app.value, 'metadata') ?? {}, placeOf(app, 'metadata'));
  // A Package's own name ends in its version, and would make a poor name for a release.
  const packageName = stringAt(app.value, 'spec', 'refName')?.split('.')[0];
  return {
    metadata: {
      name: packageName ?? metadata.requiredText('name'),
      namespace: metadata.text('namespace') ?? flags.namespace ?? 'default',
      uid: metadata.text('uid'),
      labels: metadata.textMap('labels'),
      annotations: metadata.textMap('annotations'),
    },
    spec: (field) => [valueAt(app.value, ...root, field), placeOf(app, ...root, field)],
  };
}

function noApp(documents: readonly Document[]): StrakeError {
  const describe = (document: Document) => `${formatPosition(document.origin.at())} is ${typeOf(document)}`;
  return new StrakeError('the files hold no App or Package', {
    code: 'usage',
    details: documents.length > 0 ? documents.slice(0, 5).map(describe) : ['they are empty'],
    waysOn: [
      `give a ${Object.keys(specPaths).join(' or a ')}`,
      `strake fetch also takes a ${vendirApiVersion} Config, and strake template renders ytt templates`,
    ],
  });
}

/** Connects on first use, and only to a cluster that was named: these commands should not wander into the current one. */
export function namedCluster(flags: GlobalFlags): (need: string) => Promise<KubeClient> {
  let client: Promise<KubeClient> | undefined;
  return async (need) => {
    const waysOn = ['give it in the files', 'or name a cluster with --kubeconfig, --context or KUBECONFIG'];
    const missing = (...details: string[]) =>
      new StrakeError(`${need} is not in the files, and no cluster can be asked`, {
        code: 'not-found',
        details,
        waysOn,
      });
    if (!flags.kubeconfig && !flags.context && !process.env.KUBECONFIG) throw missing();
    client ??= connect(flags);
    return client.catch((error) => Promise.reject(error instanceof StrakeError ? missing(error.message) : error));
  };
}

/** Fetches as the user, with Secrets and ConfigMaps from the files, else from the cluster. */
export function localSourceContext(
  documents: readonly Document[],
  scope: { namespace?: string; cluster(need: string): Promise<KubeClient> },
  flags: GlobalFlags,
  signal: AbortSignal,
): SourceContext {
  const { namespace, cluster } = scope;
  const read = async (kind: 'Secret' | 'ConfigMap', name: string) => {
    const given = documents.findLast((document) => {
      const { name: own, namespace: home = namespace } = objectAt(document.value, 'metadata') ?? {};
      return typeOf(document) === `v1 ${kind}` && own === name && (!namespace || home === namespace);
    });
    if (given) return keyedData(new Fields(given.value, placeOf(given)), kind);
    const client = await cluster(`the ${kind} ${namespace ? `${namespace}/` : ''}${name}`);
    const type = kind === 'Secret' ? builtin.secret : builtin.configMap;
    const live = await client.get(type, { namespace: namespace ?? client.namespace, name }, { signal });
    return live && keyedData(new Fields(live, { path: [] }), kind);
  };
  return {
    ...userSourceContext(flags, signal),
    secretsApart: true,
    readSecret: (name) => read('Secret', name),
    readConfigMap: (name) => read('ConfigMap', name),
  };
}

function keyedData(object: Fields, kind: 'Secret' | 'ConfigMap'): KeyedData {
  const [encodedField, plainField] = kind === 'Secret' ? ['data', 'stringData'] : ['binaryData', 'data'];
  const encoded = Object.entries(object.textMap(encodedField) ?? {}).map(([key, text]) => {
    if (/^[A-Za-z\d+/\r\n]*[=\r\n]*$/.test(text)) return [key, Buffer.from(text, 'base64')];
    throw object.requiredChild(encodedField).invalid('must be base64', key, `plain text goes under ${plainField}`);
  });
  const plain = Object.entries(object.textMap(plainField) ?? {}).map(([key, text]) => [key, Buffer.from(text)]);
  return { type: object.text('type'), data: Object.fromEntries([...encoded, ...plain]) };
}

/** A Secret, a ConfigMap or a Package of the user's files, as the cluster would hold it. */
export function standInOf(document: Document): Resource | undefined {
  const [type, resource] = [typeOf(document), { metadata: {}, ...objectAt(document.value) } as Resource];
  if (type === 'data.packaging.carvel.dev/v1alpha1 Package') return { ...resource, spec: specOf(resource).spec };
  if (type !== 'v1 Secret' && type !== 'v1 ConfigMap') return undefined;
  const isSecret = type === 'v1 Secret';
  const { data } = keyedData(new Fields(document.value, placeOf(document)), isSecret ? 'Secret' : 'ConfigMap');
  const encoded = Object.entries(data).map(([key, bytes]) => [key, Buffer.from(bytes).toString('base64')]);
  return { ...omit(resource, ['data', 'stringData']), [isSecret ? 'data' : 'binaryData']: Object.fromEntries(encoded) };
}
