import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { messageOf, timestamp } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import type { Served } from './informer.ts';
import type { Log } from './log.ts';
import { controllerName } from './status-writer.ts';

const longestMessage = 1000;
/** An Event that repeats is counted, and its count written at most this often. */
const repeatEveryMs = 5 * 60_000;
const remembered = { objects: 4096, seriesOfEach: 16 };

interface Series {
  count: number;
  first: string;
  writtenAt: number;
}

/** Writes Kubernetes Events. Nothing fails for want of one. */
export class Events {
  readonly #client: KubeClient;
  readonly #log: Log;
  /** By the object's UID. Each has its series by their ids, the one that was emitted last at the end. */
  readonly #recent = new LRUCache<string, Map<string, Series>>({ max: remembered.objects });

  constructor(client: KubeClient, log: Log) {
    this.#client = client;
    this.#log = log;
  }

  /** The message must hold no secret. The promise never rejects, and need not be awaited. */
  async emit(object: Served, type: 'Normal' | 'Warning', reason: string, message: string): Promise<void> {
    const { apiVersion, kind } = object;
    const { namespace, name, uid } = object.metadata;
    const id = createHash('sha256').update(`${uid} ${reason} ${message}`).digest().toString('hex', 0, 8);
    const now = timestamp(this.#client.serverTime());
    const series = this.#seriesOf(uid, id, now);
    series.count++;
    if (Date.now() - series.writtenAt < repeatEveryMs) return;
    series.writtenAt = Date.now();
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      // Events about a cluster-scoped object are kept in `default`.
      metadata: { namespace: namespace ?? 'default', name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${id}` },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      type,
      reason,
      message: message.length > longestMessage ? `${message.slice(0, longestMessage - 1)}…` : message,
      count: series.count,
      firstTimestamp: series.first,
      lastTimestamp: now,
      source: { component: controllerName },
    };
    await this.#client
      .apply(builtin.event, event, { fieldManager: controllerName, metadataOnly: true })
      .catch((error) => this.#log.debug({ reason, cause: messageOf(error) }, 'cannot write an Event'));
  }

  /** For an object that is gone, or another replica's. */
  forget({ metadata: { uid } }: Served): void {
    this.#recent.delete(uid);
  }

  #seriesOf(uid: string, id: string, now: string): Series {
    const known = this.#recent.get(uid) ?? new Map<string, Series>();
    const series = known.get(id) ?? { count: 0, first: now, writtenAt: 0 };
    known.delete(id);
    this.#recent.set(uid, known.set(id, series));
    const [oldest = id] = known.keys();
    if (known.size > remembered.seriesOfEach) known.delete(oldest);
    return series;
  }
}
