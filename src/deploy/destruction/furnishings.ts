// What a platform puts into namespaces by itself. It is nobody's data, so it keeps no Namespace from being deleted.
import { groupKindOf, identityOf, type LiveObject } from '../../manifest/index.ts';

const roleBinding = 'RoleBinding.rbac.authorization.k8s.io';

/** By kind, the names that only a platform uses. */
const names: Record<string, readonly string[]> = {
  ConfigMap: [
    ...['istio-ca-root-cert', 'istio-ca-crl'],
    // OpenShift Pipelines and OpenShift AI.
    ...['config-service-cabundle', 'config-trusted-cabundle', 'odh-trusted-ca-bundle', 'odh-kserve-custom-ca-bundle'],
  ],
  [roleBinding]: [
    ...['system:image-pullers', 'system:image-builders', 'system:deployers'],
    ...['pipelines-scc-rolebinding', 'openshift-pipelines-edit'],
  ],
  ResourceQuota: ['gke-resource-quotas'],
};

/** OpenShift's accounts have names that anyone might choose. Each comes with a binding, whose name nobody would. */
const bindingsOfAccounts = new Map([
  ['builder', 'system:image-builders'],
  ['deployer', 'system:deployers'],
  ['pipeline', 'pipelines-scc-rolebinding'],
]);

/** The labels and annotations by which a controller marks its copies of something that lives elsewhere. */
const marksOfCopies = [
  'olm.copiedFrom',
  'trust.cert-manager.io/bundle',
  'hnc.x-k8s.io/inherited-from',
  'generate.kyverno.io/policy-name',
  'reflector.v1.k8s.emberstack.com/auto-reflects',
  'authz.cluster.cattle.io/rtb-owner-updated',
  'resourcequota.management.cattle.io/default-resource-quota',
];

/** A policy can generate anything, a database too. These kinds hold only settings. */
const copiedKinds = [
  ...['ConfigMap', 'Secret', 'ServiceAccount', 'ResourceQuota', 'LimitRange', 'NetworkPolicy.networking.k8s.io'],
  ...['Role.rbac.authorization.k8s.io', roleBinding, 'ClusterServiceVersion.operators.coreos.com'],
];

/** The furnishings among all that a namespace holds. */
export function furnishingsOf(namespace: LiveObject, objects: readonly LiveObject[]): LiveObject[] {
  const kindOf = (object: LiveObject) => groupKindOf(identityOf(object));
  const bindings = objects.filter((object) => kindOf(object) === roleBinding).map(({ metadata }) => metadata.name);
  const isOpenShift = namespace.metadata.annotations?.['openshift.io/sa.scc.uid-range'] !== undefined;
  return objects.filter((object) => {
    const { name, labels, annotations } = object.metadata;
    const kind = kindOf(object);
    const binding = kind === 'ServiceAccount' && bindingsOfAccounts.get(name);
    if (binding && (bindings.includes(binding) || (isOpenShift && name !== 'pipeline'))) return true;
    const marks = { ...labels, ...annotations };
    const isCopy = marksOfCopies.some((mark) => mark in marks && marks[mark]?.toLowerCase() !== 'false');
    return names[kind]?.includes(name) || (isCopy && copiedKinds.includes(kind));
  });
}
