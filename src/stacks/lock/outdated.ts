// Which remote sources of a stack have something newer than what its lock pins.
import { groupBy, mapConcurrently, StrakeError } from '../../base/index.ts';
import { checkVersions, type InputOptions, type InputSource, type VersionCheck } from '../../installs/index.ts';
import { Cache, parseLooseVersion } from '../../sources/index.ts';
import type { Stack } from '../file/stack.ts';
import { checkSelectedApps, isSelected, type Selection, selectTargets } from '../select.ts';
import { checkLock } from './lock.ts';
import { keyOf, readLock } from './lock-file.ts';
import { describeWanted, type RemoteSource, remoteSourcesOf } from './sources.ts';

export type StackVersionCheck = { app: string; targets: string[] } & VersionCheck;

/** One entry for each app and source. A source that several of them share is asked once. */
export async function outdatedInStack(
  stack: Stack,
  selection: Selection,
  given: InputOptions,
): Promise<StackVersionCheck[]> {
  const all = selectTargets(stack, selection).flatMap(({ name, apps }) => apps.map((app) => ({ target: name, app })));
  checkSelectedApps(
    selection,
    all.map(({ app }) => app),
  );
  const selected = all.filter(({ app }) => isSelected(app, selection));
  const lock = readLock(stack);
  if (lock)
    checkLock(
      stack,
      lock,
      selected.map(({ app }) => app),
    );

  const options = { cache: new Cache(), ...given };
  const uses = selected.flatMap(({ target, app }) =>
    remoteSourcesOf(app).map((source) => ({ target, app: app.name, source })),
  );
  const bySource = [...groupBy(uses, ({ source }) => keyOf(source.wanted))];
  const checks = await mapConcurrently(bySource, 8, async ([key, users]) => {
    if (!users[0]) return [];
    const check = await checkSource(users[0].source, lock?.get(key)?.locked, options);
    return Array.from(
      groupBy(users, ({ app }) => app),
      ([app, own]) => ({ app, targets: own.map(({ target }) => target), ...check }),
    );
  });
  return checks.flat();
}

async function checkSource(
  source: RemoteSource,
  locked: InputSource | undefined,
  options: InputOptions,
): Promise<VersionCheck> {
  const { wanted } = source;
  const plain = { type: 'files' in wanted ? 'download' : 'chart', source: describeWanted(wanted) } as const;
  try {
    const versioned = source.versioned(locked?.version, options);
    const hasVersions = versioned && (!versioned.present || parseLooseVersion(versioned.present));
    const check = hasVersions && (await checkVersions(versioned, options.signal));
    // For a chart in git the lock has a commit and no tag, so only the commit tells whether the pin is behind.
    const isUnsure = check && check.state === 'current' && locked?.commit && !check.present;
    if (check && !isUnsure) return check;
    const { type, source: address, constraint } = { constraint: undefined, ...plain, ...versioned };
    const used = { type, source: address, constraint };
    if (!locked)
      return { ...used, state: 'unknown', reason: 'it names no version, and there is no lock to compare with' };
    // A branch, a tag such as latest or a download has no version, and is behind when its content has moved.
    const [present, newest] = [idOf(locked), idOf(await source.resolve(options))];
    return { ...used, present, allowed: newest, newest, state: present === newest ? 'current' : 'outdated' };
  } catch (error) {
    if (!(error instanceof StrakeError) || options.signal.aborted) throw error;
    return { ...plain, present: locked?.version, state: 'failed', reason: error.message };
  }
}

function idOf({ commit, digest }: InputSource): string | undefined {
  return commit?.slice(0, 12) ?? digest?.slice(0, 'sha256:'.length + 12);
}
