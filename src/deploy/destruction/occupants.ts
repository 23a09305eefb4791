// Deleting a Namespace or a CRD deletes all that it holds. These checks find what must not go that way.
import { counted, mapConcurrently, objectsAt, StrakeError, stringAt } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { builtin, type Discovery, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import type { Key } from '../../manifest/index.ts';
import { groupKindOf, identityOf, keyOf, type LiveObject, nameOf, splitApiVersion } from '../../manifest/index.ts';
import { throughServedType } from '../execute/read.ts';
import { isNamespace, isSecret, isServiceAccount, isStorage, kindDefinedBy } from '../kinds.ts';
import { isNamespaceDefault } from '../ownership/policy.ts';
import type { Entry } from '../record/record.ts';
import { appLabel, stampedBy } from '../stamp.ts';
import { furnishingsOf } from './furnishings.ts';

export interface Scope {
  client: KubeClient;
  signal: AbortSignal;
  record: { entries: ReadonlyMap<Key, Entry> };
  /** The UIDs of what the run deletes. */
  doomed: ReadonlySet<string>;
  /** The data that a plan expects to go with those. */
  lost?: ReadonlySet<Key>;
}

const namedOccupants = 3;

/** Why a Namespace or CRD has to stay, or undefined if nothing would go with it that should not. */
export async function findOccupant(run: Scope, container: LiveObject): Promise<string | undefined> {
  try {
    const list = isNamespace(identityOf(container)) ? listNamespace : listInstances;
    const discovery = await run.client.discover({ fresh: list === listNamespace, signal: run.signal });
    const objects = await list(run, discovery, container.metadata.name);
    const occupants = withoutDisposable(objects, run, discovery, list === listNamespace ? container : undefined).map(
      (object) => nameOf(identityOf(object)),
    );
    if (occupants.length === 0) return undefined;
    const more = occupants.length - namedOccupants;
    return `it still holds ${occupants.slice(0, namedOccupants).join(', ')}${more > 0 ? ` and ${counted(more, 'other object')}` : ''}`;
  } catch (error) {
    if (!(error instanceof StrakeError) || run.signal.aborted) throw error;
    return `not all that it holds can be listed: ${error.message}`;
  }
}

async function listNamespace(
  { client, signal }: Scope,
  discovery: Discovery,
  namespace: string,
): Promise<LiveObject[]> {
  // Discovery goes on naming an API for a moment after the run has deleted it.
  for (const down of discovery.unavailable) {
    const { group, version } = splitApiVersion(down);
    const isGone = await client
      .get(builtin.apiService, { name: `${version}.${group}` }, { metadataOnly: true, signal })
      .then((found) => !found, unlessForbidden);
    if (!isGone) throw new StrakeError(`${down} does not answer`, { code: 'unavailable' });
  }
  // What cannot be deleted is computed, like metrics, and events only tell of other objects.
  const isStored = (type: ResourceType) =>
    type.namespaced && type.verbs.includes('delete') && !/^Event(\.events\.k8s\.io)?$/.test(groupKindOf(type));
  const list = (type: ResourceType) => client.list(type, { namespace, metadataOnly: true, quiet: true, signal });
  // A kind can go with its CRD between the discovery and the list, most often by this very run.
  const lists = await mapConcurrently(discovery.types.filter(isStored), 16, (type) =>
    throughServedType(client, type, list, signal),
  );
  return lists.flatMap((objects) => objects ?? []);
}

/** Goes by the CRD itself, since discovery lags behind it and knows nothing of one that was never established. */
async function listInstances({ client, signal }: Scope, _: Discovery, name: string): Promise<LiveObject[]> {
  const crd = await client.get(builtin.customResourceDefinition, { name }, { signal });
  const conditions = objectsAt(crd, 'status', 'conditions');
  if (!crd || !conditions.some(({ type, status }) => type === 'Established' && status === 'True')) return [];
  const served = objectsAt(crd, 'spec', 'versions').filter((version) => version.served);
  // The stored version needs no conversion webhook, whose server may be gone.
  const version = stringAt(served.find(({ storage }) => storage) ?? served[0], 'name');
  if (!version) throw new StrakeError('it serves no version', { code: 'unavailable' });
  const plural = stringAt(crd, 'spec', 'names', 'plural') ?? '';
  const namespaced = stringAt(crd, 'spec', 'scope') !== 'Cluster';
  return client.list({ ...kindDefinedBy(crd), version, plural, namespaced, verbs: [] }, { metadataOnly: true, signal });
}

/** With `namespace`, the objects are all that it holds, so an owner that is not among them is gone. */
function withoutDisposable(
  objects: readonly LiveObject[],
  run: Scope,
  discovery: Discovery,
  namespace: LiveObject | undefined,
): LiveObject[] {
  // What an app has deployed is that app's, whatever its name.
  const furnishings = new Set(namespace && furnishingsOf(namespace, objects).filter((object) => !stampedBy(object)));
  const accounts = [...furnishings]
    .filter((object) => isServiceAccount(identityOf(object)))
    .map(({ metadata }) => metadata.name);
  const byUid = new Map(objects.map((object) => [object.metadata.uid, object]));
  const verdicts = new Map<LiveObject, boolean>();
  const isDisposable = (object: LiveObject): boolean => {
    const known = verdicts.get(object);
    if (known !== undefined) return known;
    // Owners that refer to each other keep each other alive.
    verdicts.set(object, false);
    const { uid, ownerReferences = [] } = object.metadata;
    const ownersGo =
      ownerReferences.length > 0 &&
      ownerReferences.every(({ uid: ownerUid, apiVersion, kind }) => {
        const owner = byUid.get(ownerUid);
        if (owner) return isDisposable(owner);
        return (
          run.doomed.has(ownerUid) ||
          (namespace !== undefined && discovery.find({ ...splitApiVersion(apiVersion), kind })?.namespaced === true)
        );
      });
    const verdict =
      run.doomed.has(uid) ||
      run.lost?.has(keyOf(identityOf(object))) ||
      ownersGo ||
      furnishings.has(object) ||
      isMadeByKubernetes(object, run, accounts);
    verdicts.set(object, verdict);
    return verdict;
  };
  return objects.filter((object) => !isDisposable(object));
}

/** What the control plane makes for a namespace or for another object, without naming an owner. `accounts` are the platform's. */
function isMadeByKubernetes(object: LiveObject, { record }: Scope, accounts: readonly string[]): boolean {
  const identity = identityOf(object);
  const { labels = {}, annotations = {}, deletionTimestamp } = object.metadata;
  const isInApp = (kind: string, name: string) => record.entries.has(keyOf({ ...identity, kind, name }));
  if (groupKindOf(identity) === 'Endpoints') {
    return (
      labels['endpoints.kubernetes.io/managed-by'] === 'endpoint-controller' ||
      (isInApp('Service', identity.name) && appLabel in labels)
    );
  }
  const account =
    annotations['kubernetes.io/service-account.name'] ??
    annotations['openshift.io/internal-registry-auth-token.service-account'];
  if (
    isSecret(identity) &&
    account &&
    ['token', 'dockercfg'].some((use) => identity.name.startsWith(`${account}-${use}-`))
  )
    return account === 'default' || accounts.includes(account) || isInApp('ServiceAccount', account);
  // A claim that is being deleted only waits for its pod.
  return isNamespaceDefault(object) || (isStorage(identity) && deletionTimestamp !== undefined);
}
