import { isObject, type JsonPath, StrakeError, valueAt } from '../../base/index.ts';
import { identityOf, keyOf, type LiveObject, nameOf, type Resource } from '../../manifest/index.ts';
import type { Config, RebaseRule } from '../config/config.ts';
import { expand, withValue } from '../config/path-pattern.ts';
import { isSecret } from '../kinds.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import { withoutServerFields } from '../prepare/normalize.ts';
import { holds, isOurEntry, ourEntry } from './field-set.ts';

/** Something else fills in a placeholder pull Secret. */
const placeholderSecrets: RebaseRule = {
  type: 'copy',
  sources: ['existing', 'new'],
  pathsIn: (root) => [
    ...expand(root, ['data', '.dockerconfigjson']),
    ...expand(root, ['metadata', 'annotations', 'secretgen.carvel.dev/status']),
  ],
  matches: (resource) =>
    resource.metadata.annotations?.['secretgen.carvel.dev/image-pull-secret'] !== undefined &&
    kappAnnotation(resource, 'disable-default-secretgen-rebase-rules') === undefined &&
    isSecret(identityOf(resource)),
};

export const yieldReplicas: RebaseRule = {
  type: 'copy',
  sources: ['existing'],
  pathsIn: (root) => expand(root, ['spec', 'replicas']),
  matches: () => true,
};

export function rebaseRulesFor(resource: Resource, config: Config): RebaseRule[] {
  return [placeholderSecrets, ...config.rebaseRules].filter(({ matches }) => matches(resource));
}

export interface Rebased {
  /** The object as it should be. */
  intended: Resource;
  /** The same without the live values that others manage: sending those would claim them. */
  toSend: Resource;
}

/** Lets fields of a manifest yield to the live object, as the rules say. */
export async function rebase(manifest: Resource, live: LiveObject, rules: readonly RebaseRule[]): Promise<Rebased> {
  if (rules.length === 0) return { intended: manifest, toSend: manifest };
  let current = manifest;
  const yielded: JsonPath[] = [];
  for (const rule of rules) {
    if (rule.type === 'ytt') {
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
  return { intended, toSend: theirs.reduce((result, path) => withValue(result, path, undefined), intended) };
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
