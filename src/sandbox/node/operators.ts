// An operator that is installed in the sandbox is a simulated pod, and never answers. The objects that wait for one
// are marked, so that a deploy can say so and go on. Their status is left alone.
import { objectAt, objectsAt, stringAt, stringsAt, valueAt } from '../../base/index.ts';
import {
  assess,
  defaultHealthRules,
  isOperatorKind,
  promiseOfCrd,
  simulatedOperatorAnnotation,
} from '../../health/index.ts';
import { builtin, type KubeClient, type ResourceType } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { follow, type Simulation } from './follow.ts';

const searchMs = { soonest: 500, latest: 10_000 };

/** Follows the objects of each CRD. */
export function operators(client: KubeClient, signal: AbortSignal): Simulation {
  const followed = new Map<string, { generation?: number; stop: AbortController }>();
  const forget = ({ metadata: { uid } }: LiveObject) => {
    followed.get(uid)?.stop.abort();
    followed.delete(uid);
  };
  return {
    forget,
    async step(crd) {
      const { uid, generation, deletionTimestamp } = crd.metadata;
      if (!deletionTimestamp && followed.get(uid)?.generation === generation) return undefined;
      forget(crd);
      const type = typeOf(crd);
      if (deletionTimestamp || !type || !isOperatorKind(type)) return undefined;
      // This fails, and is tried again, until the kind is served.
      await client.list(type, { metadataOnly: true, quiet: true });
      const stop = new AbortController();
      followed.set(uid, { generation, stop });
      const options = { signal: AbortSignal.any([signal, stop.signal]) };
      follow(client, type, unanswered(client, crd, type), options).catch(() => {});
      return undefined;
    },
  };
}

/** The stored version needs no conversion. */
function typeOf(crd: LiveObject): ResourceType | undefined {
  const served = objectsAt(crd, 'spec', 'versions').filter((version) => version.served);
  const version = stringAt(served.find(({ storage }) => storage) ?? served[0], 'name');
  if (!version) return undefined;
  return {
    group: stringAt(crd, 'spec', 'group') ?? '',
    version,
    kind: stringAt(crd, 'spec', 'names', 'kind') ?? '',
    plural: stringAt(crd, 'spec', 'names', 'plural') ?? '',
    namespaced: stringAt(crd, 'spec', 'scope') === 'Namespaced',
    verbs: ['list', 'watch'],
  };
}

function unanswered(client: KubeClient, crd: LiveObject, type: ResourceType): Simulation {
  const promise = promiseOfCrd(crd, type.version);
  const rules = {
    ...defaultHealthRules,
    cluster: { promiseOf: async () => promise, bindingOf: async () => 'unknown' as const },
  };
  const hasSubresource = objectsAt(crd, 'spec', 'versions').some((version) =>
    objectAt(version, 'subresources', 'status'),
  );
  let search: { at: number; pod: Promise<string | undefined> } | undefined;
  const mark = async ({ metadata }: LiveObject, pod: string | null) => {
    const body = { metadata: { annotations: { [simulatedOperatorAnnotation]: pod } } };
    await client.patch(type, metadata, { format: 'merge', body }, { fieldManager: 'sandbox' });
    return undefined;
  };
  return {
    async step(object, firstSeen) {
      const { annotations, managedFields, deletionTimestamp } = object.metadata;
      const isMarked = annotations?.[simulatedOperatorAnnotation] !== undefined;
      // Someone plays the operator's part.
      if (managedFields?.some(({ fieldsV1 }) => valueAt(fieldsV1, 'f:status')))
        return isMarked ? mark(object, null) : undefined;
      if (isMarked || deletionTimestamp || (await assess(object, rules)).state !== 'waiting') return undefined;
      if (!search || Date.now() - search.at >= searchMs.soonest)
        search = { at: Date.now(), pod: findOperator(client, type, hasSubresource) };
      const pod = await search.pod;
      if (pod) return mark(object, pod);
      return Date.now() + Math.min(searchMs.latest, searchMs.soonest + (Date.now() - firstSeen) / 10);
    },
  };
}

/** A pod whose account may write the kind's status, by a role that names its group: an administrator is no operator. */
async function findOperator(
  client: KubeClient,
  type: ResourceType,
  hasSubresource: boolean,
): Promise<string | undefined> {
  const resources = ['*', ...(hasSubresource ? ['*/status', `${type.plural}/status`] : [type.plural])];
  const reports = (role: LiveObject) =>
    objectsAt(role, 'rules').some(
      (rule) =>
        stringsAt(rule, 'apiGroups').includes(type.group) &&
        stringsAt(rule, 'resources').some((name) => resources.includes(name)) &&
        stringsAt(rule, 'verbs').some((verb) => ['*', 'update', 'patch'].includes(verb)),
    );
  const listAll = async (...types: ResourceType[]) =>
    (await Promise.all(types.map((each) => client.list(each)))).flat();
  const roles = (await listAll(builtin.clusterRole, builtin.role)).filter(reports);
  if (roles.length === 0) return undefined;

  const grantsOne = (binding: LiveObject) =>
    roles.some(
      ({ kind, metadata: { name, namespace } }) =>
        kind === stringAt(binding, 'roleRef', 'kind') &&
        name === stringAt(binding, 'roleRef', 'name') &&
        (!namespace || namespace === binding.metadata.namespace),
    );
  for (const binding of (await listAll(builtin.clusterRoleBinding, builtin.roleBinding)).filter(grantsOne)) {
    for (const account of objectsAt(binding, 'subjects').filter(({ kind }) => kind === 'ServiceAccount')) {
      const namespace = stringAt(account, 'namespace') ?? binding.metadata.namespace;
      const fieldSelector = `spec.serviceAccountName=${account.name}`;
      const [pod] = await client.list(builtin.pod, { namespace, fieldSelector, metadataOnly: true });
      if (pod) return `${namespace}/${pod.metadata.name}`;
    }
  }
  return undefined;
}
