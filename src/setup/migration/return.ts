// The way back, from any point of a move or after it. Each step can be repeated.

import { annotations } from '../../api/index.ts';
import { mapConcurrently, numberAt } from '../../base/index.ts';
import { builtin, hasStatus, type ResourceType } from '../../kube/index.ts';
import { identityOf, nameOf, type Resource } from '../../manifest/index.ts';
import { controllerApp, definitionNameOf, unlessMissing } from '../install/presence.ts';
import { unprotect } from '../install/protection.ts';
import { uninstallController } from '../install/uninstall.ts';
import { amend, migrationManager, stopDeployment, untilNoReplica, type Work, waitFor } from '../install/work.ts';
import { catalogTypes, discardCatalogRecords, returnCatalog } from './catalog.ts';
import { removeConfiguration } from './configuration.ts';
import { handBack } from './hand-back.ts';
import { allOf } from './installs.ts';
import { deleteJournal, type Journal, readNotes, writeJournal } from './journal.ts';
import { without } from './marks.ts';
import { findCatalogApi, type Peer, type PeerDeployment, removedAmong, typeOfTaken } from './peers.ts';
import { withStage } from './stage.ts';

export async function returnToPeers(work: Work, standing: Journal, { force = false } = {}): Promise<void> {
  const { onStep } = work;
  const journal: Journal = { ...standing, stage: 'returning' };
  const { peers } = journal;
  await writeJournal(work, journal);
  onStep("stopping Strake's controller");
  await stopDeployment(work, controllerApp);
  await untilNoReplica(work);

  onStep('handing the installs back');
  const notes = await readNotes(work, journal);
  await withStage(work, peers, [], (stage) =>
    mapConcurrently(allOf(stage.installs), 8, (object) => handBack(work, object, { stage, notes }, force)),
  );
  if (journal.holdsCatalog) {
    await returnCatalog(work);
    journal.holdsCatalog = false;
    await writeJournal(work, journal);
  }

  onStep('putting the CRDs back');
  await unprotect(work);
  for (const peer of peers) {
    if (peer.name === 'kapp-controller') await removeCatalog(work);
    for (const taken of peer.taken) await restore(work, typeOfTaken(taken), await withLivingOwners(work, taken, peer));
  }
  await removeConfiguration(work);
  await uninstallController(work, { policy: { waitTimeoutMs: work.waitTimeoutMs } });
  for (const peer of peers) {
    onStep(`starting ${peer.name}`);
    await start(work, peer);
  }
  // Before the wait: if the old controller does not come up, the way forward must be open again.
  await deleteJournal(work, journal);
  for (const deployment of peers.flatMap(({ deployments }) => deployments)) await untilAvailable(work, deployment);
}

async function removeCatalog(work: Work): Promise<void> {
  const { client, signal } = work;
  const crds = catalogTypes.map((type) => ({ name: definitionNameOf(type) }));
  await discardCatalogRecords(work);
  for (const crd of crds) await client.delete(builtin.customResourceDefinition, crd, { signal });
  await waitFor(work, async () => {
    const left = await mapConcurrently(crds, 2, (crd) =>
      client.get(builtin.customResourceDefinition, crd, { metadataOnly: true, signal }),
    );
    return left.some(Boolean) || (await findCatalogApi(client, signal))?.servedBy === 'CRDs'
      ? 'the CRDs of the catalog are not gone yet'
      : undefined;
  });
}

/** With an owner that is gone, the garbage collector would delete the CRD. */
async function withLivingOwners({ client, signal }: Work, taken: Resource, { owners }: Peer): Promise<Resource> {
  const living = await mapConcurrently(taken.metadata.ownerReferences ?? [], 4, async (reference) => {
    const type = owners.find(({ type, name }) => type.kind === reference.kind && name === reference.name)?.type;
    const owner = type && (await client.get(type, reference, { metadataOnly: true, signal }).catch(unlessMissing));
    return owner?.metadata.uid === reference.uid && !owner.metadata.deletionTimestamp ? [reference] : [];
  });
  return { ...taken, metadata: { ...taken.metadata, ownerReferences: living.flat() } };
}

/** In place, so that a CRD keeps its objects. */
function restore(work: Work, type: ResourceType, object: Resource): Promise<void> {
  const { client, signal } = work;
  const options = { fieldManager: migrationManager, metadataOnly: true, signal };
  return waitFor(work, async () => {
    const live = await client.get(type, { name: object.metadata.name ?? '' }, { metadataOnly: true, signal });
    // A namespace is shared with others, whose marks since the move stay.
    const kept = type === builtin.namespace ? live?.metadata : undefined;
    const merged = (field: 'labels' | 'annotations') => ({
      ...without(kept?.[field], /^strake\.dev\//),
      ...object.metadata[field],
    });
    const metadata = {
      ...object.metadata,
      labels: merged('labels'),
      annotations: merged('annotations'),
      finalizers: live?.metadata.finalizers,
      resourceVersion: live?.metadata.resourceVersion,
    };
    try {
      await client[live ? 'replace' : 'create'](type, { ...object, metadata }, options);
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return `${nameOf(identityOf(object))} keeps changing`;
    }
  });
}

async function start(work: Work, { deployments, owners, apiService }: Peer): Promise<void> {
  const { client, signal } = work;
  const removed = await removedAmong(work, deployments);
  // With nothing behind it, it would break discovery. One that is there may have a newer certificate.
  const isWanted = apiService && (deployments.length === 0 || removed.length < deployments.length);
  if (isWanted && !(await findCatalogApi(client, signal))) await restore(work, builtin.apiService, apiService);
  for (const { replicas, ...name } of deployments) await amend(work, builtin.deployment, name, { spec: { replicas } });
  for (const { type, name, wasPaused } of owners.toReversed())
    if (!wasPaused) await amend(work, type, { name }, { metadata: { annotations: { [annotations.paused]: null } } });
}

function untilAvailable(work: Work, { namespace, name, replicas }: PeerDeployment): Promise<void> {
  const obstacle = async () => {
    const deployment = await work.client.get(builtin.deployment, { namespace, name }, { signal: work.signal });
    const isUp = !deployment || (numberAt(deployment, 'status', 'availableReplicas') ?? 0) >= replicas;
    return isUp ? undefined : `all is handed back, but the Deployment ${namespace}/${name} is not available`;
  };
  return waitFor(work, obstacle, `find out why: kubectl -n ${namespace} describe deployment ${name}`);
}
