// Ports, addresses and other things that only one object at a time can have. A new object that needs it cannot come before the old one goes.
import {
  asText,
  type Json,
  type JsonPath,
  objectAt,
  objectsAt,
  StrakeError,
  stringAt,
  valueAt,
} from '../../base/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import { identityOf, nameOf, type Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { isIngress, isService, podPathOf } from '../kinds.ts';
import type { Want } from '../prepare/want.ts';
import { fitsQuotaWithout, type Leaving } from './quota.ts';
import { type Blocked, isApply, type Step } from './step.ts';

/** Something that the server or a webhook refuses to give to a second object. */
interface Address {
  id: string;
  /** Where the object asks for it, and what may stand there instead in a dry run. */
  path: JsonPath;
  standIn?: Json;
}

function addressesOf(resource: Resource): Address[] {
  const identity = identityOf(resource);
  const at = (id: string, path: JsonPath, standIn?: Json): Address[] => {
    const value = valueAt(resource, ...path);
    return value && value !== 'None' ? [{ id: `${id} ${asText(value)}`, path, standIn }] : [];
  };
  if (isIngress(identity)) {
    return objectsAt(resource, 'spec', 'rules').flatMap(({ host }, index) =>
      at('host', ['spec', 'rules', index, 'host'], `dry-run.${asText(host ?? '').replace(/^\*\./, '')}`),
    );
  }
  if (!isService(identity)) return [];
  const clusterIP = stringAt(resource, 'spec', 'clusterIP') ?? stringAt(resource, 'spec', 'clusterIPs', 0);
  const fields = clusterIP && clusterIP !== 'None' ? ['clusterIP', 'clusterIPs'] : [];
  return [
    ...objectsAt(resource, 'spec', 'ports').flatMap((_, index) =>
      at('node port', ['spec', 'ports', index, 'nodePort']),
    ),
    ...at('node port', ['spec', 'healthCheckNodePort']),
    ...fields.map((field) => ({ id: `cluster IP ${clusterIP}`, path: ['spec', field] })),
  ];
}

export function sharesAddress(one: Resource, other: Resource): boolean {
  const held = new Set(addressesOf(other).map(({ id }) => id));
  return addressesOf(one).some(({ id }) => held.has(id));
}

/** The Services that ask for the same address as another of the manifests. Each passes its dry run while that is free. */
export function contestedAddresses(steps: readonly Step[]): Blocked[] {
  const holders = new Map<string, Want>();
  const services = steps.filter(isApply).filter(({ want, phase }) => isService(want.type) && !phase);
  return services.flatMap(({ want }) =>
    addressesOf(want.resource).flatMap(({ id, path }) => {
      const holder = holders.get(id) ?? want;
      holders.set(id, holder);
      if (holder === want) return [];
      const message = `${nameOf(want.identity)} and ${nameOf(holder.identity)} both ask for the ${id}`;
      return { key: want.key, error: new StrakeError(message, { code: 'invalid', at: want.origin.at(path) }) };
    }),
  );
}

/** The resource without the addresses that `holders` will give up, so that a dry run shows only its other faults. */
export function withoutAddressesOf(resource: Resource, holders: readonly Resource[]): Resource {
  const held = new Set(holders.flatMap(addressesOf).map(({ id }) => id));
  return addressesOf(resource)
    .filter(({ id }) => held.has(id))
    .reduce((result, { path, standIn }) => withValue(result, path, standIn), resource);
}

export function leaving(type: ResourceType, resource: Resource): Leaving {
  return { countedAs: type.group ? `${type.plural}.${type.group}` : type.plural, resource };
}

/** Each pairs words of the server, the scheduler or a controller with the test of whether an old object is the reason. */
const conflicts: [words: RegExp, isReason: (wanted: Resource, old: Resource, named?: string) => boolean][] = [
  [/free ports/, (wanted, old) => overlap(hostPortsOf(wanted), hostPortsOf(old))],
  [/ReadWriteOncePod|Multi-Attach/, (wanted, old) => overlap(claimsMountedBy(wanted), claimsMountedBy(old))],
  [/anti-affinity/, (wanted, old) => repels(wanted, old) || repels(old, wanted)],
  [/load balancer has no address/, (wanted, old) => overlap(fixedAddressesOf(wanted), fixedAddressesOf(old))],
  [/PriorityClass (\S+) is already marked as default/, (_, old, name) => is(old, 'PriorityClass', name)],
  [
    /(?:exceeded|failed) quota: ([^\s,:]+)/,
    (wanted, old, name) => is(old, 'ResourceQuota', name) && areNeighbours(wanted, old),
  ],
  [
    /(?:usage|ratio) per (?:Container|Pod|PersistentVolumeClaim)/,
    (wanted, old) => old.kind === 'LimitRange' && areNeighbours(wanted, old),
  ],
  [/with binding '([^']+)' denied/, (_, old, name) => is(old, 'ValidatingAdmissionPolicyBinding', name)],
  [/(?:admission|calling) webhook "([^"]+)"/, (_, old, name) => hasWebhook(old, name)],
];

/** Those of the `old` objects that stand in the way of `wanted` or its pods, going by a refusal or the cause of a wait. */
export function blockersOf<Old extends Leaving>(wanted: Resource, cause: string, old: readonly Old[]): Old[] {
  const blockers = conflicts.flatMap(([words, isReason]) => {
    const said = words.exec(cause);
    return said ? old.filter(({ resource }) => isReason(wanted, resource, said[1])) : [];
  });
  return blockers.length > 0 ? blockers : freeingQuota(wanted, cause, old);
}

export function hasWebhook(configuration: Resource, name: string | undefined): boolean {
  return objectsAt(configuration, 'webhooks').some((webhook) => webhook.name === name);
}

/** The fewest of the `old`, taken in their order, that must go for a quota to take `wanted`. None if that would not help. */
export function freeingQuota<Old extends Leaving>(wanted: Resource, refusal: string, old: readonly Old[]): Old[] {
  let needed = old.filter(({ resource }) => areNeighbours(wanted, resource));
  if (!fitsQuotaWithout(refusal, needed)) return [];
  for (const one of needed.toReversed()) {
    const fewer = needed.filter((other) => other !== one);
    if (fitsQuotaWithout(refusal, fewer)) needed = fewer;
  }
  return needed;
}

const overlap = (one: readonly string[], other: readonly string[]) => one.some((item) => other.includes(item));
const areNeighbours = (one: Resource, other: Resource) => one.metadata.namespace === other.metadata.namespace;
const is = (object: Resource, kind: string, name?: string) => object.kind === kind && object.metadata.name === name;

/** What a Service asks of its load balancer, in the field or in one of the annotations that have succeeded it. */
function fixedAddressesOf(service: Resource): string[] {
  const annotated = Object.entries(service.metadata.annotations ?? {})
    .filter(([name]) =>
      /\/(loadBalancerIPs|ips|azure-load-balancer-ipv[46]|aws-load-balancer-eip-allocations)$/.test(name),
    )
    .map(([, value]) => value);
  return [stringAt(service, 'spec', 'loadBalancerIP'), ...annotated].flatMap((list) => list?.match(/[^\s,]+/g) ?? []);
}

function podOf(workload: Resource): Json | undefined {
  const path = podPathOf(identityOf(workload));
  return path && valueAt(workload, ...path);
}

function hostPortsOf(workload: Resource): string[] {
  const spec = valueAt(podOf(workload), 'spec');
  const containers = [...objectsAt(spec, 'containers'), ...objectsAt(spec, 'initContainers')];
  return containers
    .flatMap((container) => objectsAt(container, 'ports'))
    .flatMap(({ hostPort, containerPort, protocol = 'TCP' }) => {
      const port = hostPort || (valueAt(spec, 'hostNetwork') === true && containerPort);
      return port ? `${asText(port)}/${asText(protocol)}` : [];
    });
}

function claimsMountedBy(workload: Resource): string[] {
  return objectsAt(podOf(workload), 'spec', 'volumes').flatMap((volume) => {
    const name = stringAt(volume, 'persistentVolumeClaim', 'claimName');
    return name ? `${workload.metadata.namespace}/${name}` : [];
  });
}

function repels(workload: Resource, other: Resource): boolean {
  const labels = objectAt(podOf(other), 'metadata', 'labels') ?? {};
  const affinity = valueAt(podOf(workload), 'spec', 'affinity', 'podAntiAffinity');
  return objectsAt(affinity, 'requiredDuringSchedulingIgnoredDuringExecution').some(
    ({ labelSelector }) => labelSelector && selects(labelSelector, labels),
  );
}

function selects(selector: Json, labels: Record<string, Json | undefined>): boolean {
  const meets = ({ key, operator, values }: Record<string, Json | undefined>) => {
    const value = labels[asText(key ?? '')];
    const holds = Array.isArray(values) && values.length > 0 ? values.includes(value ?? null) : value !== undefined;
    return holds === (operator === 'In' || operator === 'Exists');
  };
  return (
    Object.entries(objectAt(selector, 'matchLabels') ?? {}).every(([name, value]) => labels[name] === value) &&
    objectsAt(selector, 'matchExpressions').every(meets)
  );
}
