// A versioned resource is never updated: a change makes `NAME-ver-N+1`, and whatever refers to it follows.
import { groupBy, objectAt, StrakeError } from '../../base/index.ts';
import { type Key, keyOf, type LiveObject, nameOf, parseKey } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { contains, hasSameData } from '../fields/drift.ts';
import { isSecret } from '../kinds.ts';
import { kappManifestOf } from '../ownership/predecessor.ts';
import { findMentions } from '../prepare/references.ts';
import { type Want, wantOf } from '../prepare/want.ts';
import type { Entry } from '../record/record.ts';
import { isDue } from './renewal.ts';
import type { CurrentState, DeployState } from './step.ts';

export interface Versioning {
  wants: Want[];
  /** Earlier versions that stay, since pods may still use them. */
  retained: Set<Key>;
}

/** `now` is undefined where nonces and renewals are not to force a new version. */
export function assignVersions(
  wants: readonly Want[],
  state: CurrentState & Pick<DeployState, 'filledSecrets'>,
  now: number | undefined,
): Versioning {
  const retained = new Set<Key>();
  const versioned = groupBy(wants.filter(isVersioned), ({ identity }) => identity.name);
  if (versioned.size === 0) return { wants: [...wants], retained };

  const families = groupBy(
    [...state.entries.values()].filter(({ versionOf }) => versionOf),
    ({ key, versionOf = '' }) => keyOf({ ...parseKey(key), name: versionOf }),
  );
  const resolved = new Map<Want, Want | 'under way'>();

  const withNewNames = (holder: Want): Want => {
    const mentions = findMentions(holder, versioned, state.config);
    const rewrite = (resource: Want['resource'], { path, target, rewritten }: (typeof mentions)[number]) =>
      withValue(resource, path, rewritten(resolve(target).identity.name));
    return mentions.length === 0 ? holder : wantOf({ ...holder, resource: mentions.reduce(rewrite, holder.resource) });
  };

  const resolve = (want: Want): Want => {
    const known = resolved.get(want);
    if (known === 'under way') {
      throw new StrakeError(`the versioned ${nameOf(want.identity)} refers to itself, through others`, {
        code: 'invalid',
        at: want.origin.at(),
      });
    }
    if (known) return known;
    resolved.set(want, 'under way');
    const content = withNewNames(want);
    const earlier = (families.get(want.key) ?? []).toSorted((a, b) => versionIn(b) - versionIn(a));
    const [latest] = earlier;
    let result = atVersion(content, latest ? versionIn(latest) : 1);
    const live = state.observed.objects.get(result.key);
    if (latest && differs(result, latest, live, now, state.filledSecrets))
      result = atVersion(content, versionIn(latest) + 1);
    const others = earlier.filter(({ key }) => key !== result.key);
    for (const { key } of others.slice(0, (want.directives.versioned?.keep ?? 1) - 1)) retained.add(key);
    resolved.set(want, result);
    return result;
  };

  const named = wants.flatMap((want) => {
    if (!isVersioned(want)) return withNewNames(want);
    return want.directives.versioned?.keepOriginal ? [resolve(want), withNewNames(want)] : resolve(want);
  });
  return { wants: named, retained };
}

/** Whether there is to be an object under the name that the manifest gives. */
export function hasPlainName(want: Want): boolean {
  return !isVersioned(want) || want.directives.versioned?.keepOriginal === true;
}

function isVersioned({ directives }: Want): boolean {
  return directives.versioned !== undefined && directives.presence === 'managed';
}

function versionIn({ key }: Entry): number {
  return Number(/\d+$/.exec(key)?.[0]);
}

function atVersion(want: Want, version: number): Want {
  const resource = withValue(want.resource, ['metadata', 'name'], `${want.identity.name}-ver-${version}`);
  return wantOf({ ...want, resource, versionOf: want.identity.name });
}

function differs(
  want: Want,
  latest: Entry,
  live: LiveObject | undefined,
  now: number | undefined,
  filledSecrets: ReadonlySet<Key>,
): boolean {
  if (!live) return latest.hash !== undefined && latest.hash !== want.hash;
  if (now !== undefined && isDue(want, live, now)) return true;
  const hasOtherValues = isSecret(want.type) && !filledSecrets.has(want.key) && !hasSameData(want.resource, live);
  if (latest.hash) return latest.hash !== want.hash || hasOtherValues;
  // Made by kapp, or by a run that did not finish: only the object itself can tell.
  const applied = kappManifestOf(live) ?? live;
  const keysOf = (object: Want['resource']) =>
    Object.keys({ ...objectAt(object, 'data'), ...objectAt(object, 'binaryData') }).length;
  return !contains(applied, want.resource) || keysOf(applied) !== keysOf(want.resource);
}
