import type { ResourceType } from '../kube/index.ts';
import { apiVersionOf } from '../kube/index.ts';

function served(group: string, kind: string, plural: string, more: Partial<ResourceType> = {}): ResourceType {
  const verbs = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];
  return { group, version: 'v1alpha1', kind, plural, namespaced: true, verbs, ...more };
}

/** The kinds that Strake serves in kapp-controller's place. */
export const carvel = {
  app: served('kappctrl.k14s.io', 'App', 'apps'),
  packageInstall: served('packaging.carvel.dev', 'PackageInstall', 'packageinstalls'),
  packageRepository: served('packaging.carvel.dev', 'PackageRepository', 'packagerepositories'),
  package: served('data.packaging.carvel.dev', 'Package', 'packages'),
  packageMetadata: served('data.packaging.carvel.dev', 'PackageMetadata', 'packagemetadatas'),
} as const;

const beta = { version: 'v1beta1' };
const clusterWide = { ...beta, namespaced: false };

/** The kinds that Strake serves in provider-helm's place, and its own HelmRepository. */
export const helmKinds = {
  clusterRelease: served('helm.crossplane.io', 'Release', 'releases', clusterWide),
  legacyProviderConfig: served('helm.crossplane.io', 'ProviderConfig', 'providerconfigs', clusterWide),
  clusterUsage: served('helm.crossplane.io', 'ProviderConfigUsage', 'providerconfigusages', clusterWide),
  release: served('helm.m.crossplane.io', 'Release', 'releases', beta),
  providerConfig: served('helm.m.crossplane.io', 'ProviderConfig', 'providerconfigs', beta),
  clusterProviderConfig: served('helm.m.crossplane.io', 'ClusterProviderConfig', 'clusterproviderconfigs', clusterWide),
  usage: served('helm.m.crossplane.io', 'ProviderConfigUsage', 'providerconfigusages', beta),
  helmRepository: served('strake.dev', 'HelmRepository', 'helmrepositories'),
} as const;

/** How a manifest names its type. */
export function typeMetaOf(type: ResourceType): { apiVersion: string; kind: string } {
  return { apiVersion: apiVersionOf(type), kind: type.kind };
}
