// To apply, an edit that swaps one of our fields for another looks like a removal and an unrelated addition. Putting
// ours back would leave both, which is mostly invalid and never what the manifest says.
import { isObject, type Json, type JsonObject, objectsAt, stringAt, valueAt } from '../../base/index.ts';
import { contains } from './drift.ts';
import { childOf, standsFor } from './field-set.ts';
import { childNamed, keeperOf, keyNamesOf, type LiveField } from './live-field.ts';

const handlers = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'];

/** The fields of which the built-in kinds allow one at a time, by the name of what holds them. */
const oneOfs = new Map([
  ['env', ['value', 'valueFrom']],
  ['valueFrom', ['fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef', 'fileKeyRef']],
  ['livenessProbe', handlers],
  ['readinessProbe', handlers],
  ['startupProbe', handlers],
  ['postStart', handlers],
  ['preStop', handlers],
  ['resourceClaims', ['resourceClaimName', 'resourceClaimTemplateName']],
  ['spec', ['minAvailable', 'maxUnavailable']],
  ['clientConfig', ['url', 'service']],
  ['defaultBackend', ['service', 'resource']],
  ['port', ['name', 'number']],
]);

/** A field whose value selects which of its siblings may be set. */
interface Union {
  selector: string;
  byDefault?: string;
  /** Each such sibling, with the values that allow it. */
  variants: Record<string, string[]>;
}

const rollout: Union = { selector: 'type', byDefault: 'RollingUpdate', variants: { rollingUpdate: ['RollingUpdate'] } };
const profile: Union = { selector: 'type', variants: { localhostProfile: ['Localhost'] } };
const service: Union = {
  selector: 'type',
  byDefault: 'ClusterIP',
  variants: {
    externalName: ['ExternalName'],
    loadBalancerIP: ['LoadBalancer'],
    loadBalancerClass: ['LoadBalancer'],
    loadBalancerSourceRanges: ['LoadBalancer'],
    internalTrafficPolicy: ['ClusterIP', 'NodePort', 'LoadBalancer'],
  },
};
const unions = new Map<string, Union>([
  ['strategy', rollout],
  ['updateStrategy', rollout],
  ['seccompProfile', profile],
  ['appArmorProfile', profile],
  ['conversion', { selector: 'strategy', byDefault: 'None', variants: { webhook: ['Webhook'] } }],
  ['spec', service],
]);

/** Whether a field of a built-in kind, which the manifest lacks, cannot stand beside what the manifest has. */
export function isExcluded(field: LiveField, parent: LiveField, isDropped: (field: LiveField) => boolean): boolean {
  const { name } = field;
  const isDesired = (sibling: string) => valueAt(parent.desired, sibling) !== undefined;
  if (parent.name === 'volumes' && isObject(parent.desired)) {
    // A volume that names no source is an empty folder.
    return name !== 'emptyDir' || Object.keys(parent.desired).length > 1;
  }
  const rivals = oneOfs.get(parent.name);
  if (rivals?.includes(name)) return rivals.some(isDesired);

  const union = unions.get(parent.name);
  const selector = union && childNamed(parent, union.selector);
  if (!union || !selector) return false;
  const allows = (value: Json | undefined, variant: string) =>
    new Map(Object.entries(union.variants)).get(variant)?.some((allowing) => allowing === value) ?? true;
  const contradicts = Object.keys(union.variants).some(
    (variant) => isDesired(variant) && !allows(selector.live, variant) && allows(union.byDefault, variant),
  );
  if (name === union.selector) return contradicts;
  const isReset = selector.desired === '' || (selector.desired === undefined && (contradicts || isDropped(selector)));
  const selected = isReset ? union.byDefault : (selector.desired ?? selector.live);
  return selected !== selector.live && !allows(selected, name);
}

/** Whether a list item that the manifest lacks took the place of one that an earlier manifest had. */
export function standsInForLostItem(item: LiveField, list: LiveField): boolean {
  const keys = keysOf(item);
  const { live } = item;
  if (!keys || !isObject(live) || keeperOf(item)) return false;
  const lost = list.previous.flatMap((items) => missingFrom(list, items, keys));
  return lost.some((ours) => isSameThing(ours, live, keys) || resembles(live, ours, keys));
}

/** Whether a list item that the manifest lacks is a rival of one that it has. */
export function collides(
  item: LiveField,
  list: LiveField,
  { isCustom, isAdoption }: { isCustom: boolean; isAdoption: boolean },
): boolean {
  const keys = keysOf(item);
  const { live } = item;
  if (!keys || !isObject(live)) return false;
  const inService = !isCustom && keys.includes('port');
  if (list.name === 'ports') return objectsAt(list.desired).some((ours) => portsCollide(ours, live, inService));
  // What was there before an adoption may be known from no manifest.
  return (
    isAdoption && !keeperOf(item) && missingFrom(list, list.desired, keys).some((ours) => isSameThing(ours, live, keys))
  );
}

/** None for an item of a set, or an owner reference: those are whole, and have no part that could be swapped. */
function keysOf({ path }: LiveField): string[] | undefined {
  const keys = keyNamesOf(path.at(-1) ?? '');
  return keys.length > 0 && path[0] !== 'f:metadata' ? keys : undefined;
}

function missingFrom(list: LiveField, items: Json | undefined, keys: string[]): JsonObject[] {
  const memberFor = (item: JsonObject) => `k:${JSON.stringify({ protocol: 'TCP', ...item }, keys)}`;
  return objectsAt(items).filter((item) => !objectsAt(list.live).some(standsFor(memberFor(item))));
}

/** By its name, where that is not the key: a port with another number, or a volume mounted at another path. */
function isSameThing(ours: JsonObject, theirs: JsonObject, keys: readonly string[]): boolean {
  return (
    !keys.includes('name') && ours.name !== undefined && ours.name === theirs.name && ours.subPath === theirs.subPath
  );
}

function portsCollide(ours: JsonObject, theirs: JsonObject, inService: boolean): boolean {
  const isSame = (field: string) => Boolean(ours[field]) && ours[field] === theirs[field];
  const protocolOf = (port: JsonObject) => stringAt(port, 'protocol') ?? 'TCP';
  // A Service with several ports must name them all.
  const lacksName = inService && !(ours.name && theirs.name);
  const takesHostPort = protocolOf(ours) === protocolOf(theirs) && (isSame('nodePort') || isSame('hostPort'));
  return lacksName || isSame('name') || takesHostPort;
}

/** At least half of what our item had besides its key is in theirs. */
function resembles(theirs: JsonObject, ours: JsonObject, keys: readonly string[]): boolean {
  const restOf = (item: JsonObject) => Object.keys(item).filter((name) => !keys.includes(name) && item[name]);
  const rest = restOf(ours);
  if (rest.length === 0) return restOf(theirs).length === 0;
  return 2 * rest.filter((name) => contains(theirs[name], ours[name])).length >= rest.length;
}

/** A ConfigMap cannot have one key both as text and as bytes. */
export function keysInOtherMap(map: LiveField, root: LiveField): LiveField[] {
  const other = childOf(root.desired, map.name === 'data' ? 'f:binaryData' : 'f:data');
  return Object.keys(isObject(other) ? other : {})
    .flatMap((key) => childNamed(map, key) ?? [])
    .filter(({ desired }) => desired === undefined);
}

/** Whether a map lacks a field of the manifest that it once had, or that its former manager may have swapped. */
export function hasLostField({ live, desired, previous }: LiveField, isAdopted: boolean): boolean {
  const wasThere = (name: string) => isAdopted || previous.some((value) => valueAt(value, name) !== undefined);
  return isObject(desired) && Object.keys(desired).some((name) => valueAt(live, name) === undefined && wasThere(name));
}
