import { mapConcurrently, StrakeError, stringAt } from '../../base/index.ts';
import { alreadyExists, builtin, hasStatus, type KubeClient, type ResourceType } from '../../kube/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import { shortDigest } from '../digest.ts';
import { describeApp, fieldManager, type Owner } from '../stamp.ts';
import {
  formatVersion,
  headName,
  packInventory,
  parseHead,
  recordLabel,
  recordOfLabel,
  splitIntoParts,
  stackLabel,
  stackLabelValue,
} from './format.ts';
import { newLease } from './lease.ts';
import type { AppRecord, Head } from './record.ts';
import type { StoredRecord } from './store.ts';

/** Every renewal of the lease sends the head again, so only a small inventory lies in it. */
const inlineBytes = 128 * 1024;

const mostTries = 12;

/** The record was swapped by another run, or removed. */
export class Overtaken extends StrakeError {
  readonly removed: boolean;

  constructor({ app }: Owner, removed: boolean) {
    super(removed ? `${describeApp(app)} was deleted during this run` : `a newer run took over ${describeApp(app)}`, {
      code: 'conflict',
      waysOn: removed ? [] : ['that run finishes or undoes what this one began; strake history shows both'],
    });
    this.removed = removed;
  }
}

export interface HeadStoreOptions {
  stored: StoredRecord | undefined;
  labels?: Record<string, string>;
  /** For the first write. Later ones never wait for a webhook, which may be one that the run has just made. */
  retryWebhooks?: boolean;
}

/** Writes one run's versions of a record: immutable parts first, then one compare-and-swap of the head. */
export class HeadStore {
  readonly #client: KubeClient;
  readonly #labels: Record<string, string>;
  #retryWebhooks: boolean | undefined;
  #object: LiveObject | undefined;
  #inventory: { inline?: string; parts: string[] };
  /** Whether there may be parts, named by the head or not. */
  #mayHaveParts: boolean;

  constructor(client: KubeClient, { stored, labels = {}, retryWebhooks }: HeadStoreOptions) {
    this.#retryWebhooks = retryWebhooks;
    this.#client = client;
    this.#labels = labels;
    this.#object = stored?.object;
    const inventory = stringAt(stored?.object, 'binaryData', 'inventory');
    this.#inventory = { inline: stored ? inventory : emptyInventory(), parts: stored?.parts ?? [] };
    // A lease that is still there was that of a run that died, perhaps between making parts and naming them.
    this.#mayHaveParts = this.#inventory.parts.length > 0 || stored?.head.lease !== undefined;
  }

  /** Stores the head with the inventory that it had. */
  async saveHead(head: Head, signal: AbortSignal): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        const options = { fieldManager, metadataOnly: true, retryWebhooks: this.#retryWebhooks, signal };
        const write = this.#object ? 'replace' : 'create';
        this.#object = await this.#client[write](builtin.configMap, this.#headObject(head), options);
        this.#retryWebhooks = false;
        return;
      } catch (error) {
        const moved = hasStatus(error, 409) || (this.#object && hasStatus(error, 404));
        if (!moved || tries >= mostTries) throw error;
        // Our own token there means that a reply was lost, or that someone merely labelled the record.
        await this.confirm(head, signal);
      }
    }
  }

  async save(record: AppRecord, signal: AbortSignal): Promise<void> {
    const { head } = record;
    const bytes = packInventory(record, head.app);
    const inline = bytes.length <= inlineBytes ? bytes.toString('base64') : undefined;
    this.#mayHaveParts ||= !inline;
    if (inline) this.#inventory = { inline, parts: [] };
    if (!this.#mayHaveParts) return this.saveHead(head, signal);

    // Only the lease's holder may add or sweep parts, so a run that lets go of it does that last.
    const leased = { ...head, lease: head.lease ?? newLease(this.#client.serverTime()) };
    if (!inline) {
      await this.saveHead(leased, signal);
      this.#inventory = { parts: await this.#createParts(head, bytes, signal) };
    }
    await this.saveHead(leased, signal);
    await this.sweep(builtin.configMap, head, this.#inventory.parts, signal);
    this.#mayHaveParts = !inline;
    if (!head.lease) await this.saveHead(head, signal);
  }

  /** Creates nothing, so an inventory that needs parts stays as it was. */
  saveInPlace(record: AppRecord, signal: AbortSignal): Promise<void> {
    return packInventory(record, record.head.app).length <= inlineBytes
      ? this.save(record, signal)
      : this.saveHead(record.head, signal);
  }

  /** Throws unless the stored head is still this run's. */
  async confirm(head: Head, signal: AbortSignal): Promise<void> {
    const name = { namespace: head.app.namespace, name: headName(head.app) };
    const current = await this.#client.get(builtin.configMap, name, { signal });
    if (!current || parseHead(current).run !== head.run) throw new Overtaken(head, !current);
    this.#object = current;
  }

  /** Removes the head, last of all. It creates nothing, since a terminating namespace forbids that. */
  async remove(head: Head, signal: AbortSignal): Promise<void> {
    if (this.#inventory.parts.length > 0) await this.save({ head, entries: new Map(), config: [] }, signal);
    else await this.sweep(builtin.configMap, head, [], signal);
    for (let tries = 1; this.#object; tries++) {
      const { uid, resourceVersion } = this.#object.metadata;
      try {
        const preconditions = { uid, resourceVersion };
        await this.#client.delete(builtin.configMap, this.#object.metadata, { preconditions, signal });
        this.#object = undefined;
      } catch (error) {
        if (!hasStatus(error, 409) || tries >= mostTries) throw error;
        await this.confirm(head, signal);
      }
    }
  }

  /** Deletes the record's objects of one type, but for the head and those to keep. */
  async sweep(type: ResourceType, head: Head, keep: readonly string[], signal: AbortSignal): Promise<void> {
    const { id, app } = head;
    const labels = { [recordOfLabel]: id, [recordLabel]: type === builtin.secret ? 'history' : 'inventory' };
    const prefix = `strake-${labels[recordLabel]}.${id}.`;
    try {
      const found = await this.#client.list(type, { namespace: app.namespace, labels, metadataOnly: true, signal });
      const stale = found
        .map(({ metadata }) => metadata)
        .filter(({ name }) => name.startsWith(prefix) && !keep.includes(name));
      // The list may have been held up for longer than the lease, and show what a newer run has made.
      if (stale.length > 0 && type === builtin.configMap) await this.confirm(head, signal);
      await mapConcurrently(stale, 8, (name) =>
        this.#client.delete(type, name, { preconditions: { uid: name.uid }, signal }),
      );
    } catch (error) {
      // An identity without these rights could not have made such objects.
      if (!hasStatus(error, 403)) throw error;
    }
  }

  #headObject(head: Head): Resource {
    const { managedFields: _, ...metadata } = this.#object?.metadata ?? {};
    const { inline, parts } = this.#inventory;
    const labels = {
      ...this.#object?.metadata.labels,
      ...this.#labels,
      [recordLabel]: 'head',
      [recordOfLabel]: head.id,
      ...(head.stack && { [stackLabel]: stackLabelValue(head.stack.name) }),
    };
    return {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { ...metadata, namespace: head.app.namespace, name: headName(head.app), labels },
      data: { format: String(formatVersion), head: JSON.stringify(inline ? head : { ...head, parts }) },
      binaryData: { inventory: inline },
    };
  }

  #createParts({ id, app, run }: Head, bytes: Buffer, signal: AbortSignal): Promise<string[]> {
    const labels = { [recordLabel]: 'inventory', [recordOfLabel]: id };
    return mapConcurrently(splitIntoParts(bytes), 4, async (inventory) => {
      // Named by run and content: a part of this name that exists is this very part.
      const name = `strake-inventory.${id}.${shortDigest(run + inventory)}`;
      const metadata = { namespace: app.namespace, name, labels };
      const part = { apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, binaryData: { inventory } };
      await this.#client
        .create(builtin.configMap, part, { fieldManager, metadataOnly: true, signal })
        .catch((error) => {
          if (!alreadyExists(error)) throw error;
        });
      return name;
    });
  }
}

function emptyInventory(): string {
  return packInventory({ entries: new Map(), config: [] }).toString('base64');
}
