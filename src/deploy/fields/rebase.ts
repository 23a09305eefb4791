import { isObject, type JsonPath, objectAt, StrakeError, valueAt } from '../../base/index.ts';
import { identityOf, keyOf, type LiveObject, nameOf, type Resource } from '../../manifest/index.ts';
import type { Config, HeldField, RebaseRule } from '../config/config.ts';
import { expand, withValue } from '../config/path-pattern.ts';
import { withoutServerFields } from '../prepare/normalize.ts';
import { defaultRules } from './default-rules.ts';
import { holds, isOurEntry, ourEntry } from './field-set.ts';
import { hasOtherManagers } from './managers.ts';
import { fieldsGivenUp, isSame, yieldedFields } from './yielding.ts';

export const yieldReplicas: RebaseRule = {
  type: 'copy',
  sources: ['existing'],
  pathsIn: (root) => expand(root, ['spec', 'replicas']),
  matches: () => true,
};

export function rebaseRulesFor(resource: Resource, config: Config): RebaseRule[] {
  return [...defaultRules, ...config.rebaseRules].filter(({ matches }) => matches(resource));
}

/** Whether a rule has to see the live values even of an object that nobody else has written to. */
export function readsLiveValues(rule: RebaseRule): boolean {
  return rule.type !== 'yield' || rule.whoeverHolds === true;
}

/**
 * The fields of a manifest that may have yielded. They are in no baseline, so the fingerprint does not show when someone
 * else edits them.
 */
export function fieldsLeftToOthers(manifest: Resource, live: LiveObject, config: Config): HeldField[] {
  if (!hasOtherManagers(live) && config.rebaseRules.length === 0) return [];
  return rebaseRulesFor(manifest, config).flatMap((rule) =>
    rule.type === 'yield' ? fieldsGivenUp(manifest, live, rule) : [],
  );
}

export interface Rebased {
  /** The object as it should be. */
  intended: Resource;
  /** The same without the live values that others manage: sending those would claim them. */
  toSend: Resource;
}

/**
 * Lets fields of a manifest yield to the live object, as the rules say. `loadPrevious` gives the object's manifest in the
 * live revision, and is called only where a field has yielded that a change of the manifest would take back.
 */
export async function rebase(
  manifest: Resource,
  live: LiveObject,
  rules: readonly RebaseRule[],
  loadPrevious?: () => Promise<Resource | undefined>,
): Promise<Rebased> {
  if (rules.length === 0) return { intended: manifest, toSend: manifest };
  let current = manifest;
  const yielded: JsonPath[] = [];
  const held: HeldField[] = [];
  for (const rule of rules) {
    if (rule.type === 'yield') {
      const mayEnd = rule.endsOnChange && fieldsGivenUp(current, live, rule).length > 0;
      const previous = mayEnd ? await loadPrevious?.() : undefined;
      for (const { field, value } of yieldedFields(current, live, rule, previous)) {
        current = withValue(current, field.path, value);
        held.push(field);
      }
    } else if (rule.type === 'ytt') {
      current = checkedOverlay(await rule.overlay({ existing: live, new: manifest, _current: current }), manifest);
    } else if (rule.type === 'remove') {
      const paths = (await rule.pathsIn(current)).reverse();
      current = paths.reduce((result, path) => withValue(result, path, undefined), current);
    } else {
      const sources = rule.sources.map((name) => (name === 'new' ? manifest : live));
      // The first source that has a field wins, so it is copied last.
      for (const source of sources.reverse()) {
        for (const path of await rule.pathsIn(source)) {
          current = withValue(current, path, valueAt(source, ...path));
          if (source === live) yielded.push(path);
        }
      }
    }
  }
  const intended = withoutServerFields(current, manifest.status !== undefined);
  const theirs = yielded.filter(
    (path) => valueAt(current, ...path) === valueAt(live, ...path) && isManagedByOthers(live, path),
  );
  const toSend = held
    .filter(({ path, live, isOurs }) => !isOurs && isSame(valueAt(current, ...path), live))
    .reduce(
      (result, { path }) => withoutField(result, path),
      theirs.reduce((result, path) => withValue(result, path, undefined), intended),
    );
  return { intended, toSend };
}

/** The maps that this leaves empty go too, since applying one would claim it. */
function withoutField(resource: Resource, path: JsonPath): Resource {
  const rest = withValue(resource, path, undefined);
  const above = path.slice(0, -1);
  const map = typeof above.at(-1) === 'string' && objectAt(rest, ...above);
  return map && Object.keys(map).length === 0 ? withoutField(rest, above) : rest;
}

/** A list item is never left out: the others would move up, and an index would then mean another item. */
function isManagedByOthers(live: LiveObject, path: JsonPath): boolean {
  if (typeof path.at(-1) === 'number' || holds(ourEntry(live)?.fieldsV1, live, path)) return false;
  const others = live.metadata.managedFields?.filter((entry) => !isOurEntry(entry)) ?? [];
  return others.some(({ fieldsV1 }) => holds(fieldsV1, live, path) === 'itself');
}

function checkedOverlay(result: unknown, manifest: Resource): Resource {
  const identity = identityOf(manifest);
  const isResource = isObject(result) && typeof result.apiVersion === 'string' && isObject(result.metadata);
  if (isResource && keyOf(identityOf(result as Resource)) === keyOf(identity)) return result as Resource;
  throw new StrakeError(`a rebase rule turned ${nameOf(identity)} into something else`, {
    code: 'invalid',
    waysOn: ['the overlay must leave apiVersion, kind, namespace and name as they are'],
  });
}
