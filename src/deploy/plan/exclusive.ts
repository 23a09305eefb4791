// What only one object at a time can have. A new object that needs it cannot come before the old one goes.
import { asText, type Json, type JsonPath, objectAt, objectsAt, stringAt, valueAt } from '../../base/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { isIngress, isService, podPathOf } from '../kinds.ts';
import { fitsQuotaWithout, type Leaving } from './quota.ts';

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

/** For a dry run that is to be refused only for what will still stand in the way once `holders` have let go. */
export function withoutAddressesOf(resource: Resource, holders: readonly Resource[]): Resource {
  const held = new Set(holders.flatMap(addressesOf).map(({ id }) => id));
  return addressesOf(resource)
    .filter(({ id }) => held.has(id))
    .reduce((result, { path, standIn }) => withValue(result, path, standIn), resource);
}

export function leaving(type: ResourceType, resource: Resource): Leaving {
  return { countedAs: type.group ? `${type.plural}.${type.group}` : type.plural, resource };
}

/** Each pairs words of the scheduler or a controller with the test of whether an old workload is the reason for them. */
const podConflicts: [words: RegExp, isReason: (wanted: Resource, old: Resource) => boolean][] = [
  [/free ports/, (wanted, old) => overlap(hostPortsOf(wanted), hostPortsOf(old))],
  [/ReadWriteOncePod|Multi-Attach/, (wanted, old) => overlap(claimsMountedBy(wanted), claimsMountedBy(old))],
  [/anti-affinity/, (wanted, old) => repels(wanted, old) || repels(old, wanted)],
];

/** Those of the `old` workloads that keep the pods of `wanted` from starting, going by the cause of its wait. */
export function blockersOf<Old extends Leaving>(wanted: Resource, cause: string, old: readonly Old[]): Old[] {
  const blockers = old.filter(({ resource }) =>
    podConflicts.some(([words, isReason]) => words.test(cause) && isReason(wanted, resource)),
  );
  return blockers.length > 0 ? blockers : freeingQuota(wanted, cause, old);
}

/** The fewest of the `old`, taken in their order, that must go for a quota to take `wanted`. None if that would not help. */
export function freeingQuota<Old extends Leaving>(wanted: Resource, refusal: string, old: readonly Old[]): Old[] {
  let needed = old.filter(({ resource }) => resource.metadata.namespace === wanted.metadata.namespace);
  if (!fitsQuotaWithout(refusal, needed)) return [];
  for (const one of needed.toReversed()) {
    const fewer = needed.filter((other) => other !== one);
    if (fitsQuotaWithout(refusal, fewer)) needed = fewer;
  }
  return needed;
}

const overlap = (one: readonly string[], other: readonly string[]) => one.some((item) => other.includes(item));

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
