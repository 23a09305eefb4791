// Which claims are a StatefulSet's, and which of them Kubernetes or a deletion takes.
import { type Json, numberAt, objectAt, objectsAt, stringAt } from '../../base/index.ts';
import { type Key, keyOf, type LiveObject, type Resource } from '../../manifest/index.ts';
import { asksToBeKept } from '../prepare/annotations.ts';

export interface SetClaim {
  key: Key;
  ordinal: number;
  /** Undefined where claims may not be listed, and it is only known from the StatefulSet's spec. */
  live?: LiveObject;
  /** Its template asks for it to be deleted with the app. */
  ownedForDeletion: boolean;
}

/** The claims that a StatefulSet uses, among those of its namespace. Without those: the ones that its spec implies. */
export function claimsOf(set: Resource, present: readonly LiveObject[] | undefined): SetClaim[] {
  const { namespace = '', name } = set.metadata;
  const { start, end } = ordinalsOf(set);
  return objectsAt(set, 'spec', 'volumeClaimTemplates').flatMap((template) => {
    const prefix = `${stringAt(template, 'metadata', 'name')}-${name}-`;
    const claimAt = (ordinal: number, live?: LiveObject): SetClaim => ({
      key: keyOf({ group: '', kind: 'PersistentVolumeClaim', namespace, name: `${prefix}${ordinal}` }),
      ordinal,
      live,
      ownedForDeletion: isOwnedForDeletion(template),
    });
    if (!present) return Array.from({ length: Math.min(end - start, 1000) }, (_, index) => claimAt(start + index));
    return present.flatMap((live) => {
      const { name: claim, deletionTimestamp } = live.metadata;
      const isItsClaim = claim.startsWith(prefix) && /^(0|[1-9]\d*)$/.test(claim.slice(prefix.length));
      return isItsClaim && !deletionTimestamp ? claimAt(Number(claim.slice(prefix.length)), live) : [];
    });
  });
}

export function isOwnedForDeletion(claimOrTemplate: Json): boolean {
  return stringAt(claimOrTemplate, 'metadata', 'annotations', 'kapp.k14s.io/owned-for-deletion') !== undefined;
}

export function deletesClaims(set: Resource, when: 'whenDeleted' | 'whenScaled'): boolean {
  return stringAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete';
}

/** The claims that Kubernetes deletes when `before` becomes `after`: those of the pods that are no longer wanted. */
export function claimsScaledAway(before: Resource, after: Resource, claims: readonly SetClaim[]): SetClaim[] {
  if (!deletesClaims(after, 'whenScaled')) return [];
  const isIn = (set: Resource, ordinal: number) => ordinal >= ordinalsOf(set).start && ordinal < ordinalsOf(set).end;
  return claims.filter(({ ordinal }) => isIn(before, ordinal) && !isIn(after, ordinal));
}

/** Whether deleting the app deletes this claim too. `withClaims` asks for all that the StatefulSet has made. */
export function goesWithApp(set: Resource, { live, ownedForDeletion }: SetClaim, withClaims = false): boolean {
  if (!live) return ownedForDeletion || withClaims;
  if (asksToBeKept(live)) return false;
  const selector = Object.entries(objectAt(set, 'spec', 'selector', 'matchLabels') ?? {});
  // One that is older than the StatefulSet was made by someone else.
  const isMadeBySet = (live.metadata.creationTimestamp ?? '') >= (set.metadata.creationTimestamp ?? '');
  const isMarked = isOwnedForDeletion(live);
  return (
    (withClaims ? isMarked || isMadeBySet : ownedForDeletion && isMarked) &&
    selector.every(([label, value]) => live.metadata.labels?.[label] === value)
  );
}

function ordinalsOf(set: Resource): { start: number; end: number } {
  const start = numberAt(set, 'spec', 'ordinals', 'start') ?? 0;
  return { start, end: start + (numberAt(set, 'spec', 'replicas') ?? 1) };
}
