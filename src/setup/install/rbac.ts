import { carvel, globalNamespace, helmKinds } from '../../api/index.ts';
import { controllerName } from '../../controller/index.ts';
import { builtin, type ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { IdentityMarks } from './deployment.ts';
import { catalogReader, type Readers } from './readers.ts';

type Rule = { apiGroups: string[]; resources: string[]; verbs: string[]; resourceNames?: string[] };

const apiGroup = 'rbac.authorization.k8s.io';
const read = ['get', 'list', 'watch'];
const write = ['create', 'update', 'patch', 'delete'];

const core = (resource: string, verbs: string[]): Rule => ({ apiGroups: [''], resources: [resource], verbs });

function on(types: readonly ResourceType[], verbs: string[], subresource = ''): Rule[] {
  return types.map(({ group, plural }) => ({ apiGroups: [group], resources: [plural + subresource], verbs }));
}

const reconciled = [carvel.app, carvel.packageInstall, carvel.packageRepository, helmKinds.helmRepository];
const tenantReleases = [helmKinds.release, helmKinds.providerConfig];
const served = [
  ...reconciled,
  ...tenantReleases,
  helmKinds.clusterRelease,
  helmKinds.legacyProviderConfig,
  helmKinds.clusterProviderConfig,
];
const catalog = [carvel.package, carvel.packageMetadata];
const usages = [helmKinds.clusterUsage, helmKinds.usage];

/** The controller can write no workload and no RBAC: an app's resources are written by the app's own identity. */
const controllerRules: Rule[] = [
  ...on(served, ['get', 'patch']),
  ...on(served, ['patch'], '/status'),
  // Where the API server enforces it, an owner reference needs this.
  ...on(served, ['update'], '/finalizers'),
  ...on([carvel.app, ...catalog], ['get', ...write]),
  ...on(usages, ['create', 'delete']),
  // Values, credentials and kubeconfigs are read; placeholder pull Secrets and connection Secrets are written.
  core('secrets', ['get', 'create', 'patch']),
  core('configmaps', ['get']),
  core('namespaces', ['get']),
  core('serviceaccounts', ['get']),
  core('serviceaccounts/token', ['create']),
  core('events', ['create', 'patch']),
];

/** Drift can hit any kind. Only metadata is asked for, but RBAC cannot say so. */
function watchRules(groups: readonly string[] | undefined): Rule[] {
  const verbs = ['list', 'watch'];
  if (!groups) return [{ apiGroups: ['*'], resources: ['*'], verbs }];
  return [
    ...on([...served, ...catalog, ...usages], verbs),
    ...['secrets', 'configmaps', 'serviceaccounts', 'namespaces'].map((resource) => core(resource, verbs)),
    ...groups.map((group) => ({ apiGroups: [group === 'core' ? '' : group], resources: ['*'], verbs })),
  ];
}

const homeRules: Rule[] = [
  { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['list', 'create', 'patch', 'delete'] },
  // What an app has left behind is noted here, and the catalogs' records are kept here.
  core('configmaps', write),
];

/** `view` gets the first; `edit` and `admin` get both. Whoever may edit a namespace can use its service accounts already. */
const userRules = {
  view: on([...reconciled, ...tenantReleases, ...catalog], read),
  edit: on([...reconciled, ...catalog], [...write, 'deletecollection']),
};

function role(name: string, rules: Rule[], metadata: Resource['metadata'] = {}): Resource {
  const kind = metadata.namespace ? 'Role' : 'ClusterRole';
  return { apiVersion: `${apiGroup}/v1`, kind, metadata: { name, ...metadata }, rules };
}

function granted(role: Resource, ...subjects: Record<string, string>[]): Resource[] {
  const { apiVersion, kind, metadata } = role;
  const roleRef = { apiGroup, kind, name: metadata.name };
  return [role, { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects }];
}

function aggregated(name: string, rules: Rule[], targets: string[]): Resource {
  const labels = Object.fromEntries(targets.map((target) => [`${apiGroup}/aggregate-to-${target}`, 'true']));
  return role(name, rules, { labels });
}

/** A service account, with these rights in its own namespace. */
export function accountWith(
  metadata: { name: string; namespace: string },
  rules: Rule[],
  marks?: IdentityMarks,
): Resource[] {
  const rights = granted(role(metadata.name, rules, metadata), { kind: 'ServiceAccount', ...metadata });
  return [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...metadata, ...marks } }, ...rights];
}

export function controllerRbac(
  namespace: string,
  watchGroups?: readonly string[],
  cloudIdentity?: IdentityMarks,
): Resource[] {
  const account = { kind: 'ServiceAccount', name: controllerName, namespace };
  return [
    ...accountWith({ name: controllerName, namespace }, homeRules, cloudIdentity),
    ...granted(role(controllerName, [...controllerRules, ...watchRules(watchGroups)]), account),
  ];
}

/** What users need of Strake's kinds, wherever the controller runs. */
export function userRbac(namespace: string, readers: Readers): Resource[] {
  const groups = (names: readonly string[]) => names.map((name) => ({ apiGroup, kind: 'Group', name }));
  const configRule = { ...core('configmaps', ['get']), resourceNames: ['strake-config'] };
  // Whoever waits for the controller can then tell whether one runs.
  const leaseRules = on([builtin.lease], ['list']);
  return [
    ...granted(role('strake-config-reader', [configRule, ...leaseRules], { namespace }), ...groups(readers.config)),
    ...granted(
      role(catalogReader, on([...catalog, helmKinds.helmRepository], read), { namespace: globalNamespace }),
      ...groups(readers.catalog),
    ),
    aggregated('strake-view', userRules.view, ['view', 'edit', 'admin']),
    aggregated('strake-edit', userRules.edit, ['edit', 'admin']),
    // Not part of `edit`: a Release can use a ClusterProviderConfig, and so reach beyond its namespace.
    role('strake-release-edit', on(tenantReleases, [...read, ...write, 'deletecollection'])),
  ];
}
