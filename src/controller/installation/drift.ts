import type { Trouble } from '../../api/index.ts';
import { formatDuration } from '../../base/index.ts';
import type { Change, Entry, WatchTargets } from '../../deploy/index.ts';
import type { Key } from '../../manifest/index.ts';
import type { CacheEntry } from '../clusters/index.ts';
import { troubleOf } from '../pipeline/index.ts';

/** This many repairs of one object in a row come at once. After that, someone is changing it back. */
const promptRepairs = 5;
const longestPauseMs = 5 * 60_000;
/** An object that has been left alone this long starts afresh. */
const peaceMs = 60_000;

type State = 'absent' | (Pick<Entry, 'uid' | 'fingerprint' | 'generation'> & { terminating?: boolean });

interface Streak {
  count: number;
  since: number;
  lastAt: number;
  /** What the last repair found, if it found anything. */
  cause?: string;
}

/** Tells from metadata which of an app's objects are not as they were written, and when to repair them. */
export class Drift {
  readonly #see: (key: Key) => CacheEntry;
  #tracked: WatchTargets | undefined;
  /** Cached states that call for no repair: the engine has looked at them already, or they date from before its write. */
  readonly #dismissed = new Map<Key, { state: State; isOverwritten: boolean }>();
  readonly #streaks = new Map<Key, Streak>();
  /** The suspects that the engine's present run began with. */
  #examined = new Set<Key>();

  constructor(see: (key: Key) => CacheEntry) {
    this.#see = see;
  }

  track(tracked: WatchTargets): void {
    this.#tracked = tracked;
    const { entries } = tracked.record;
    for (const key of this.#dismissed.keys()) if (!entries.has(key)) this.#dismissed.delete(key);
    for (const { key } of tracked.members) if (!entries.get(key)?.hash) this.#dismiss(key, true);
  }

  /** Call it whenever an object's cached metadata changes. */
  notice(key: Key): void {
    const seen = this.#see(key);
    if (isKnown(seen) && !isSame(seen, this.#dismissed.get(key)?.state)) this.#dismissed.delete(key);
  }

  /** Call it once the cache is newer than the engine's write. A state from before that write then means that it was undone. */
  trust(key: Key): void {
    const dismissed = this.#dismissed.get(key);
    if (dismissed?.isOverwritten || dismissed?.state === 'absent') this.#dismissed.delete(key);
  }

  /** For a periodic sync, which comes so long after the last write that the cache must have caught up. */
  settle(now = Date.now()): void {
    for (const key of this.#dismissed.keys()) this.trust(key);
    for (const [key, streak] of this.#streaks) if (isOver(streak, now)) this.#streaks.delete(key);
  }

  get suspects(): Key[] {
    const { members = [], record } = this.#tracked ?? {};
    const isSuspect = ({ key, selfDeleting }: WatchTargets['members'][number]) => {
      const entry = record?.entries.get(key);
      const seen = this.#see(key);
      if (!entry?.hash || !isKnown(seen) || (selfDeleting && (seen === 'absent' || seen.terminating))) return false;
      return !isSame(seen, entry) && !isSame(seen, this.#dismissed.get(key)?.state);
    };
    return members.filter(isSuspect).map(({ key }) => key);
  }

  /** When the next repair is due; undefined while there is nothing to repair. */
  get dueAt(): number | undefined {
    const times = this.suspects.map((key) => this.#streaks.get(key)).map((streak) => (streak ? dueAt(streak) : 0));
    return times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : undefined;
  }

  /** The engine is about to look at everything. */
  beginDeploy(now = Date.now()): void {
    this.#examined = new Set(this.suspects);
    for (const key of this.#examined) {
      const earlier = this.#streaks.get(key);
      const streak = earlier && !isOver(earlier, now) ? earlier : { count: 0, since: now };
      this.#streaks.set(key, { count: streak.count + 1, since: streak.since, lastAt: now });
      this.#dismiss(key, false);
    }
  }

  notePlan(changes: readonly Change[]): void {
    for (const change of changes) {
      const streak = this.#examined.has(change.key) ? this.#streaks.get(change.key) : undefined;
      if (streak) streak.cause = causeOf(change);
      const dismissed = this.#dismissed.get(change.key);
      if (dismissed) dismissed.isOverwritten = true;
    }
  }

  /** The objects that someone keeps changing back. */
  get contested(): Trouble[] {
    return [...this.#streaks].flatMap(([key, streak]) => {
      if (!streak.cause || streak.count < promptRepairs) return [];
      const pause = `it has been repaired ${streak.count} times; the next repair waits ${formatDuration(pauseOf(streak))}`;
      const wayOn = 'stop the other writer, take the field out of the manifests, or name that writer in a yield rule';
      return troubleOf(key, `it keeps being ${streak.cause}`, streak.since, [pause, wayOn]);
    });
  }

  /** The objects that the last repair had to leave as they are. */
  get unrepairable(): Trouble[] {
    return this.#tracked?.blocked.map(({ key, cause }) => troubleOf(key, `it cannot be repaired: ${cause}`)) ?? [];
  }

  #dismiss(key: Key, isOverwritten: boolean): void {
    const seen = this.#see(key);
    this.#dismissed.set(key, { state: isKnown(seen) ? seen : 'absent', isOverwritten });
  }
}

/** What had happened to an object that a repair changes. */
export function causeOf({ action, reason }: Change): string {
  return action === 'create' ? 'deleted' : (reason ?? 'edited');
}

function isKnown(seen: CacheEntry): seen is Exclude<CacheEntry, 'pending' | 'unwatched'> {
  return seen !== 'pending' && seen !== 'unwatched';
}

function isSame(one: State, other: State | undefined): boolean {
  if (one === 'absent' || other === 'absent' || !other) return one === other;
  const isSameObject = one.uid === other.uid && !one.terminating === !other.terminating;
  return isSameObject && one.fingerprint === other.fingerprint && one.generation === other.generation;
}

function pauseOf({ count }: Streak): number {
  return count < promptRepairs ? 0 : Math.min(longestPauseMs, 2000 * 2 ** (count - promptRepairs));
}

function dueAt(streak: Streak): number {
  return streak.lastAt + pauseOf(streak);
}

function isOver(streak: Streak, now: number): boolean {
  return now > dueAt(streak) + peaceMs;
}
