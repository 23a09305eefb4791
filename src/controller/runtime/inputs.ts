import { createHash } from 'node:crypto';
import { annotations } from '../../api/index.ts';
import { canonicalJson } from '../../base/index.ts';
import { builtin, type KubeClient, type ObjectName, type ResourceType, type WatchEvent } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, nameOf, parseKey } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import { follow } from './follow.ts';
import type { Log } from './log.ts';

export interface InputReader {
  wake(cause: string): void;
}

interface Reading {
  object: LiveObject | undefined;
  /** Of the content, so that a new label wakes nobody. Undefined if the read failed. */
  digest: string | undefined;
}

interface Input {
  type: ResourceType;
  latest?: Reading;
  /** By `performance.now`: `latest` holds every change that was made before this time. */
  confirmedAt: number;
  /** What each reader was given. */
  seen: Map<InputReader, Promise<Reading>>;
}

/**
 * The Secrets, ConfigMaps and ServiceAccounts that objects read, and who read them. Only metadata is watched, and
 * only the content that someone depends on is held.
 */
export class Inputs {
  readonly synced: Promise<unknown>;
  readonly #client: KubeClient;
  readonly #signal: AbortSignal;
  readonly #inputs = new Map<Key, Input>();
  readonly #keysOf = new Map<InputReader, Set<Key>>();
  readonly #refreshing = new Map<Key, { again: boolean }>();

  constructor(client: KubeClient, log: Log, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
    const watch = (type: ResourceType) =>
      new Promise<void>((resolve) => {
        const onEvent = (event: WatchEvent) => {
          this.#take(type, event);
          if (event.type === 'listed') resolve();
        };
        void follow(client, type, { metadataOnly: true, trim: versionOf, signal, log, onEvent });
      });
    this.synced = Promise.all([builtin.secret, builtin.configMap, builtin.serviceAccount].map(watch));
  }

  /**
   * The answer holds every change that was made until `notBefore`, a time by `performance.now`. If it misses a later one,
   * the reader is woken when the watch catches up.
   */
  async read(
    reader: InputReader,
    type: ResourceType,
    { namespace = '', name }: ObjectName,
    { notBefore, signal }: { notBefore: number; signal: AbortSignal },
  ): Promise<LiveObject | undefined> {
    const key = keyOf({ ...type, namespace, name });
    const input = this.#inputs.get(key) ?? { type, latest: undefined, confirmedAt: 0, seen: new Map() };
    this.#inputs.set(key, input);
    this.#keysOf.set(reader, (this.#keysOf.get(reader) ?? new Set<Key>()).add(key));
    const askedAt = performance.now();
    const known = input.confirmedAt >= notBefore ? input.latest : undefined;
    const reading = known ? Promise.resolve(known) : this.#load(type, key, signal);
    input.seen.set(reader, reading.catch(unread));
    const result = await reading;
    input.latest ??= result;
    const isLatest = input.latest.object?.metadata.resourceVersion === result.object?.metadata.resourceVersion;
    if (!known && isLatest) input.confirmedAt = Math.max(input.confirmedAt, askedAt);
    return result.object;
  }

  forget(reader: InputReader): void {
    for (const key of this.#keysOf.get(reader) ?? []) {
      const seen = this.#inputs.get(key)?.seen;
      seen?.delete(reader);
      if (seen?.size === 0) this.#inputs.delete(key);
    }
    this.#keysOf.delete(reader);
  }

  async #load(type: ResourceType, key: Key, signal: AbortSignal): Promise<Reading> {
    const object = await this.#client.get(type, parseKey(key), { signal });
    delete object?.metadata.managedFields;
    // A token is bound to its account's UID. Of the others, only the content counts, and who may use it.
    const { [annotations.exportTo]: sharedWith, [annotations.loginFor]: servers } = object?.metadata.annotations ?? {};
    const content = object && [object.data, object.binaryData, sharedWith, servers];
    const matters = type.kind === 'ServiceAccount' ? object?.metadata.uid : content;
    return { object, digest: createHash('sha256').update(canonicalJson(matters)).digest('base64') };
  }

  #take(type: ResourceType, event: WatchEvent): void {
    if (event.type === 'interrupted') return;
    if (event.type !== 'listed') return void this.#refresh(keyOf(identityOf(event.object)));
    const versions = new Map(event.objects.map((one) => [keyOf(identityOf(one)), one.metadata.resourceVersion]));
    for (const [key, input] of this.#inputs) {
      const isCurrent = input.latest && input.latest.object?.metadata.resourceVersion === versions.get(key);
      if (input.type.kind === type.kind && !isCurrent) void this.#refresh(key);
    }
  }

  /** Reads of one object go in turn, so that the last to end is the newest. */
  async #refresh(key: Key): Promise<void> {
    const input = this.#inputs.get(key);
    const running = this.#refreshing.get(key);
    if (running) running.again = true;
    if (!input || running) return;
    const state = { again: true };
    this.#refreshing.set(key, state);
    while (state.again) {
      state.again = false;
      const now = await this.#load(input.type, key, this.#signal).catch(unread);
      const current = this.#inputs.get(key) ?? input;
      current.latest = now.digest ? now : undefined;
      for (const [reader, seen] of current.seen) {
        void seen.then(({ digest }) => {
          const hasChanged = current.seen.get(reader) === seen && (digest !== now.digest || !digest);
          if (hasChanged) reader.wake(`${nameOf(parseKey(key))} changed`);
        });
      }
    }
    this.#refreshing.delete(key);
  }
}

function versionOf({ apiVersion, kind, metadata: { namespace, name, uid, resourceVersion } }: LiveObject): LiveObject {
  return { apiVersion, kind, metadata: { namespace, name, uid, resourceVersion } };
}

function unread(): Reading {
  return { object: undefined, digest: undefined };
}

/** Tells the mask of an input that a run has read. */
export function noted(mask: Mask, input: LiveObject | undefined): LiveObject | undefined {
  mask.allowName(input?.metadata.name);
  if (input?.kind === 'Secret') mask.addSecret(input);
  return input;
}
