// Server-side apply's merge, for where the server cannot be asked: a dry run cannot follow a handover of fields.
import { isObject, type Json } from '../../base/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import { stepTo } from './field-set.ts';
import { childrenOf, type LiveField, rootOf } from './live-field.ts';
import { claimsOn } from './managers.ts';

/** What applying `object` makes of `live` once `removed` are ours, before defaults and webhooks. */
export function mergeLocally(live: LiveObject, object: Resource, removed: readonly LiveField[]): Resource {
  const idOf = ({ path }: LiveField) => path.join('\n');
  const gone = new Set(removed.map(idOf));
  const merged = (field: LiveField): Json | undefined => {
    const { desired, claims } = field;
    const isOursAlone = claims.length === 1 && claims[0]?.role === 'ours';
    if (desired === undefined && (isOursAlone || gone.has(idOf(field)))) return undefined;
    const children = childrenOf(field);
    if (children.length === 0) return desired === undefined ? field.live : desired;
    if (Array.isArray(field.live)) return mergedItems(children, Array.isArray(desired) ? desired : [], merged);
    if (desired !== undefined && desired !== null && !isObject(desired)) return desired;
    return { ...desired, ...Object.fromEntries(children.map((child) => [child.name, merged(child)])) };
  };
  const claims = claimsOn(live, object, { previous: [], adopted: 'never', manifestChanged: false });
  return merged(rootOf(live, object, [], claims)) as Resource;
}

/** The manifest's items in its order. Each of the others stays behind the item that it followed. */
function mergedItems(
  items: readonly LiveField[],
  desired: readonly Json[],
  merged: (item: LiveField) => Json | undefined,
): Json[] {
  const runs = desired.map((item) => [item]);
  const leading: Json[] = [];
  let run = leading;
  for (const item of items) {
    const value = merged(item);
    const index = stepTo([...desired], item.path.at(-1) ?? '');
    const own = typeof index === 'number' ? runs[index] : undefined;
    run = own ?? run;
    if (value === undefined) continue;
    if (own) own[0] = value;
    else run.push(value);
  }
  return [leading, ...runs].flat();
}
