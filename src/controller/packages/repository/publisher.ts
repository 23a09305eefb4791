import { annotations, carvel, type PackageRepository } from '../../../api/index.ts';
import { readShelf } from '../../../catalog/index.ts';
import {
  type AppRef,
  type DeployEvent,
  deleteApp,
  deployApp,
  type Evaluators,
  findRecord,
} from '../../../deploy/index.ts';
import type { KubeClient } from '../../../kube/index.ts';
import { identityOf, keyOf, originNamed } from '../../../manifest/index.ts';
import type { Informer, Runtime } from '../../runtime/index.ts';
import { itemOf, type Offer } from './offer.ts';
import { providerOf, settle } from './settle.ts';

export interface Publishing {
  /** A Package can carry checks, like any other object. */
  evaluators: Evaluators;
  signal: AbortSignal;
  onEvent?(event: DeployEvent): void;
}

export const referenceTo = ({ metadata }: PackageRepository) => `${metadata.namespace}/${metadata.name}`;

/** What a namespace's own catalog holds, by `itemOf`. */
export async function readItems(client: KubeClient, namespace: string, signal: AbortSignal) {
  const { packages, metadata } = await readShelf(client, namespace, { signal });
  return new Map([...packages, ...metadata].map((object) => [itemOf(object), object]));
}

/**
 * Writes catalogs, with the controller's own rights. All repositories of a namespace share one app, so a package passes
 * from one to another without ever being gone. Its record lies in the controller's namespace, out of a tenant's reach.
 */
export class CatalogPublisher {
  readonly #runtime: Runtime;
  readonly #repositories: Informer<PackageRepository>;
  /** The last good ones, by the repository's UID. */
  readonly #offers = new Map<string, Offer>();
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#repositories = runtime.informer<PackageRepository>(carvel.packageRepository);
  }

  offerBy({ metadata }: PackageRepository): Offer | undefined {
    return this.#offers.get(metadata.uid);
  }

  forget({ metadata }: PackageRepository): void {
    this.#offers.delete(metadata.uid);
  }

  /** After a refusal nothing has been written, and the repository's last good offer stands. */
  publish(repository: PackageRepository, offer: Offer, options: Publishing): Promise<void> {
    return this.#inTurn(repository, async () => {
      await this.#write(repository, offer, options);
      this.#offers.set(repository.metadata.uid, offer);
    });
  }

  withdraw(repository: PackageRepository, options: Publishing): Promise<void> {
    return this.#inTurn(repository, async () => {
      const { client } = this.#runtime;
      const app = this.#appOf(repository);
      this.forget(repository);
      if (!(await findRecord(client, app, options.signal))) return;
      await this.#write(repository, new Map(), options);
      const record = await findRecord(client, app, options.signal);
      if (record?.entries.size === 0) await deleteApp(client, { app, policy: {}, signal: options.signal });
    });
  }

  async #write(repository: PackageRepository, offer: Offer, options: Publishing): Promise<void> {
    const { client } = this.#runtime;
    const { namespace = '', name, annotations: given } = repository.metadata;
    const self = referenceTo(repository);
    const live = await readItems(client, namespace, options.signal);
    const adopts = given?.[annotations.existing] === 'adopt';
    const settled = settle({ self, offer, others: this.#othersThan(repository), live, adopts });
    const origin = originNamed(`the repository ${self}`);
    const provided = [...live.values()].filter((object) => providerOf(object) === self);
    const only = [...settled.values(), ...provided].map((object) => keyOf({ ...identityOf(object), namespace }));
    await deployApp(client, {
      ...options,
      app: this.#appOf(repository),
      input: {
        manifests: [...settled.values()].map((resource) => ({ resource, origin })),
        placement: { defaultNamespace: namespace, allowed: { namespaces: [namespace], cluster: false } },
        description: `sync of ${self}`,
        by: `${repository.kind} ${self}`,
      },
      policy: {
        filter: { only },
        // `settle` has passed only what may be taken, such as Packages restored without their record, or made by kapp.
        ownership: { existing: 'adopt', adoptFrom: [{ namespace, name: `${name}.pkgr` }] },
        allowEmpty: true,
        wait: false,
        keepsManifests: false,
      },
    });
  }

  #othersThan({ metadata }: PackageRepository): Map<string, Offer | undefined> {
    const others = this.#repositories.list(metadata.namespace).filter((other) => other.metadata.name !== metadata.name);
    const staying = others.filter((other) => !other.metadata.deletionTimestamp);
    return new Map(staying.map((other) => [referenceTo(other), this.offerBy(other)]));
  }

  #appOf({ metadata }: PackageRepository): AppRef {
    return { kind: 'repository', namespace: this.#runtime.namespace, name: metadata.namespace ?? '' };
  }

  /** The repositories of a namespace are served by one replica, where they take turns. */
  async #inTurn({ metadata: { namespace = '' } }: PackageRepository, work: () => Promise<void>): Promise<void> {
    const turn = Promise.resolve(this.#turns.get(namespace)).then(work);
    const ended = turn.catch(() => {});
    this.#turns.set(namespace, ended);
    await ended;
    if (this.#turns.get(namespace) === ended) this.#turns.delete(namespace);
    return turn;
  }
}
