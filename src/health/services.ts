// Kinds that are ready when something outside the cluster has provided for them.
import { objectsAt, stringAt } from '../base/index.ts';
import type { LiveObject, Resource } from '../manifest/index.ts';
import type { ClusterFacts } from './cluster-facts.ts';
import { failed, faulty, ready, type Verdict, waiting } from './verdict.ts';

export function isLoadBalancer(service: Resource): boolean {
  return stringAt(service, 'spec', 'type') === 'LoadBalancer';
}

function hasAddress(object: Resource): boolean {
  return objectsAt(object, 'status', 'loadBalancer', 'ingress').some(({ ip, hostname }) => ip || hostname);
}

export function serviceHealth(service: Resource): Verdict {
  return !isLoadBalancer(service) || hasAddress(service) ? ready : waiting('the load balancer has no address yet');
}

export function ingressHealth(ingress: Resource): Verdict {
  return hasAddress(ingress) ? ready : waiting('no ingress controller has given it an address yet');
}

const provisioningAnnotations = ['volume.kubernetes.io/selected-node', 'volume.kubernetes.io/storage-provisioner'];

/**
 * A claim that waits for its first pod is as ready as it can be: that pod may be ordered after it, or never come, and
 * the pod's own health covers the volume.
 */
export async function claimHealth(claim: LiveObject, cluster: ClusterFacts | undefined): Promise<Verdict> {
  const phase = stringAt(claim, 'status', 'phase');
  if (phase === 'Bound') return ready;
  if (phase === 'Lost') return failed('the volume that it was bound to is gone');
  const volume = stringAt(claim, 'spec', 'volumeName');
  if (volume) return waiting(`it is not yet bound to volume ${volume}`);
  const className =
    claim.metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ??
    stringAt(claim, 'spec', 'storageClassName');
  if (!className) return waiting('it is not bound: it has no storage class, and no volume has matched it');
  if (provisioningAnnotations.some((name) => claim.metadata.annotations?.[name])) {
    return waiting(`it is not bound: storage class ${className} has not yet provided a volume`);
  }
  switch ((await cluster?.bindingOf(claim, className)) ?? 'unknown') {
    case 'with-first-pod':
      return ready;
    case 'at-once':
      return waiting('it is not yet bound');
    case 'missing':
      return faulty(`it is not bound: there is no storage class ${className}`);
    case 'unknown': {
      const cause = `it is not bound, and neither storage class ${className} nor an event shows that it only waits for a pod`;
      // If it does, that pod must be let start.
      return { state: 'waiting', cause, unblocks: true };
    }
  }
}
