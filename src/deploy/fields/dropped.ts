// The fields that an earlier manifest had and the present one has not.
import type { ManagedFieldsEntry } from '../../manifest/index.ts';
import { childrenOf, keeperOf, type LiveField } from './live-field.ts';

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
  if (!wasDeployed(field) && !(makers.length > 0 && isOnlyHeldBy(makers))) return [];

  const children = childrenOf(field);
  if (children.length === 0 || field.isItem || indivisible.test(field.name)) {
    if (!keeperOf(field)) return [field];
    onKept(field);
    return [];
  }
  const isShared = Array.isArray(field.live) || sharedMaps.has(field.name) || field.path.length === 1;
  const creators = isShared ? [] : claims.filter(({ role }) => role === 'creator').map(({ entry }) => entry);
  const within = [...makers, ...creators];
  if (!isShared && isOnlyHeldBy(within)) return [field];
  const parts = children.flatMap((child) => droppedParts(child, onKept, within));
  // Apply would leave a null where it has emptied a map.
  return children.every((child) => parts.includes(child)) ? [field] : parts;
}

/** Empty text in a manifest leaves the value to the server, or to whoever fills it in. */
function wasDeployed({ claims, previous, live }: LiveField): boolean {
  return (
    claims.some(({ role }) => role === 'ours' || role === 'predecessor') ||
    previous.some((value) => value !== null && (value !== '' || live === ''))
  );
}
