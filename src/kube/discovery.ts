import { createHash } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { groupBy, makeFolder, numberAt, SharedWork, valueAt } from '../base/index.ts';
import { groupKindOf } from '../manifest/index.ts';
import type { CallOptions, Discovery } from './api.ts';
import type { Endpoint } from './dial.ts';
import { type Catalog, readCatalog } from './discovery-documents.ts';
import type { Requester } from './requester.ts';

interface Snapshot {
  takenAt: number;
  core: Catalog;
  groups: Catalog;
}

const trustedForMs = 10 * 60_000;

/** The authority is part of the name, since local clusters come and go at one address. */
export function discoveryFile(cacheDir: string, { url, authority = '' }: Endpoint): string {
  const digest = createHash('sha256').update(`${url.href}\n${authority}`).digest('hex');
  return join(cacheDir, 'discovery', 'v2', `${digest.slice(0, 32)}.json`);
}

/** Knows what a server serves: from memory, from a file, or by asking. */
export class Discoverer {
  readonly #requester: Requester;
  readonly #file: string | undefined;
  #latest: { snapshot: Snapshot; view: Discovery } | undefined;
  #asking: SharedWork<Discovery> | undefined;
  /** Whether the requests of `#asking` have left, so that their answer may predate a caller's last write. */
  #asked = false;

  constructor(requester: Requester, file: string | undefined) {
    this.#requester = requester;
    this.#file = file;
  }

  async discover({ fresh, signal }: CallOptions & { fresh?: boolean } = {}): Promise<Discovery> {
    signal?.throwIfAborted();
    this.#latest ??= this.#load();
    if (!fresh && this.#latest && Math.abs(Date.now() - this.#latest.snapshot.takenAt) < trustedForMs) {
      return this.#latest.view;
    }
    if (!this.#asking?.joinable || (fresh && this.#asked)) {
      const before = this.#asking?.joinable ? this.#asking : undefined;
      this.#asked = false;
      this.#asking = new SharedWork(async (signal) => {
        await before?.join(signal).catch(() => {});
        this.#asked = true;
        return this.#ask(signal);
      });
    }
    return this.#asking.join(signal);
  }

  async #ask(signal: AbortSignal): Promise<Discovery> {
    const earlier = this.#latest?.snapshot;
    const [core, groups] = await Promise.all([
      readCatalog(this.#requester, '/api', earlier?.core, signal),
      readCatalog(this.#requester, '/apis', earlier?.groups, signal),
    ]);
    const snapshot = { takenAt: Date.now(), core, groups };
    this.#latest = { snapshot, view: viewOf(snapshot) };
    this.#save(snapshot);
    return { ...this.#latest.view, fresh: true };
  }

  #load(): { snapshot: Snapshot; view: Discovery } | undefined {
    if (!this.#file) return undefined;
    try {
      const snapshot: Snapshot = JSON.parse(readFileSync(this.#file, 'utf8'));
      const whole = numberAt(snapshot, 'takenAt') && valueAt(snapshot, 'core', 'types', 0, 'plural');
      return whole ? { snapshot, view: viewOf(snapshot) } : undefined;
    } catch {
      // A missing or damaged cache only costs a request.
      return undefined;
    }
  }

  #save(snapshot: Snapshot): void {
    if (!this.#file) return;
    const draft = `${this.#file}.${process.pid}`;
    try {
      makeFolder(dirname(draft));
      writeFileSync(draft, JSON.stringify(snapshot));
      renameSync(draft, this.#file);
    } catch {
      // A read-only home folder is no reason to fail.
    }
  }
}

function viewOf({ core, groups }: Snapshot): Discovery {
  const versionsByKind = groupBy([...core.types, ...groups.types], groupKindOf);
  return {
    find: (groupKind, version) =>
      versionsByKind.get(groupKindOf(groupKind))?.find((type) => version === undefined || type.version === version),
    types: [...versionsByKind.values()].flatMap((versions) => versions.slice(0, 1)),
    unavailable: [...core.unavailable, ...groups.unavailable],
    fresh: false,
  };
}
