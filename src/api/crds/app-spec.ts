import { dependencyKinds } from '../dependencies.ts';
import { connectionFields } from './connection.ts';
import { choice, doc, flag, integer, list, object, type Schema, text, texts } from './schema.ts';
import { fetchStep } from './sources.ts';
import { templateStep } from './template-step.ts';

const rawOptions = doc("kapp's flags, each as --name=value.", texts);
const kapp = object({
  intoNs: doc('Moves every namespaced resource into this namespace.', text),
  mapNs: doc('Moves resources between namespaces, each as from=to.', texts),
  rawOptions,
  delete: doc('How the resources are deleted.', object({ rawOptions })),
  inspect: doc('Lists the resources in status.inspect.', object({ rawOptions })),
});

const cluster = object({
  namespace: doc("Where the record is kept in that cluster; the context's namespace by default.", text),
  kubeconfigSecretRef: doc(
    'A Secret in the same namespace.',
    object({ name: text, key: doc('The key is value by default.', text) }),
  ),
});

export const paused = doc('Starts no new run.', flag);
export const syncPeriod = doc('How often to look for changes at the source, such as 10m. At least 30s.', text);

const dependency = {
  kind: doc(
    "This object's own kind by default. ClusterRelease is the cluster-scoped Release.",
    choice(...dependencyKinds),
  ),
  name: text,
  namespace: doc("This object's own namespace by default. Another must consent, by strake.dev/dependants-from.", text),
};
export const dependsOn = doc(
  'Installs that must be healthy before a change of this one is deployed, and that outlast it.',
  {
    ...list(object(dependency, ['name'])),
    maxItems: 100,
  },
);

export const rollbackLimit = doc('How often a failing upgrade is tried and rolled back before it is given up.', {
  type: 'integer',
  format: 'int32',
});

export const runSettings: Record<string, Schema> = {
  serviceAccountName: doc('The identity that deploys. Either this or cluster is needed.', text),
  cluster: doc('Deploys with a kubeconfig from a Secret, usually to another cluster.', cluster),
  defaultNamespace: doc('For resources that name no namespace.', text),
  paused,
  canceled: doc('Ends the run under way, and starts no new one.', flag),
  noopDelete: doc('Deleting this object leaves its resources standing.', flag),
  syncPeriod,
  ...connectionFields(true),
  dependsOn,
  rollbackLimit,
  rollback: doc(
    'Deploys a revision of the history again, with no fetch or render, and holds it until this field is removed.',
    object({ revision: doc('Its number in the history.', { ...integer, minimum: 1 }) }, ['revision']),
  ),
};

export const appSpec = object({
  ...runSettings,
  fetch: doc('Where the files come from.', list(fetchStep)),
  template: doc('The steps that make resources of the files.', list(templateStep)),
  deploy: doc('Exactly one entry.', list(object({ kapp: doc('How the resources are deployed.', kapp) }))),
});
