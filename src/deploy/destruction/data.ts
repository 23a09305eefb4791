// Reads what data would go with objects, for the gate to decide on.
import { appendTo, mapConcurrently, StrakeError } from '../../base/index.ts';
import { builtin, type KubeClient, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, type Resource, splitApiVersion } from '../../manifest/index.ts';
import { recordedConfig } from '../config/config.ts';
import { readAgain } from '../execute/read.ts';
import { holdsData, isCrd, isCustomResource, isInstall, isStatefulSet } from '../kinds.ts';
import { withDiscovery } from '../observe.ts';
import { planUnwanted } from '../plan/unwanted.ts';
import { asksToBeKept } from '../prepare/annotations.ts';
import { findRecord } from '../record/store.ts';
import type { AppRef } from '../stamp.ts';
import { knowsAll, survey } from '../survey.ts';
import { type Data, gate } from './gate.ts';
import { contentsOf } from './installs.ts';
import { claimsOf, claimsScaledAway, deletesClaims, goesWithApp, type SetClaim } from './stateful-sets.ts';

export interface Doomed {
  type: ResourceType;
  live: LiveObject;
}

export interface Losses {
  /** By the key of the object that takes it along. */
  data: Map<Key, Data[]>;
  /** The claims of StatefulSets that outlive them. */
  survivors: Key[];
}

/** Set where the whole app is deleted, which takes more of a StatefulSet's claims than a prune does. */
export interface Uninstall {
  withClaims?: boolean;
}

type OwnerReference = NonNullable<LiveObject['metadata']['ownerReferences']>[number];

const parallelReads = 16;

/** Remembers what it has read, so it is for one plan. */
export class DataFinder {
  readonly #client: KubeClient;
  readonly #signal: AbortSignal;
  readonly #claims = new Map<string, Promise<LiveObject[] | undefined>>();
  readonly #owners = new Map<string, Promise<LiveObject | undefined>>();

  constructor(client: KubeClient, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  /** What is lost if all of these objects are deleted. `within` are the UIDs of the installs that hold them. */
  async ofDeleting(objects: readonly Doomed[], uninstall?: Uninstall, within: readonly string[] = []): Promise<Losses> {
    const doomed = objects.filter(({ live }) => !live.metadata.deletionTimestamp);
    const data = new Map<Key, Data[]>();
    const note = (holder: LiveObject, one: Data) => {
      const key = keyOf(identityOf(holder));
      if (!data.get(key)?.some((known) => known.key === one.key)) appendTo(data, key, one);
    };
    const emptied = new Set(doomed.map(({ type }) => `${type.plural}.${type.group}`));
    for (const { type, live } of doomed) {
      if (holdsData(type)) note(live, dataIn(live));
      // Other people's instances need no asking: they keep their CRD standing.
      if (isCrd(type) && emptied.has(live.metadata.name)) note(live, { ...dataIn(live), note: 'which has instances' });
    }

    const setClaims: Key[] = [];
    const withBodies = doomed.filter(({ type }) => isStatefulSet(type) || isInstall(type));
    await mapConcurrently(withBodies, parallelReads, async ({ type, live }) => {
      const body = await readAgain(this.#client, type, keyOf(identityOf(live)), this.#signal);
      if (!body) return;
      if (isInstall(type)) {
        for (const one of await this.#inInstall(body, within)) note(live, one);
        return;
      }
      for (const claim of claimsOf(body, await this.#claimsIn(live.metadata.namespace))) {
        const isAskedFor = uninstall && goesWithApp(body, claim, uninstall.withClaims);
        if (isAskedFor || deletesClaims(body, 'whenDeleted')) note(live, dataOfClaim(claim));
        setClaims.push(claim.key);
      }
    });
    for (const { claim, owners } of await this.#ownedClaims(doomed))
      for (const owner of owners) note(owner, dataIn(claim));

    const lost = new Set([...data.values()].flat().map(({ key }) => key));
    return { data, survivors: setClaims.filter((key) => !lost.has(key)) };
  }

  /** What is lost if a StatefulSet is changed from `before` to `after`. */
  async ofScaling(before: LiveObject, after: Resource): Promise<Data[]> {
    const claims = claimsOf(before, await this.#claimsIn(before.metadata.namespace));
    return claimsScaledAway(before, after, claims).map(dataOfClaim);
  }

  /** The claims that the garbage collector would take, each with the doomed objects that it descends from. */
  async #ownedClaims(doomed: readonly Doomed[]): Promise<{ claim: LiveObject; owners: LiveObject[] }[]> {
    const byUid = new Map(doomed.map(({ live }) => [live.metadata.uid, live]));
    const namespaces = new Set(doomed.flatMap(({ live }) => live.metadata.namespace ?? []));
    const ownsAnywhere = doomed.some(({ type }) => !type.namespaced && isCustomResource(type));
    const everywhere = ownsAnywhere ? await this.#claimsIn(undefined) : undefined;
    const lists = everywhere ? [everywhere] : await mapConcurrently([...namespaces], 4, (one) => this.#claimsIn(one));

    /** Empty unless every owner goes: an object lives as long as any of its owners. */
    const doomedAbove = async (object: LiveObject, below: readonly string[]): Promise<LiveObject[]> => {
      const found: LiveObject[] = [];
      for (const reference of object.metadata.ownerReferences ?? []) {
        if (below.includes(reference.uid)) return [];
        const direct = byUid.get(reference.uid);
        const owner = direct ?? (await this.#owner(reference, object.metadata.namespace));
        if (!owner) continue;
        const above = direct ? [direct] : await doomedAbove(owner, [...below, reference.uid]);
        if (above.length === 0) return [];
        found.push(...above);
      }
      return found;
    };
    const claims = lists
      .flatMap((list) => list ?? [])
      .filter((one) => !one.metadata.deletionTimestamp && !isScratch(one));
    // A tenant's custom resource often owns its Namespace, which takes all of its claims along.
    const allNamespaces = ownsAnywhere && claims.length > 0 ? await this.#namespaces() : [];
    return mapConcurrently(claims, parallelReads, async (claim) => {
      const home = allNamespaces.find(({ metadata }) => metadata.name === claim.metadata.namespace);
      return { claim, owners: [...(await doomedAbove(claim, [])), ...(home ? await doomedAbove(home, []) : [])] };
    });
  }

  async #inInstall(install: LiveObject, within: readonly string[]): Promise<Data[]> {
    const contents = contentsOf(install);
    if (!contents || within.includes(install.metadata.uid)) return [];
    const known = contents.app && (await this.#inApp(contents.app, [...within, install.metadata.uid]));
    const unseen = { key: keyOf(identityOf(install)), note: 'whose contents cannot be read from here' };
    return known ?? (contents.mayHoldData ? [unseen] : []);
  }

  /** What deleting an app would lose. Undefined if its record or its objects cannot be read. */
  async #inApp(app: AppRef, within: readonly string[]): Promise<Data[] | undefined> {
    const [client, signal] = [this.#client, this.#signal];
    const record = await findRecord(client, app, signal).catch((error) => {
      if (!(error instanceof StrakeError) || !['forbidden', 'invalid', 'unsupported'].includes(error.code)) throw error;
    });
    if (!record) return undefined;
    const found = await withDiscovery(
      client,
      (discovery) => knowsAll(discovery, record),
      (discovery) => survey(client, { record, discovery, signal }),
      signal,
    );
    if (found.observed.forbidden.size > 0) return undefined;
    const state = { ...found, owner: record.head, config: await recordedConfig([]) };
    const removals = planUnwanted(state, [], () => false).flatMap((step) => (step.action === 'delete' ? step : []));
    const { data } = await this.ofDeleting(removals, {}, within);
    return removals.flatMap(({ entry: { key, tenure }, live }) => {
      const lost = data.get(key) ?? [];
      return gate({ act: 'remove', live, tenure, data: lost }, { allowDataLoss: true }).outcome === 'destroy'
        ? lost
        : [];
    });
  }

  /** Undefined if they may not be listed. */
  #claimsIn(namespace: string | undefined): Promise<LiveObject[] | undefined> {
    const options = { namespace, metadataOnly: true, signal: this.#signal };
    const listing =
      this.#claims.get(namespace ?? '') ??
      this.#client.list(builtin.persistentVolumeClaim, options).catch(unlessForbidden);
    this.#claims.set(namespace ?? '', listing);
    return listing;
  }

  async #namespaces(): Promise<LiveObject[]> {
    const options = { metadataOnly: true, signal: this.#signal };
    return (await this.#client.list(builtin.namespace, options).catch(unlessForbidden)) ?? [];
  }

  #owner({ apiVersion, kind, name, uid }: OwnerReference, namespace?: string): Promise<LiveObject | undefined> {
    const [client, signal] = [this.#client, this.#signal];
    const read = async () => {
      const groupKind = { group: splitApiVersion(apiVersion).group, kind };
      const type =
        (await client.discover({ signal })).find(groupKind) ??
        (await client.discover({ fresh: true, signal })).find(groupKind);
      const place = { name, namespace: type?.namespaced ? namespace : undefined };
      const owner = type && (await client.get(type, place, { metadataOnly: true, signal }).catch(unlessForbidden));
      return owner?.metadata.uid === uid ? owner : undefined;
    };
    const reading = this.#owners.get(uid) ?? read();
    this.#owners.set(uid, reading);
    return reading;
  }
}

function dataIn(live: LiveObject): Data {
  return { key: keyOf(identityOf(live)), kept: asksToBeKept(live) };
}

function dataOfClaim({ key, live }: SetClaim): Data {
  return live ? dataIn(live) : { key };
}

/** The claim of a pod's ephemeral volume, which is meant to end with the pod. */
function isScratch({ metadata: { name, ownerReferences = [] } }: LiveObject): boolean {
  return ownerReferences.some((owner) => owner.controller && owner.kind === 'Pod' && name.startsWith(`${owner.name}-`));
}
