import { randomUUID } from 'node:crypto';
import { readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { mapConcurrently, numberAt } from '../../base/index.ts';

export const shelves = ['blobs', 'trees', 'notes', 'work'] as const;
export type Shelf = (typeof shelves)[number];

/** What a file takes up at the least. */
export const blockBytes = 4096;
/**
 * How long unfinished work is kept after its last heartbeat. A partial download stays longer, since it can be resumed.
 */
const abandonedMs = { partial: 24 * 3_600_000, other: 600_000 };

interface Entry {
  shelf: Shelf;
  path: string;
  bytes: number;
  usedAt: number;
}

/** Removes what was used longest ago until the cache fits, sparing what was used in the last `keepMs`. Gives the size that is left. */
export async function sweep(root: string, maxBytes: number, keepMs: number): Promise<number> {
  const entries = (await Promise.all(shelves.map((shelf) => entriesOn(root, shelf)))).flat();
  let total = entries.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { shelf, path, bytes, usedAt } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
    const age = Date.now() - usedAt;
    const kind = path.endsWith('.partial') ? 'partial' : 'other';
    const abandoned = shelf === 'work' && age > abandonedMs[kind];
    const spared = age < keepMs || (shelf === 'work' && kind === 'other');
    if (!abandoned && (total <= maxBytes || spared)) continue;
    const now = await stat(path).catch(() => undefined);
    if (now && now.mtimeMs !== usedAt) continue;
    await discard(root, path);
    total -= bytes;
  }
  return total;
}

/** Moves the entry away first, so that nobody finds half of it. */
export async function discard(root: string, path: string): Promise<void> {
  const away = join(root, 'work', randomUUID());
  await rename(path, away).catch(() => {});
  await rm(away, { recursive: true, force: true });
}

async function entriesOn(root: string, shelf: Shelf): Promise<Entry[]> {
  const entries = await mapConcurrently(await readdir(join(root, shelf)), 16, async (name) => {
    const path = join(root, shelf, name);
    try {
      const { size, mtimeMs } = await stat(path);
      const bytes = shelf === 'trees' ? await treeBytes(path) : size;
      return [{ shelf, path, bytes: Math.max(bytes, blockBytes), usedAt: mtimeMs }];
    } catch {
      // Another process has removed it.
      return [];
    }
  });
  return entries.flat();
}

async function treeBytes(path: string): Promise<number> {
  return numberAt(JSON.parse(await readFile(join(path, 'about.json'), 'utf8')), 'bytes') ?? 0;
}
