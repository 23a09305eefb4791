import { builtin } from '../../kube/index.ts';
import type { InstallationStatus } from '../installation/index.ts';
import type { ObjectContext } from '../pipeline/index.ts';
import type { Runtime, Served } from '../runtime/index.ts';
import { DetailsPublisher } from './publisher.ts';
import { ownerLabel } from './secret.ts';

/** Gives objects their publishers, and has one put its Secret back when someone edits or deletes it. */
export class Connections {
  readonly #runtime: Runtime;
  /** By the UID of the object that they publish for. */
  readonly #publishers = new Map<string, DetailsPublisher>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    runtime.informer(builtin.secret, { metadataOnly: true, labels: { [ownerLabel]: true } }).onChange((_, before) => {
      this.#publishers.get(before?.metadata.labels?.[ownerLabel] ?? '')?.refresh();
    });
  }

  open(context: ObjectContext<Served, InstallationStatus>): DetailsPublisher {
    const { uid } = context.object.metadata;
    const publisher = new DetailsPublisher(this.#runtime, context);
    this.#publishers.set(uid, publisher);
    context.signal.addEventListener('abort', () => {
      publisher.stop();
      this.#publishers.delete(uid);
    });
    return publisher;
  }
}
