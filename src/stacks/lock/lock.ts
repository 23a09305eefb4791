import { canonicalJson, counted, mapConcurrently, StrakeError, uniqueBy } from '../../base/index.ts';
import type { InputOptions, InputSource } from '../../installs/index.ts';
import { Cache } from '../../sources/index.ts';
import type { Stack, StackApp } from '../file/stack.ts';
import { checkSelectedApps, isSelected, type Selection, selectTargets } from '../select.ts';
import { keyOf, type Lock, type LockEntry, lockFileOf, readLock, type Wanted, writeLock } from './lock-file.ts';
import { describeWanted, type RemoteSource, remoteSourcesOf } from './sources.ts';

/** What became of one source. It is new without `before`, and no longer in the stack without `after`. */
export interface LockChange {
  wanted: Wanted;
  before?: InputSource;
  after?: InputSource;
}

export interface LockOptions extends InputOptions {
  /** The sources of these apps and targets move to the newest that the stack file allows. All others keep their pins. */
  update?: Selection;
}

const sourcesAtOnce = 8;

/** Brings the lock in line with the stack file, for all targets, and says what changed. */
export async function lockStack(stack: Stack, options: LockOptions): Promise<{ file: string; changes: LockChange[] }> {
  const old = readLock(stack);
  const { update } = options;
  const candidates = update ? selectTargets(stack, update).flatMap(({ apps }) => apps) : [];
  if (update) checkSelectedApps(update, candidates);
  const moving = sourcesOf(candidates.filter((app) => update && isSelected(app, update)));
  const moves = new Set(moving.map(({ wanted }) => keyOf(wanted)));
  const shared = { cache: new Cache(), ...options };

  const all = sourcesOf(stack.targets.flatMap(({ apps }) => apps));
  const entries = await mapConcurrently(all, sourcesAtOnce, async ({ wanted, resolve }): Promise<LockEntry> => {
    const kept = moves.has(keyOf(wanted)) ? undefined : old?.get(keyOf(wanted));
    return kept ?? { wanted, locked: await resolve(shared) };
  });
  const lock = new Map(entries.map((entry) => [keyOf(entry.wanted), entry]));
  const changes = Array.from(new Map([...(old ?? []), ...lock]), ([key, { wanted }]) => ({
    wanted,
    before: old?.get(key)?.locked,
    after: lock.get(key)?.locked,
  })).filter(({ before, after }) => canonicalJson(before) !== canonicalJson(after));
  if (!old || changes.length > 0) await writeLock(stack, lock);
  return { file: lockFileOf(stack), changes };
}

function sourcesOf(apps: readonly StackApp[]): RemoteSource[] {
  return uniqueBy(apps.flatMap(remoteSourcesOf), ({ wanted }) => keyOf(wanted));
}

/** Throws if the apps ask for something that the lock does not pin. Entries that nothing asks for do no harm. */
export function checkLock(stack: Stack, lock: Lock, apps: readonly StackApp[]): void {
  const missing = sourcesOf(apps).filter(({ wanted }) => !lock.has(keyOf(wanted)));
  if (!missing[0]) return;
  throw new StrakeError(
    `${lockFileOf(stack)} is stale: it does not pin ${counted(missing.length, 'source')} of the stack`,
    {
      code: 'invalid',
      at: missing[0].place.position,
      details: missing.map(({ wanted }) => describeWanted(wanted)),
      waysOn: ['run strake stack lock, and commit the result'],
    },
  );
}
