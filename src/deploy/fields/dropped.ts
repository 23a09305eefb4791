// The fields that an earlier manifest had and the present one has not.
import { isObject, type Json, valueAt } from '../../base/index.ts';
import type { ManagedFieldsEntry } from '../../manifest/index.ts';
import { childrenOf, keeperOf, type LiveField } from './live-field.ts';
import { standsInForLostItem } from './swapped.ts';

/** Maps that many parties put entries into. Dropping ours must not drop theirs. */
const sharedMaps = new Set(['metadata', 'labels', 'annotations', 'data', 'binaryData']);

/** What is left of these is invalid without the part that the manifest had. */
const indivisible = /Probe$|^(postStart|preStop|valueFrom|seccompProfile|appArmorProfile|defaultBackend)$/;

/**
 * What must go of a field that the manifest lacks: all of it, some parts, or nothing. `onKept` hears of each part that
 * stays for someone else's sake. `makers` created a dropped structure around it, with the defaults in that.
 */
export function droppedParts(
  field: LiveField,
  onKept: (field: LiveField) => void,
  makers: readonly ManagedFieldsEntry[] = [],
): LiveField[] {
  const { claims } = field;
  const isOnlyHeldBy = (entries: readonly ManagedFieldsEntry[]) =>
    claims.every(({ role, entry }) => role === 'ours' || role === 'predecessor' || entries.includes(entry));
  const isSwapped = field.isItem && field.parent && standsInForLostItem(field, field.parent);
  if (!wasDeployed(field) && !isSwapped && !(makers.length > 0 && isOnlyHeldBy(makers))) return [];

  const children = childrenOf(field);
  const isShared = Array.isArray(field.live) || sharedMaps.has(field.name) || field.path.length === 1;
  // What stands in a structure beside the gap of a field that we set was swapped for it.
  const hasGap = !isShared && field.previous.some((value) => hasKeyBeyond(value, field.live));
  if (children.length === 0 || field.isItem || indivisible.test(field.name) || (hasGap && !keeperOf(field))) {
    if (!keeperOf(field)) return [field];
    onKept(field);
    return [];
  }
  const creators = isShared ? [] : claims.filter(({ role }) => role === 'creator').map(({ entry }) => entry);
  const within = [...makers, ...creators];
  if (!isShared && isOnlyHeldBy(within)) return [field];
  const parts = children.flatMap((child) => droppedParts(child, onKept, within));
  // Apply would leave a null where it has emptied a map.
  return children.every((child) => parts.includes(child)) ? [field] : parts;
}

/** The server stores no empty or zero values of most fields, so those prove nothing. */
function hasKeyBeyond(map: Json, live: Json): boolean {
  const isSet = (value: Json | undefined) =>
    typeof value === 'object' ? value !== null && Object.keys(value).length > 0 : Boolean(value);
  return isObject(map) && Object.entries(map).some(([key, value]) => isSet(value) && valueAt(live, key) === undefined);
}

/** Empty text in a manifest leaves the value to the server, or to whoever fills it in. */
export function wasDeployed({ claims, previous, live }: LiveField): boolean {
  return (
    claims.some(({ role }) => role === 'ours' || role === 'predecessor') ||
    previous.some((value) => value !== null && (value !== '' || live === ''))
  );
}
