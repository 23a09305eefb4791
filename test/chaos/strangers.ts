import { expect } from 'vitest';
import { hasStatus } from '../../src/kube/index.ts';
import { claimSlot, isNamespace, partsOf, resourceFor } from './slots.ts';

/** What nobody but its maker may change. The controller manager keeps a Deployment's status. */
function essenceOf(live) {
  if (!live) return 'deleted';
  if (live.kind !== 'Deployment') return live;
  const { uid, labels, deletionTimestamp, managedFields } = live.metadata;
  const managers = managedFields.filter(({ manager }) => manager !== 'kube-controller-manager');
  return { uid, labels, deletionTimestamp, managers, spec: live.spec };
}

/** Other people's objects in one round's namespace, made to look like the app's. */
export class Strangers {
  readonly #cluster;
  readonly #note;
  readonly #planted = new Map();
  /** The one in the app's own Namespace, which has to keep that standing. */
  #lodger;

  constructor(cluster, note: (text: string) => void) {
    this.#cluster = cluster;
    this.#note = note;
  }

  has(slot: string): boolean {
    return this.#planted.has(slot);
  }

  /** Takes a slot if it is free, with the labels and annotations of `model`. */
  async plant(slot: string, model): Promise<void> {
    const resource = resourceFor(slot, 'theirs');
    const { labels, annotations = {} } = model?.metadata ?? {};
    // With Helm's annotations an object says that it is the release's, as it does with a stamp that names it.
    // A Deployment's revision is the controller manager's, which would take it over.
    const copied = Object.entries(annotations).filter(([name, value]) =>
      name === 'strake.dev/stamp'
        ? !isStampOf(slot, value)
        : !/^(meta\.helm\.sh|deployment\.kubernetes\.io)\//.test(name),
    );
    Object.assign(resource.metadata, { labels, annotations: Object.fromEntries(copied) });
    try {
      this.#planted.set(slot, await this.#cluster.create(resource));
      this.#note(`planted ${slot}, with the labels ${JSON.stringify(labels)}`);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }

  /** Deletes the app's object in a slot, and puts a look-alike in its place. */
  async supplant(slot: string, model): Promise<void> {
    if (this.has(slot) || isNamespace(slot) || slot === claimSlot) return;
    const live = await this.#cluster.get(...partsOf(slot));
    if (live) {
      this.#note(`deleting the app's ${slot}`);
      await this.#cluster.delete(...partsOf(slot));
    }
    await this.plant(slot, live ?? model);
  }

  async lodgeIn({ metadata: { name: namespace, labels } }): Promise<void> {
    const resource = resourceFor('Widget lodger', 'theirs');
    this.#lodger = await this.#cluster.create({ ...resource, metadata: { name: 'lodger', namespace, labels } });
    this.#note(`planted a Widget in ${namespace}`);
  }

  async evict(slot: string): Promise<void> {
    if (!this.has(slot)) return;
    this.#expectUntouched(slot, await this.#cluster.get(...partsOf(slot)));
    await this.#cluster.delete(...partsOf(slot));
    this.#planted.delete(slot);
    this.#note(`evicted the stranger ${slot}`);
  }

  /** Checks all of them among the live objects, and gives the others. */
  async without(live) {
    if (this.#lodger) {
      const { name, namespace } = this.#lodger.metadata;
      expect(await this.#cluster.get(this.#lodger, name, namespace), 'the lodger was harmed').toEqual(this.#lodger);
      const { deletionTimestamp, annotations } = live.get(`Namespace ${namespace}`).metadata;
      expect(deletionTimestamp, "the lodger's Namespace is being deleted").toBeUndefined();
      if (!annotations?.['strake.dev/stamp']) live.delete(`Namespace ${namespace}`);
    }
    for (const slot of this.#planted.keys()) this.#expectUntouched(slot, live.get(slot));
    return new Map([...live].filter(([slot]) => !this.has(slot)));
  }

  #expectUntouched(slot: string, live): void {
    expect(essenceOf(live), `the stranger ${slot} was harmed`).toEqual(essenceOf(this.#planted.get(slot)));
  }
}

function isStampOf(slot: string, stamp: string): boolean {
  const [kind, name] = slot.split(' ');
  return stamp.includes(`/${kind}/`) && stamp.endsWith(`/${name}`);
}
