// Apply removes a field only if it was ours alone. Any other that must go is first moved into our own entry of
// `managedFields`. That changes no value, and the apply then does all the rest in one rollout.
import { objectAt } from '../../base/index.ts';
import type { ManagedFieldsEntry } from '../../manifest/index.ts';
import { fieldManager } from '../stamp.ts';
import { type FieldSet, isWhole, union } from './field-set.ts';
import type { LiveField } from './live-field.ts';
import { type Claim, isHelm } from './managers.ts';

/** What to store on the object so that the next apply removes `fields`; undefined if it would in any case. */
export function handOver(
  claims: readonly Claim[],
  fields: readonly LiveField[],
  apiVersion: string,
): ManagedFieldsEntry[] | undefined {
  const foreign = fields.filter(isForeign);
  if (foreign.length === 0 && !claims.some(isRetired)) return undefined;

  const others = claims.flatMap((claim) => {
    if (claim.role === 'ours') return [];
    const fieldsV1 = foreign.reduce((set, { path }) => without(set, path), claim.entry.fieldsV1 ?? {});
    return isWhole(fieldsV1) ? [] : { ...claim.entry, fieldsV1, ...(isRetired(claim) && { operation: 'Update' }) };
  });
  const ours = claims.find(({ role }) => role === 'ours')?.entry;
  const fieldsV1 = foreign.map(setOf).reduce(union, ours?.fieldsV1 ?? {});
  const blank = { manager: fieldManager, operation: 'Apply', apiVersion, fieldsType: 'FieldsV1' };
  return isWhole(fieldsV1) ? others : [...others, { ...blank, ...ours, fieldsV1 }];
}

export function needsHandover(fields: readonly LiveField[]): boolean {
  return fields.some(isForeign);
}

function isForeign({ claims }: LiveField): boolean {
  return claims.length !== 1 || claims[0]?.role !== 'ours';
}

/** A former applier must not go on asking for fields that a later manifest drops. Helm may be given the release back. */
function isRetired({ role, entry }: Claim): boolean {
  return role === 'predecessor' && entry.operation === 'Apply' && !isHelm(entry);
}

function setOf({ path, claims }: LiveField): FieldSet {
  const within = claims.map(({ set }) => set).reduce(union, {});
  return path.reduceRight((inner, member) => ({ [member]: inner }), isWhole(within) ? within : { ...within, '.': {} });
}

function without(set: FieldSet, [member = '', ...rest]: readonly string[]): FieldSet {
  const inner = objectAt(set, member);
  if (!inner || (rest.length > 0 && isWhole(inner))) return set;
  const { [member]: _, ...siblings } = set;
  const left = rest.length > 0 ? without(inner, rest) : {};
  return isWhole(left) ? siblings : { ...siblings, [member]: left };
}
