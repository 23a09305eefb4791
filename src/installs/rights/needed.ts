import { objectsAt, StrakeError, stringAt } from '../../base/index.ts';
import { asksToBeKept, type Placement, systemNamespaces } from '../../deploy/index.ts';
import { isKind } from '../../health/index.ts';
import { builtin, type Discovery, type ResourceType } from '../../kube/index.ts';
import { groupKindOf, identityOf, isCustomResource, nameOf, type Resource } from '../../manifest/index.ts';
import { isBinding, isRole } from './granted.ts';
import { type Right, rightsBeyond, rightsOfRole, rightsTo } from './right.ts';

export interface RightsContext {
  discovery: Discovery;
  /** Where the app's record lies. */
  recordNamespace: string;
  /** By default, resources that name no namespace go to the record's. */
  placement?: Partial<Placement>;
  /** Namespaces that exist and that the app uses as they are. */
  sharedNamespaces?: readonly string[];
  /** Those of the resources that are made and never deleted, such as a chart's `crds/`. */
  permanent?: readonly Resource[];
}

type Target = Pick<ResourceType, 'group' | 'plural'>;
type Served = Target & { namespaced: boolean };

const reading = ['get', 'list', 'watch'];
const recordVerbs = ['get', 'list', 'create', 'update', 'patch', 'delete'];

/** What an explanation reads on its way from a workload to the container at fault. */
const belowWorkloads: Record<string, Target[]> = {
  'Deployment.apps': [builtin.replicaSet, builtin.horizontalPodAutoscaler],
  'StatefulSet.apps': [builtin.horizontalPodAutoscaler],
  'ReplicaSet.apps': [builtin.horizontalPodAutoscaler],
  'DaemonSet.apps': [],
  'Job.batch': [],
  'CronJob.batch': [builtin.job],
  ReplicationController: [],
  Pod: [],
};

/**
 * The least that an identity needs to deploy these resources, keep their record, explain their health and delete them.
 * Namespaced kinds are granted by namespace; of a cluster-scoped kind, only the named objects may be changed.
 */
export function rightsNeeded(resources: readonly Resource[], context: RightsContext): Right[] {
  const placed = place(resources, context);
  const roles = placed.map(({ resource }) => resource).filter(isRole);
  return rightsBeyond([
    ...[builtin.configMap, builtin.secret].flatMap((type) => rightsTo(recordVerbs, type, context.recordNamespace)),
    ...placed.flatMap(({ resource, type, namespace }) => [
      ...toManage(resource, type, namespace, context),
      ...toExplain(resource, namespace),
      ...toGrant(resource, namespace, roles),
    ]),
  ]);
}

/** The resources in the namespaces that a deploy would put them in. */
export function inTheirNamespaces(resources: readonly Resource[], context: RightsContext): Resource[] {
  return place(resources, context).map(({ resource }) => resource);
}

function place(resources: readonly Resource[], context: RightsContext) {
  const { discovery, recordNamespace, placement: { defaultNamespace = recordNamespace, into, map } = {} } = context;
  const defined = definedKinds(resources);
  return resources
    .filter((resource) => !isKind(resource, 'Config.kapp.k14s.io'))
    .map((resource) => {
      const identity = identityOf(resource);
      const type = defined.get(groupKindOf(identity)) ?? discovery.find(identity);
      if (!type) throw unknownKind(resource);
      const given = identity.namespace || defaultNamespace;
      const namespace = type.namespaced ? (into ?? stringAt(map, given) ?? given) : '';
      return { type, namespace, resource: { ...resource, metadata: { ...resource.metadata, namespace } } };
    });
}

function toManage(resource: Resource, type: Served, namespace: string, context: RightsContext): Right[] {
  const { metadata } = resource;
  const { sharedNamespaces = [], permanent = [] } = context;
  const has = (annotation: string) => metadata.annotations?.[`kapp.k14s.io/${annotation}`] !== undefined;
  const isShared =
    isKind(resource, 'Namespace') && [...systemNamespaces, ...sharedNamespaces].includes(metadata.name ?? '');
  if (isShared || has('exists') || has('noop')) return rightsTo(reading, type, namespace);
  const name = type.namespaced || has('versioned') ? undefined : metadata.name;
  const stays =
    asksToBeKept(resource) ||
    permanent.some((one) => one.kind === resource.kind && one.metadata.name === metadata.name);
  return [
    ...rightsTo([...reading, 'create'], type, namespace),
    ...rightsTo(stays ? ['patch'] : ['patch', 'delete'], type, namespace, name),
  ];
}

function toExplain(resource: Resource, namespace: string): Right[] {
  const below =
    isCustomResource(identityOf(resource)) && namespace ? [] : belowWorkloads[groupKindOf(identityOf(resource))];
  const stores = isKind(resource, 'StatefulSet.apps') || isKind(resource, 'PersistentVolumeClaim');
  const hasEvents = below || stores || isKind(resource, 'Service');
  const ownsClaims = objectsAt(resource, 'spec', 'volumeClaimTemplates').some(
    (claim) => stringAt(claim, 'metadata', 'annotations', 'kapp.k14s.io/owned-for-deletion') !== undefined,
  );
  const listed = [...(below ? [...below, builtin.persistentVolumeClaim] : []), ...(hasEvents ? [builtin.event] : [])];
  return [
    ...listed.flatMap((type) => rightsTo(['list'], type, namespace)),
    // A deletion waits until the pods are gone.
    ...(below ? rightsTo(reading, builtin.pod, namespace) : []),
    ...(below ? rightsTo(['get'], { group: '', plural: 'pods/log' }, namespace) : []),
    ...(stores ? rightsTo(['list'], builtin.storageClass, '') : []),
    ...(ownsClaims ? rightsTo([...reading, 'delete'], builtin.persistentVolumeClaim, namespace) : []),
  ];
}

/** Nobody may grant what they do not hold, unless they may `escalate` or `bind` that very role. */
function toGrant(resource: Resource, namespace: string, roles: readonly Resource[]): Right[] {
  if (isRole(resource)) {
    const escalate = resource.aggregationRule ? ['escalate'] : [];
    return [...rightsOfRole(resource), ...rightsTo(escalate, builtin.clusterRole, '', resource.metadata.name)];
  }
  if (!isBinding(resource)) return [];
  const [kind, name] = ['kind', 'name'].map((key) => stringAt(resource, 'roleRef', key));
  const isOwn = (role: Resource) =>
    role.kind === kind && role.metadata.name === name && ['', namespace].includes(role.metadata.namespace ?? '');
  if (roles.some((role) => isOwn(role) && !role.aggregationRule)) return [];
  return rightsTo(['bind'], kind === 'Role' ? builtin.role : builtin.clusterRole, namespace, name);
}

function definedKinds(resources: readonly Resource[]): Map<string, Served> {
  const crds = resources.filter((resource) => isKind(resource, 'CustomResourceDefinition.apiextensions.k8s.io'));
  return new Map(
    crds.map(({ spec }) => {
      const [kind = '', plural = ''] = ['kind', 'plural'].map((key) => stringAt(spec, 'names', key));
      const group = stringAt(spec, 'group') ?? '';
      return [groupKindOf({ group, kind }), { group, plural, namespaced: stringAt(spec, 'scope') === 'Namespaced' }];
    }),
  );
}

function unknownKind(resource: Resource): StrakeError {
  return new StrakeError(`${nameOf(identityOf(resource))} is of a kind that the cluster does not serve`, {
    code: 'not-found',
    waysOn: [`first install what brings ${groupKindOf(identityOf(resource))}`],
  });
}
