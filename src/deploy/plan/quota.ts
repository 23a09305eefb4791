// Works out a quota's usage after several creates and deletes. A dry run cannot: it adds one object to what is there now.
import { asText, type Json, numberAt, objectAt, objectsAt, stringAt, sum, valueAt } from '../../base/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import { isPod, podPathOf } from '../kinds.ts';

export interface Leaving {
  /** As a quota's `count/…` names its kind: `deployments.apps`. */
  countedAs: string;
  resource: Resource;
}

/** `message` may hold a quota's refusal, which names each amount that is exceeded. False for any other message. */
export function fitsQuotaWithout(message: string, leaving: readonly Leaving[]): boolean {
  const amounts = /exceeded quota: \S+, requested: (\S+), used: (\S+), limited: ([^\s;)]+)/.exec(message);
  if (!amounts) return false;
  const [requested, used, limited] = amounts.slice(1).map(parseAmounts);
  return [...(requested ?? [])].every(([name, amount]) => {
    const freed = sum(leaving.map((one) => usageOf(one, name)));
    // Thousandths of a core do not add up exactly as floats.
    return (used?.get(name) ?? Number.NaN) - freed + amount <= (limited?.get(name) ?? Number.NaN) + 1e-6;
  });
}

/** The limits of a ResourceQuota that would be exceeded in the end, each with the last object that counts towards it. */
export function exceededLimits<Coming extends Leaving>(
  quota: Resource,
  coming: readonly Coming[],
  leaving: readonly Leaving[],
): { name: string; limit: string; by: Coming }[] {
  return Object.entries(objectAt(quota, 'status', 'hard') ?? {}).flatMap(([name, limit]) => {
    const total = (objects: readonly Leaving[]) => sum(objects.map((one) => usageOf(one, name)));
    const by = coming.findLast((one) => usageOf(one, name) > 0);
    const used = parseQuantity(valueAt(quota, 'status', 'used', name)) + total(coming) - total(leaving);
    // An update of a Service can give these back.
    const isCertain = !name.startsWith('services.');
    return by && isCertain && used > parseQuantity(limit) ? { name, limit: asText(limit), by } : [];
  });
}

function parseAmounts(text: string): Map<string, number> {
  const pairs = text.split(',').map((pair) => pair.split('='));
  return new Map(pairs.map(([name = '', amount]) => [name, parseQuantity(amount)]));
}

/** What an object counts towards one of a quota's resources. A workload counts for its pods. */
function usageOf({ countedAs, resource }: Leaving, name: string): number {
  if (name === countedAs || name === `count/${countedAs}`) return 1;
  const identity = identityOf(resource);
  const podPath = podPathOf(identity);
  if (podPath) {
    const pods = isPod(identity)
      ? 1
      : (numberAt(resource, 'status', 'replicas') ?? numberAt(resource, 'status', 'currentNumberScheduled') ?? 0);
    if (name === 'pods' || name === 'count/pods') return pods;
    const [, side = 'requests', what = ''] = /^(?:(requests|limits)\.)?(.+)$/.exec(name) ?? [];
    const amountOf = (container: Json) =>
      parseQuantity(
        valueAt(container, 'resources', side, what) ?? valueAt(container, 'resources', 'limits', what) ?? 0,
      );
    return pods * sum(objectsAt(resource, ...podPath, 'spec', 'containers').map(amountOf));
  }
  if (countedAs === 'services') {
    if (name === 'services.nodeports')
      return objectsAt(resource, 'spec', 'ports').filter((port) => port.nodePort).length;
    return Number(name === 'services.loadbalancers' && stringAt(resource, 'spec', 'type') === 'LoadBalancer');
  }
  if (countedAs !== 'persistentvolumeclaims') return 0;
  const general = name.replace(`${stringAt(resource, 'spec', 'storageClassName')}.storageclass.storage.k8s.io/`, '');
  if (general === 'requests.storage')
    return parseQuantity(valueAt(resource, 'spec', 'resources', 'requests', 'storage'));
  return Number(general === countedAs);
}

function parseQuantity(quantity: Json | undefined): number {
  const [, number, prefix = '', binary] = /^(.*\d)([numkKMGTPE])?(i)?$/.exec(asText(quantity ?? '')) ?? [];
  const power = prefix ? 'num kMGTPE'.indexOf(prefix.replace('K', 'k')) - 3 : 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}
