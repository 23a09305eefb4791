import { followLogs } from '../../deploy/index.ts';
import { type Install, readInventory } from '../../installs/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Send } from '../http/stream.ts';
import { Refresher } from './refresh.ts';
import type { LogEntry } from './wire.ts';

const logLimits = { earlierLines: 200, containers: 20, lineLength: 2000, linesWaiting: 2000 };

/** Follows the logs of an install's pods, or of one of them. What a slow reader cannot take is dropped, and counted. */
export async function followInstallLogs(
  install: Install,
  pod: string | undefined,
  send: Send<LogEntry[]>,
): Promise<void> {
  const inventory = await readInventory(install);
  const { caller, client } = install;
  const ended = new AbortController();
  const signal = AbortSignal.any([caller.signal, ended.signal]);
  const refresher = new Refresher(client, signal);
  let [waiting, dropped]: [LogEntry[], number] = [[], 0];
  const emit = (entry: LogEntry) => {
    waiting.push(entry.type === 'line' ? { ...entry, text: entry.text.slice(0, logLimits.lineLength) } : entry);
    if (waiting.length > 2 * logLimits.linesWaiting) dropped += waiting.splice(0, logLimits.linesWaiting).length;
    refresher.viewer.onChange();
  };
  const flush = () => {
    const notice: LogEntry[] = dropped > 0 ? [{ type: 'notice', text: `${dropped} lines came too fast to show` }] : [];
    const entries = [...notice, ...waiting];
    [waiting, dropped] = [[], 0];
    return send(entries);
  };
  const room = new Room(() =>
    emit({ type: 'notice', text: `only ${logLimits.containers} containers are followed at once; choose a pod` }),
  );
  try {
    await Promise.all([
      refresher.run(flush),
      followLogs(client, {
        ...{ record: inventory.record, isOwn: inventory.isOwn, lines: logLimits.earlierLines, signal, emit },
        wantsPod: ({ metadata }) => !pod || metadata.name === pod,
        wantsContainer: (name, of) => room.admits(name, of),
        onInterrupted: (cause) => emit({ type: 'notice', text: `trying again: ${cause}` }),
      }),
    ]);
  } finally {
    ended.abort();
  }
}

/** Bounds the containers that are followed. A pod that is ending gives up its places. */
class Room {
  readonly #containers = new Map<string, Set<string>>();
  #onFull: (() => void) | undefined;

  constructor(onFull: () => void) {
    this.#onFull = onFull;
  }

  admits(container: string, { metadata: { uid, deletionTimestamp } }: LiveObject): boolean {
    const own = this.#containers.get(uid) ?? new Set<string>();
    if (deletionTimestamp) return this.#containers.delete(uid);
    const taken = [...this.#containers.values()].reduce((sum, { size }) => sum + size, 0);
    if (own.has(container) || taken < logLimits.containers) {
      this.#containers.set(uid, own.add(container));
      return true;
    }
    this.#onFull?.();
    this.#onFull = undefined;
    return false;
  }
}
