import { backoffMs, mapConcurrently } from '../../base/index.ts';
import { type ListedRelease, type Listing, readListedRelease } from '../../installs/index.ts';
import type { Viewer } from './mirror.ts';

interface Reading {
  secret: Listing;
  release?: ListedRelease;
  isDue: boolean;
  failures: number;
}

/** What lies in the Secrets of a list's Helm releases. Each is read once, in the background. */
export class ListedReleases {
  readonly #viewer: Viewer;
  /** By the UID of the Secret. */
  #known = new Map<string, Reading>();
  #asked = new Map<string, Reading>();

  constructor(viewer: Viewer) {
    this.#viewer = viewer;
  }

  /** Undefined until it has been read. */
  get(secret: Listing): ListedRelease | undefined {
    const uid = secret.helmRevision?.uid ?? '';
    const reading = this.#known.get(uid) ?? { secret, isDue: true, failures: 0 };
    this.#asked.set(uid, reading);
    return reading.release;
  }

  /** Reads those that were asked for since the last call, and forgets all others. */
  readAsked(): void {
    const { onError, signal } = this.#viewer;
    [this.#known, this.#asked] = [this.#asked, new Map()];
    const due = [...this.#known.values()].filter(({ isDue }) => isDue);
    for (const reading of due) reading.isDue = false;
    mapConcurrently(due, 8, (reading) => this.#read(reading)).catch((error) => signal.aborted || onError(error));
  }

  async #read(reading: Reading): Promise<void> {
    const { onChange } = this.#viewer;
    reading.release = await readListedRelease(this.#viewer, reading.secret);
    if (reading.release) return onChange();
    // The read may have met an outage.
    const askAgain = () => {
      reading.isDue = true;
      onChange();
    };
    setTimeout(askAgain, backoffMs(reading.failures++, 1000, 60_000)).unref();
  }
}
