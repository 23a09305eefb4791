// Whether a chart, a package or a bundle has a newer version than the one in use.
import { StrakeError } from '../../base/index.ts';
import { isNewer, newestOf, type Published, parseLooseVersion, type SourceContext } from '../../sources/index.ts';

/** What is in use, and how to ask for its versions. */
export interface Versioned {
  type: Published['type'] | 'package' | 'download';
  /** Its address, or its name where that is all that is known. */
  source: string;
  /** Absent where nothing pins it, so that it is whatever the constraint gives. */
  present?: string;
  constraint?: string;
  /** Or, as text, why nobody can be asked. */
  ask: string | (() => Promise<Answer>);
}

export interface Answer {
  versions: readonly string[];
  /** The newest within the constraint. */
  allowed?: string;
  /** Why `versions` may lack the latest ones. */
  staleBecause?: string;
}

export interface VersionCheck extends Omit<Versioned, 'ask'> {
  /** `unknown`: there is no source to ask, or no version to compare. `failed`: the source gave no answer. */
  state: 'current' | 'outdated' | 'unknown' | 'failed';
  allowed?: string;
  newest?: string;
  reason?: string;
}

/** A source that fails is a result, so that it hides no other. */
export async function checkVersions({ ask, ...used }: Versioned, signal: AbortSignal): Promise<VersionCheck> {
  if (typeof ask === 'string') return { ...used, state: 'unknown', reason: ask };
  if (used.present && !parseLooseVersion(used.present))
    return { ...used, state: 'unknown', reason: `${used.present} is no version number` };
  try {
    return compareWithAnswer(used, await ask());
  } catch (error) {
    if (!(error instanceof StrakeError) || signal.aborted) throw error;
    return { ...used, state: 'failed', reason: error.message };
  }
}

function compareWithAnswer(used: Omit<Versioned, 'ask'>, { versions, allowed, staleBecause }: Answer): VersionCheck {
  const inUse = used.present ?? allowed;
  if (!inUse) return { ...used, state: 'unknown', reason: 'the version in use is not known' };
  const prereleases = Boolean(parseLooseVersion(inUse)?.prerelease.length);
  // Among tags, a date or a build number would pass for a very high major version.
  const isTag = used.type !== 'chart' && used.type !== 'package';
  const comparable = versions.filter((version) => !isTag || numbersIn(version) === numbersIn(inUse));
  const highest = newestOf(comparable, { prereleases });
  const newest = allowed && (!highest || isNewer(allowed, highest)) ? allowed : highest;
  const found = { ...used, allowed, newest };
  if (newest && isNewer(newest, inUse)) return { ...found, state: 'outdated', reason: staleBecause };
  const reason = staleBecause ?? (highest ? undefined : 'its source lists no version to compare it with');
  return { ...found, state: reason ? 'failed' : 'current', reason };
}

function numbersIn(version: string): number | undefined {
  return /^v?([\d.]+)/.exec(version)?.[1]?.split('.').length;
}

/** `present` is what a lock or a record says, where there is one. */
export function versionedAt(published: Published, present: string | undefined, sources: SourceContext): Versioned {
  const { type, address, named, range } = published;
  return {
    type,
    source: address,
    present: present ?? named,
    constraint: range ?? named,
    async ask() {
      const versions = await published.list(sources);
      return { versions, allowed: published.select(versions) };
    },
  };
}
