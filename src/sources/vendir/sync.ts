import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import {
  errorAbout,
  isUnder,
  type JsonObject,
  makeFolder,
  mapConcurrently,
  nearest,
  objectAt,
  realPath,
  StrakeError,
  statUserFile,
  writeUserFile,
} from '../../base/index.ts';
import type { SourceContext } from '../context.ts';
import { withAllFiles } from '../copy.ts';
import { fetchSource } from '../fetch.ts';
import type { VendirContents, VendirDirectory } from './config.ts';
import { formatLock, type Locked, lockedSource, lockFields, readLock, type VendirLock } from './lock.ts';
import { checkLinks, stageFiltered } from './stage.ts';

export interface SyncOptions {
  /** What the directories' paths count from. */
  base: string;
  lockFile: string;
  /** Fetch what the lock file names, not what tags and branches stand for now. */
  locked?: boolean;
  /** False fetches the lazy entries too. */
  lazy?: boolean;
  /** Only these entries, by the path that each goes to. One with a `local` folder takes its files from there. */
  only?: readonly { path: string; local?: string }[];
  allowAnyLink?: boolean;
}

export interface Synced extends Locked {
  path: string;
  kind: VendirContents['source']['kind'];
  /** Whether its files were left as they are. */
  kept: boolean;
}

/** A folder that is replaced in one move, and the entries that fill it. */
interface SyncedFolder {
  path: string;
  directory: VendirDirectory;
  contents: VendirContents[];
}

const concurrentFetches = 4;

/** Makes the directories of a `vendir.yml` hold what it says. Nothing changes until everything has been fetched. */
export async function syncVendir(
  directories: readonly VendirDirectory[],
  options: SyncOptions,
  context: SourceContext,
): Promise<{ entries: Synced[]; lockWritten: boolean }> {
  const { base, lockFile, only = [] } = options;
  if (options.locked) statUserFile(lockFile);
  const before = readLock(lockFile);
  const units = only.length > 0 ? selectedUnits(directories, only) : directories.map(wholeUnit);
  for (const { path } of units) refuseAncestor(resolve(base, path));

  makeFolder(base);
  const staging = mkdtempSync(join(base, '.strake-fetch-'));
  try {
    const jobs = units.flatMap((unit, index) => unit.contents.map((contents) => ({ unit, contents, index })));
    const entries = await mapConcurrently(jobs, concurrentFetches, async ({ unit, contents, index }) => {
      const path = posix.join(unit.directory.path, contents.path);
      const staged = join(staging, String(index), posix.relative(unit.path, path));
      const job = { contents, staged, present: resolve(base, path), before: before.get(path)?.record };
      const outcome = await stageEntry(job, options, context).catch((error) => Promise.reject(errorAbout(path, error)));
      const mode = contents.permissions ?? unit.directory.permissions;
      if (mode !== undefined) chmodSync(staged, mode);
      return { path, kind: contents.source.kind, directory: unit.directory.path, ...outcome };
    });
    for (const index of units.keys()) {
      mkdirSync(join(staging, String(index)), { recursive: true });
      if (!options.allowAnyLink) checkLinks(join(staging, String(index)));
    }

    context.signal.throwIfAborted();
    for (const [index, { path, directory }] of units.entries()) {
      replaceFolder(resolve(base, path), join(staging, String(index)));
      if (directory.permissions !== undefined) chmodSync(resolve(base, directory.path), directory.permissions);
    }
    const lockWritten = !only.some(({ local }) => local);
    if (lockWritten) await writeLock(lockFile, only.length > 0 ? before : new Map(), entries);
    return { entries, lockWritten };
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function wholeUnit(directory: VendirDirectory): SyncedFolder {
  return { path: directory.path, directory, contents: directory.contents };
}

function selectedUnits(
  directories: readonly VendirDirectory[],
  only: NonNullable<SyncOptions['only']>,
): SyncedFolder[] {
  const all = directories.flatMap((directory) =>
    directory.contents.map((contents) => ({ path: posix.join(directory.path, contents.path), directory, contents })),
  );
  const byPath = new Map(only.map(({ path, local }) => [posix.join(path, '.').replace(/\/$/, ''), local]));
  return [...byPath].map(([path, local]) => {
    const entry = all.find((candidate) => candidate.path === path);
    if (!entry) {
      const paths = all.map((candidate) => candidate.path);
      const waysOn = [`name one of ${nearest(path, paths) ?? paths.join(', ')}`];
      throw new StrakeError(`no entry of the config goes to ${path}`, { code: 'usage', waysOn });
    }
    // The local folder stands for the entry's result, so its root has been moved already.
    const override = { source: { kind: 'directory' as const, path: local ?? '' }, newRootPath: undefined };
    return { ...entry, contents: [local ? { ...entry.contents, ...override } : entry.contents] };
  });
}

function refuseAncestor(folder: string): void {
  if (!existsSync(folder) || !isUnder(realPath(folder), realPath('.'))) return;
  throw new StrakeError(`the directory ${folder} holds the working folder, and would be emptied`, { code: 'invalid' });
}

interface SyncEntry {
  contents: VendirContents;
  staged: string;
  /** Where the entry's files are now, if anywhere. */
  present: string;
  before: JsonObject | undefined;
}

async function stageEntry(
  { contents, staged, present, before }: SyncEntry,
  { base, locked, lazy = true }: SyncOptions,
  context: SourceContext,
): Promise<Pick<Synced, 'record' | 'kept'>> {
  const { source, path, configDigest } = contents;
  const record = (fields: JsonObject = {}) => ({ path, configDigest, [source.kind]: fields });
  const isSettled = lazy && configDigest && before?.configDigest === configDigest && existsSync(present);
  if (source.kind === 'manual' || (isSettled && source.kind !== 'directory')) {
    statUserFile(present);
    cpSync(present, staged, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    return { record: record(objectAt(before, source.kind)), kept: true };
  }
  if (source.kind === 'directory') {
    stageFiltered(contents, resolve(base, source.path), staged, present);
    return { record: record(), kept: false };
  }
  const wanted = locked ? lockedSource(source, before) : source;
  if (!wanted) {
    throw new StrakeError(`the lock file does not pin this ${source.kind} source`, {
      code: 'not-found',
      waysOn: ['run once without --locked'],
    });
  }
  const fetched = await fetchSource(wanted, context);
  await withAllFiles(fetched, (folder) => stageFiltered(contents, folder, staged, present));
  return { record: record(locked ? objectAt(before, source.kind) : lockFields(fetched.resolved)), kept: false };
}

/** The old folder is moved aside, not removed, until the new one is in its place. */
function replaceFolder(target: string, staged: string): void {
  makeFolder(dirname(target));
  const beside = mkdtempSync(join(dirname(target), '.strake-fetch-'));
  const [fresh, old] = [join(beside, 'new'), join(beside, 'old')];
  try {
    renameSync(staged, fresh);
  } catch {
    // The target is on another file system.
    cpSync(staged, fresh, { recursive: true, verbatimSymlinks: true });
  }
  if (existsSync(target)) renameSync(target, old);
  renameSync(fresh, target);
  rmSync(beside, { recursive: true, force: true });
}

async function writeLock(file: string, kept: VendirLock, entries: readonly Synced[]): Promise<void> {
  const text = formatLock(new Map([...kept, ...entries.map((entry): [string, Locked] => [entry.path, entry])]));
  if (!existsSync(file) || readFileSync(file, 'utf8') !== text) await writeUserFile(file, text);
}
