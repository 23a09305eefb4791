// A field yields when another writer has set it and a rule says that it may.
import { canonicalJson, type Json, type JsonPath, valueAt } from '../../base/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import type { HeldField, YieldRule } from '../config/config.ts';
import { leadsTo } from '../config/path-pattern.ts';
import { matchesWildcard } from '../filter.ts';
import { childOf, type FieldSet, isOurEntry, isWhole, members, stepTo } from './field-set.ts';

/** The fields that yield, each with the value that it is to have. `previous` is the manifest of the live revision. */
export function yieldedFields(
  manifest: Resource,
  live: LiveObject,
  rule: YieldRule,
  previous?: Resource,
): { field: HeldField; value: Json }[] {
  return heldFields(manifest, live, rule, previous).flatMap((field) => {
    const isChanged = previous && field.wanted !== undefined && !isSame(field.wanted, field.previous);
    if (rule.endsOnChange && isChanged) return [];
    if (field.live === undefined || isSame(field.wanted, field.live) || !isSetByOneOf(field, rule)) return [];
    const value = rule.resolve ? rule.resolve(field, manifest) : field.live;
    return value === undefined ? [] : { field, value };
  });
}

function isSetByOneOf({ isOurs, managers, live }: HeldField, rule: YieldRule): boolean {
  if (rule.whoeverHolds) return true;
  if (!isOurs && managers.length === 0) return !rule.managers && live === 0;
  const isNamed = (manager: string) => rule.managers?.some((pattern) => matchesWildcard(pattern, manager)) ?? true;
  return !isOurs && managers.some(isNamed);
}

/** The fields under a rule that the manifest sets and Strake no longer holds. Metadata is enough to tell. */
export function fieldsGivenUp(manifest: Resource, live: LiveObject, rule: YieldRule): HeldField[] {
  return heldFields(manifest, live, rule).filter(({ wanted, isOurs }) => wanted !== undefined && !isOurs);
}

export function isSame(one: Json | undefined, other: Json | undefined): boolean {
  return canonicalJson(one) === canonicalJson(other);
}

/** Those under the rule's paths, but for the fields of list items that the manifest lacks. */
function heldFields(manifest: Resource, live: LiveObject, { paths }: YieldRule, previous?: Resource): HeldField[] {
  const isCovered = (path: JsonPath) => paths?.some((pattern) => leadsTo(pattern, path)) ?? true;
  const fields = new Map<string, HeldField>();
  for (const entry of live.metadata.managedFields ?? []) {
    if (entry.subresource === 'status') continue;
    const visit = (set: FieldSet, parent: Omit<HeldField, 'managers' | 'isOurs'>) => {
      for (const [member, inner] of members(set)) {
        const step = member.startsWith('f:') ? member.slice(2) : stepTo(parent.wanted, member);
        if (step === undefined) continue;
        const child = {
          path: [...parent.path, step],
          wanted: valueAt(parent.wanted, step),
          previous: childOf(parent.previous, member),
          live: childOf(parent.live, member),
        };
        if (!isWhole(inner)) visit(inner, child);
        else if (typeof step === 'string' && isCovered(child.path)) {
          const id = JSON.stringify(child.path);
          const field = fields.get(id) ?? { ...child, managers: [], isOurs: false };
          if (isOurEntry(entry)) field.isOurs = true;
          else field.managers.push(entry.manager ?? '');
          fields.set(id, field);
        }
      }
    };
    visit(entry.fieldsV1 ?? {}, { path: [], wanted: manifest, previous, live });
  }
  // The server notes no manager for a scale to zero, which to it looks like the removal of the field.
  const replicas = ['spec', 'replicas'];
  const wanted = valueAt(manifest, ...replicas);
  if (wanted === undefined || fields.has(JSON.stringify(replicas)) || !isCovered(replicas)) return [...fields.values()];
  return [
    ...fields.values(),
    {
      path: replicas,
      wanted,
      previous: valueAt(previous, ...replicas),
      live: valueAt(live, ...replicas),
      managers: [],
      isOurs: false,
    },
  ];
}
