import { createHash, randomUUID } from 'node:crypto';
import { lstatSync, readFileSync, utimesSync } from 'node:fs';
import { mkdir, rename, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import {
  cacheDir,
  type Json,
  listFiles,
  makeFolder,
  messageOf,
  parseJson,
  StrakeError,
  systemCodeOf,
  valueAt,
} from '../../base/index.ts';
import { dashed, digestOfFile, idOf } from '../digest.ts';
import { diskBytes, formatBytes } from '../limits.ts';
import { Flights } from './flights.ts';
import { holding, withLock } from './lock.ts';
import { blockBytes, discard, type Shelf, shelves, sweep } from './sweep.ts';

export interface CacheOptions {
  /** By default `cacheDir()`. */
  folder?: string;
  /** By default `STRAKE_CACHE_MAX_MB`, else 5 GiB, and at most half of a pod's disk. */
  maxBytes?: number;
  /** How long an entry is safe from eviction after it was handed out. */
  keepMs?: number;
}

/** What is kept beside a tree's files. */
export interface TreeFacts {
  bytes: number;
  warnings: string[];
  /** A commit's title. */
  title?: string;
}

/** Announces bytes that unfinished work is about to write, and throws if the pod's disk cannot take them. */
export type ClaimRoom = (bytes: number) => void;

/** What a caller needs in order to wait for another process's fetch: a way to stop, and a way to say that it waits. */
export interface Waiter {
  signal: AbortSignal;
  onEvent?(event: { type: 'waiting'; what: string }): void;
}

/**
 * Holds blobs by digest, unpacked trees by id, and small notes. Every entry appears by rename, whole or not at all,
 * and is checked whenever it is handed out: one that was damaged since counts as absent, and so is fetched again.
 * It decides nothing about access: callers put the origin and the credentials into their keys.
 */
export class Cache {
  readonly flights = new Flights();
  readonly #root: string;
  readonly #maxBytes: number;
  readonly #keepMs: number;
  /** Entries in use may take the cache past `maxBytes`, but not past this. */
  readonly #ceilingBytes = diskBytes() * 0.75;
  /** The rest of the disk, which all downloads and unpacking that are under way share. */
  readonly #workRoomBytes = diskBytes() * 0.25;
  #workBytes = 0;
  /** Unknown before the first sweep. */
  #bytesAtSweep = Number.POSITIVE_INFINITY;
  #addedSinceSweep = 0;

  constructor({ folder = cacheDir(), maxBytes = maxBytesFromEnv(), keepMs = 600_000 }: CacheOptions = {}) {
    this.#root = resolve(folder, 'sources-1');
    this.#maxBytes = Math.min(maxBytes, diskBytes() / 2);
    this.#keepMs = keepMs;
  }

  /** Runs `work` once for all callers in this process, and in one process at a time. */
  exclusively<Result>(key: string, what: string, waiter: Waiter, work: () => Promise<Result>): Promise<Result> {
    const onWait = () => waiter.onEvent?.({ type: 'waiting', what });
    return this.flights.share(key, waiter.signal, async () =>
      withLock(await this.workPath(`${key}.lock`), { signal: waiter.signal, onWait }, work),
    );
  }

  /** A path on the cache's file system, for something that is not finished. */
  async workPath(name: string = randomUUID()): Promise<string> {
    // The folders are made each time, since someone may have removed the cache under a long-lived process.
    this.#create();
    return this.#path('work', name);
  }

  async withScratch<Result>(use: (path: string, claimRoom: ClaimRoom) => Promise<Result>): Promise<Result> {
    const path = await this.workPath();
    let claimed = 0;
    let isOver = false;
    const claimRoom = (bytes: number) => {
      if (isOver) return;
      // Work that is alone is held to the limits of its source, since waiting would not make room for it.
      if (this.#workBytes > claimed && this.#workBytes + bytes > this.#workRoomBytes)
        throw noRoom("the cache has no room for this fetch: others that are under way fill the pod's disk");
      claimed += bytes;
      this.#workBytes += bytes;
    };
    return holding(path, () => use(path, claimRoom)).finally(() => {
      isOver = true;
      this.#workBytes -= claimed;
    });
  }

  /** Whether the blob is there, without reading it. */
  async holdsBlob(digest: string): Promise<boolean> {
    return touch(this.#path('blobs', dashed(digest)));
  }

  /** The blob's file, if it is there and undamaged. */
  async findBlob(digest: string): Promise<string | undefined> {
    const file = this.#path('blobs', dashed(digest));
    if (!touch(file)) return undefined;
    if ((await digestOfFile(file, digest).catch(() => undefined)) === digest) return file;
    this.#create();
    await discard(this.#root, file);
    return undefined;
  }

  /** Takes over a file from `workPath` whose digest the caller has worked out. */
  async addBlob(digest: string, from: string): Promise<string> {
    const file = this.#path('blobs', dashed(digest));
    const { size } = await stat(from);
    await this.#requireRoom(size);
    await rename(from, file);
    await this.#grewBy(size);
    return file;
  }

  addBlobBytes(digest: string, bytes: Uint8Array): Promise<string> {
    return this.withScratch(async (path) => {
      await writeFile(path, bytes);
      return this.addBlob(digest, path);
    });
  }

  async findTree(id: string): Promise<(TreeFacts & { folder: string }) | undefined> {
    const path = this.#path('trees', id);
    const folder = join(path, 'files');
    const about = readJson(join(path, 'about.json')) as (TreeFacts & { stamp?: string }) | undefined;
    if (!about?.stamp || !touch(path)) return undefined;
    const { stamp, ...facts } = about;
    return stamp === treeStamp(folder) ? { ...facts, folder } : undefined;
  }

  /** The tree of this id; `fill` makes it, in a folder that does not exist yet, if nobody has. */
  async tree(
    id: string,
    what: string,
    waiter: Waiter,
    fill: (folder: string, claimRoom: ClaimRoom) => Promise<TreeFacts>,
  ) {
    const build = async (scratch: string, claimRoom: ClaimRoom) => {
      const path = this.#path('trees', id);
      await mkdir(scratch);
      const facts = await fill(join(scratch, 'files'), claimRoom);
      const stamp = treeStamp(join(scratch, 'files'));
      await writeFile(join(scratch, 'about.json'), JSON.stringify({ ...facts, stamp }));
      if (!(await this.findTree(id))) {
        await this.#requireRoom(facts.bytes);
        await discard(this.#root, path);
        await rename(scratch, path).catch(unlessAnotherWasFirst);
        await this.#grewBy(facts.bytes);
      }
      return { ...facts, folder: join(path, 'files') };
    };
    const findOrBuild = async () => (await this.findTree(id)) ?? this.withScratch(build);
    return (await this.findTree(id)) ?? this.exclusively(id, what, waiter, findOrBuild);
  }

  async readNote(key: readonly unknown[]): Promise<Json | undefined> {
    const file = this.#notePath(key);
    const note = touch(file) ? readJson(file) : undefined;
    const value = valueAt(note, 'value');
    return value !== undefined && valueAt(note, 'checksum') === idOf(value) ? value : undefined;
  }

  async writeNote(key: readonly unknown[], value: unknown = true): Promise<void> {
    const scratch = await this.workPath();
    await writeFile(scratch, JSON.stringify({ value, checksum: idOf(value) }));
    await rename(scratch, this.#notePath(key));
    await this.#grewBy(blockBytes);
  }

  /** The file of a note that another program reads and writes, in a format of its own. */
  async foreignNote(key: readonly unknown[]): Promise<string> {
    this.#create();
    const file = this.#path('notes', idOf(key));
    touch(file);
    return file;
  }

  #notePath(key: readonly unknown[]): string {
    return this.#path('notes', `${idOf(key)}.json`);
  }

  #path(shelf: Shelf, name: string): string {
    return join(this.#root, shelf, name);
  }

  #create(): void {
    try {
      for (const shelf of shelves) makeFolder(join(this.#root, shelf), 0o700);
    } catch (cause) {
      throw new StrakeError(`the cache cannot be made: ${messageOf(cause)}`, {
        code: 'unavailable',
        waysOn: ['set STRAKE_CACHE_DIR to a folder that you can write to'],
        cause,
      });
    }
  }

  /** A sweep looks at every entry, so it waits for some growth; the stamp catches that of many short processes. */
  async #grewBy(bytes: number): Promise<void> {
    this.#addedSinceSweep += bytes;
    const stamp = join(this.#root, 'swept');
    const sweptAt = (await stat(stamp).catch(() => undefined))?.mtimeMs ?? 0;
    if (this.#addedSinceSweep < this.#maxBytes / 50 && Date.now() - sweptAt < 60_000) return;
    await writeFile(stamp, '');
    await this.#sweep();
  }

  async #sweep(): Promise<void> {
    this.#addedSinceSweep = 0;
    // Entries are kept for at least a second, so that the sweep spares the one that has just caused it.
    this.#bytesAtSweep = await sweep(this.#root, this.#maxBytes, Math.max(this.#keepMs, 1000));
  }

  /** One fetch that fails is better than a pod that is evicted, or than files that vanish under a render. */
  async #requireRoom(bytes: number): Promise<void> {
    const fits = () => this.#bytesAtSweep + this.#addedSinceSweep + bytes <= this.#ceilingBytes;
    if (!fits()) await this.#sweep();
    if (fits()) return;
    throw noRoom(`the cache has no room for ${formatBytes(bytes)} more: sources in use fill the pod's disk`);
  }
}

function noRoom(message: string): StrakeError {
  return new StrakeError(message, {
    code: 'unavailable',
    waysOn: ["the cluster's manager can give it more: strake controller install --ephemeral-storage SIZE"],
  });
}

function maxBytesFromEnv(): number {
  const megabytes = process.env.STRAKE_CACHE_MAX_MB || '5120';
  if (/^\d+$/.test(megabytes)) return Number(megabytes) * 1024 ** 2;
  throw new StrakeError(`STRAKE_CACHE_MAX_MB must be a whole number, not '${megabytes}'`, { code: 'usage' });
}

// Every periodic sync makes these calls. They are so small that a trip to another thread would cost many times as much.

/** Marks an entry as used, and tells whether it exists. One on a read-only volume can still be read. */
function touch(path: string): boolean {
  try {
    utimesSync(path, new Date(), new Date());
    return true;
  } catch (error) {
    return systemCodeOf(error) === 'EROFS';
  }
}

function readJson(file: string): Json | undefined {
  try {
    return parseJson(readFileSync(file));
  } catch {
    return undefined;
  }
}

function unlessAnotherWasFirst(error: unknown): void {
  if (!['ENOTEMPTY', 'EEXIST'].includes(systemCodeOf(error) ?? '')) throw error;
}

/**
 * A digest of the names, sizes and change times of a folder's files. It moves when one is added, removed or written to,
 * even if its modification time is set back, and costs no read of any content. Undefined if the folder is unreadable.
 */
function treeStamp(folder: string): string | undefined {
  const hash = createHash('sha256');
  try {
    for (const { path } of listFiles(folder)) {
      const { size, ctimeMs } = lstatSync(`${folder}/${path}`);
      hash.update(`${path}\0${size} ${ctimeMs}\0`);
    }
  } catch {
    return undefined;
  }
  return hash.digest('base64url');
}
