// What an object has that a fresh install of its manifest would not, and that no other writer rightly owns.
import type { Json } from '../../base/index.ts';
import { identityOf, type LiveObject, type Resource } from '../../manifest/index.ts';
import { isConfigMap, isCustomResource } from '../kinds.ts';
import { kappBookkeeping, lastAppliedAnnotation } from '../prepare/normalize.ts';
import { isStale } from './derived.ts';
import { droppedParts, wasDeployed } from './dropped.ts';
import { childrenOf, fieldsOf, type LiveField, rootOf } from './live-field.ts';
import { type Claim, claimsOn, type Provenance } from './managers.ts';
import { collides, hasLostField, isExcluded, keysInOtherMap } from './swapped.ts';

export interface Leftovers {
  claims: Claim[];
  /** They must go. */
  fields: LiveField[];
  /** Dropped, and staying because someone else asks for them too. */
  kept: LiveField[];
  /** In a custom resource, what others put beside a field of ours that is missing. Only the server knows if both can stay. */
  suspects: LiveField[];
  /**
   * Apply cannot do it in a custom resource: it turns a map that it empties into null, loses a list that it empties,
   * and never removes an empty list.
   */
  needsPatch: boolean;
}

export const noLeftovers: Leftovers = { claims: [], fields: [], kept: [], suspects: [], needsPatch: false };

function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}

function isEmptyList(value: Json | undefined): boolean {
  return Array.isArray(value) && value.length === 0;
}

/** Apply notes no manager for an empty list, so only an earlier manifest can tell whose it is. */
export function hasEmptyList(value: Json | undefined): boolean {
  return isEmptyList(value) || (typeof value === 'object' && value !== null && Object.values(value).some(hasEmptyList));
}

export function findLeftovers(live: LiveObject, desired: Resource, provenance: Provenance): Leftovers {
  const kind = identityOf(live);
  const isCustom = isCustomResource(kind);
  const isAdoption = provenance.adopted === 'now';
  const claims = claimsOn(live, desired, provenance);
  const found: Leftovers = { claims, fields: [], kept: [], suspects: [], needsPatch: false };
  const root = rootOf(live, desired, provenance.previous, claims);
  const bookkeeping = isAdoption ? [...kappBookkeeping, lastAppliedAnnotation] : kappBookkeeping;

  const isDropped = (field: LiveField) => droppedParts(field, () => {}).includes(field);
  const derivation = { kind, provenance, isDropped };
  const isDisplaced = (field: LiveField, parent: LiveField) => {
    if (field.isItem) return collides(field, parent, { isCustom, isAdoption });
    if (field.path[0] === 'f:metadata') return parent.name === 'annotations' && bookkeeping.includes(field.name);
    if (isCustom) return isAdoption && isEmptyList(field.live) && field.claims.length === 0;
    return isExcluded(field, parent, isDropped) || isStale(field, parent, derivation);
  };
  const search = (parent: LiveField) => {
    const isSuspicious = isCustom && parent.path[0] !== 'f:metadata' && hasLostField(parent, isAdoption);
    const children = childrenOf(parent);
    found.needsPatch ||= isCustom && isEmpty(parent.desired) && children.some(wasDeployed);
    // A map that was applied empty, as in `strategy: {}`, looks like one that is held whole, and has defaults in it.
    if (children.length === 0 && !isCustom && !parent.isItem)
      found.fields.push(
        ...fieldsOf(parent).filter((field) => field.desired === undefined && isDisplaced(field, parent)),
      );
    for (const field of children) {
      if (parent === root && field.name === 'status' && !isCustom) continue;
      if (parent === root && isConfigMap(kind) && /^(data|binaryData)$/.test(field.name))
        found.fields.push(...keysInOtherMap(field, root));
      if (field.desired !== undefined) search(field);
      else if (isDisplaced(field, parent)) found.fields.push(field);
      else {
        const parts = droppedParts(field, (kept) => found.kept.push(kept));
        found.fields.push(...parts);
        const isForeign = field.claims.some(({ role }) => role !== 'ours' && role !== 'controller');
        if (parts.includes(field)) continue;
        if (isSuspicious && isForeign) found.suspects.push(field);
        // A default can depend on a sibling that is dropped, in a structure that stays for its other fields.
        if (parts.length > 0 && !isCustom)
          found.fields.push(...childrenOf(field).filter((child) => isExcluded(child, field, isDropped)));
      }
    }
  };
  search(root);
  found.needsPatch ||= isCustom && found.fields.some(({ live }) => hasEmptyList(live));
  return found;
}
