import { typeMetaOf } from '../../api/index.ts';
import { groupBy, type JsonObject, mapConcurrently, objectsAt, stringsAt, valueAt } from '../../base/index.ts';
import { builtin, type KubeClient, type ObjectName, type ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';

/** One thing that RBAC can allow. */
export interface Right {
  verb: string;
  group: string;
  /** A plural, perhaps with a subresource; or, when `url` is set, a path of the server. */
  resource: string;
  url?: boolean;
  /** Empty: everywhere, and on cluster-scoped objects. */
  namespace: string;
  /** Absent: on any object. */
  name?: string;
}

export type PolicyRule = {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
};

export function rightsTo(
  verbs: readonly string[],
  { group, plural }: Pick<ResourceType, 'group' | 'plural'>,
  namespace: string,
  name?: string,
): Right[] {
  return verbs.map((verb) => ({ verb, group, resource: plural, namespace, name }));
}

/** What a Role or ClusterRole allows when it is bound in that namespace; by default its own, or everywhere. */
export function rightsOfRole(role: Resource, namespace = role.metadata.namespace ?? ''): Right[] {
  return objectsAt(role, 'rules').flatMap((rule) => rightsOfRule(rule, namespace));
}

function rightsOfRule(rule: JsonObject, namespace: string): Right[] {
  const listed = stringsAt(rule, 'resourceNames');
  const names = listed.length > 0 ? listed : [undefined];
  const targets = [
    ...stringsAt(rule, 'nonResourceURLs').map((resource) => ({ group: '', resource, url: true })),
    ...stringsAt(rule, 'apiGroups').flatMap((group) =>
      stringsAt(rule, 'resources').flatMap((resource) => names.map((name) => ({ group, resource, name }))),
    ),
  ];
  return stringsAt(rule, 'verbs').flatMap((verb) => targets.map((target) => ({ ...target, verb, namespace })));
}

const idOf = ({ verb, group, resource, url, namespace, name }: Right) =>
  JSON.stringify([verb, group, resource, url ?? false, namespace, name]);

/** Every other right that would include this one. */
function widerThan(right: Right): Right[] {
  const widenings: Partial<Right>[] = [
    { verb: '*' },
    { group: '*' },
    { resource: '*' },
    { namespace: '' },
    { name: undefined },
  ];
  const variants = widenings.reduce((all, wider) => all.flatMap((one) => [one, { ...one, ...wider }]), [right]);
  return variants.filter((variant) => idOf(variant) !== idOf(right));
}

/** The wanted rights that neither the held ones nor another wanted one include, each once. */
export function rightsBeyond(wanted: readonly Right[], held: readonly Right[] = []): Right[] {
  const distinct = new Map(wanted.map((right) => [idOf(right), right]));
  const heldIds = new Set(held.map(idOf));
  const isKnown = (right: Right) => heldIds.has(idOf(right)) || distinct.has(idOf(right));
  return [...distinct].flatMap(([id, right]) => (heldIds.has(id) || widerThan(right).some(isKnown) ? [] : right));
}

/** The rights that a client's own identity lacks, or a service account, as the server judges it. */
export async function rightsLacking(
  client: KubeClient,
  wanted: readonly Right[],
  signal?: AbortSignal,
  account?: Required<ObjectName>,
): Promise<Right[]> {
  const holds = async ({ verb, group, resource: target, url, namespace, name }: Right) => {
    const [resource, subresource] = target.split('/');
    const spec = url
      ? { nonResourceAttributes: { verb, path: target } }
      : { resourceAttributes: { verb, group, resource, subresource, namespace, name } };
    const other = namespace ? builtin.localSubjectAccessReview : builtin.subjectAccessReview;
    const type = account ? other : builtin.selfSubjectAccessReview;
    const metadata = type.namespaced ? { namespace } : {};
    const review = {
      ...typeMetaOf(type),
      metadata,
      spec: { ...spec, ...subjectOf(account) },
    };
    return valueAt(await client.create(type, review, { signal }), 'status', 'allowed') === true;
  };
  if (!account && (await holds({ verb: '*', group: '*', resource: '*', namespace: '' }))) return [];
  const answers = await mapConcurrently(wanted, 16, holds);
  return wanted.filter((_, index) => !answers[index]);
}

function subjectOf(account: Required<ObjectName> | undefined): JsonObject {
  if (!account) return {};
  const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${account.namespace}`];
  return { user: `system:serviceaccount:${account.namespace}:${account.name}`, groups };
}

/** The rules for one Role in each namespace, and under the empty name those for a ClusterRole. */
export function rulesByNamespace(rights: readonly Right[]): Map<string, PolicyRule[]> {
  const rules = [...groupBy(byTarget(rightsBeyond(rights)), ({ namespace }) => namespace)].map(
    ([namespace, targets]) => {
      const alike = groupBy(targets, ({ verbs, group, url, name, resource }) =>
        JSON.stringify([verbs, group, url, name !== undefined && resource]),
      );
      return [namespace, [...alike.values()].flatMap(ruleOf)] as const;
    },
  );
  return new Map(rules);
}

/** One line for each target: `get, list on deployments.apps in namespace shop`. */
export function describeRights(rights: readonly Right[]): string[] {
  return byTarget(rights).map(({ verbs, group, resource, url, namespace, name }) => {
    const where = namespace ? ` in namespace ${namespace}` : url ? '' : ' cluster-wide';
    return `${verbs.join(', ')} on ${resource}${group && `.${group}`}${name === undefined ? '' : ` ${name}`}${where}`;
  });
}

type Target = Omit<Right, 'verb'> & { verbs: string[] };

function byTarget(rights: readonly Right[]): Target[] {
  const groups = [...groupBy(rights, (right) => idOf({ ...right, verb: '' }))].sort(([a], [b]) => (a < b ? -1 : 1));
  return groups.flatMap(([, same]) => {
    const verbs = [...new Set(same.map(({ verb }) => verb))].sort();
    return same.slice(0, 1).map(({ verb: _, ...target }) => ({ ...target, verbs }));
  });
}

function ruleOf(targets: readonly Target[]): PolicyRule[] {
  const resources = [...new Set(targets.map(({ resource }) => resource))];
  const names = targets.flatMap(({ name }) => name ?? []);
  return targets.slice(0, 1).map(({ verbs, group, url }) => {
    if (url) return { nonResourceURLs: resources, verbs };
    return { apiGroups: [group], resources, ...(names.length > 0 && { resourceNames: names }), verbs };
  });
}
