// The move. Each step can be repeated, and all that a later one destroys is in the journal before it.

import { type App, annotations, kappNamesOf } from '../../api/index.ts';
import { counted, mapConcurrently } from '../../base/index.ts';
import { type DeployEvent, deployApp, findKappApp, findKappMembers, kappNotesOf } from '../../deploy/index.ts';
import { builtin } from '../../kube/index.ts';
import { identityOf, nameOf, originNamed, type Resource } from '../../manifest/index.ts';
import { fitToServer } from '../install/older-servers.ts';
import { controllerApp, findReplicas } from '../install/presence.ts';
import { protect, protectedLabel } from '../install/protection.ts';
import { apiResources, systemNamespace } from '../install/resources.ts';
import { amend, migrationManager, stopDeployment, type Work, waitFor } from '../install/work.ts';
import { awaitTakeover } from './await-takeover.ts';
import { catalogTypes, copyCatalog, readPeerCatalog, removeRepositoryRecords } from './catalog.ts';
import { copyConfiguration } from './configuration.ts';
import { type Assessment, findingOf } from './findings.ts';
import { type Journal, type Notes, writeJournal, writeNotes } from './journal.ts';
import { findCatalogApi, typeOfTaken } from './peers.ts';
import { type Stage, withStage } from './stage.ts';

/** By which kapp, Helm, kubectl, Argo CD and Flux know what is theirs. */
const toolMarks =
  /^(kapp\.k14s\.io|meta\.helm\.sh|helm\.sh|kubectl\.kubernetes\.io|argocd\.argoproj\.io|\w+\.toolkit\.fluxcd\.io)\/|^app\.kubernetes\.io\/(managed-by|instance)$/;

/**
 * `resources` are what installs the controller. Gives the installs that then failed; undefined where no controller
 * runs yet.
 */
export async function moveToStrake(
  work: Work,
  planned: Journal,
  resources: readonly Resource[],
): Promise<Assessment[] | undefined> {
  const { client, signal, onStep } = work;
  let journal = planned;
  const record = (progress: Partial<Journal>) => {
    journal = { ...journal, ...progress };
    return writeJournal(work, journal);
  };
  const { peers } = journal;
  const kappController = peers.find(({ name }) => name === 'kapp-controller');

  onStep('noting the way back');
  await client.apply(
    builtin.namespace,
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: systemNamespace } },
    { fieldManager: migrationManager, signal },
  );
  await record({ stage: 'moving' });
  for (const peer of peers) {
    onStep(`stopping ${peer.name}`);
    for (const { type, name } of peer.owners)
      await amend(work, type, { name }, { metadata: { annotations: { [annotations.paused]: 'true' } } });
    for (const deployment of peer.deployments) await stopDeployment(work, deployment);
  }
  // While it is registered and down, discovery fails and no namespace can be deleted.
  const api = await findCatalogApi(client, signal);
  if (api?.servedBy === 'kapp-controller') {
    const { name, uid } = api.object.metadata;
    await client.delete(builtin.apiService, { name }, { preconditions: { uid }, signal });
  }
  if (journal.noteParts === undefined) {
    const notes = await withStage(work, peers, [], (stage) => takeNotes(work, stage));
    await record({ noteParts: await writeNotes(work, notes) });
  }

  onStep('taking over the CRDs');
  await protect(work);
  for (const taken of peers.flatMap((peer) => peer.taken)) await disown(work, taken);
  await install(work, apiResources());
  if (kappController && !journal.holdsCatalog) {
    const catalog = await readPeerCatalog(work);
    onStep(`copying the catalog: ${counted(catalog.length, 'object')}`);
    await untilCatalogIsServed(work);
    await copyCatalog(work, catalog);
    await removeRepositoryRecords(work);
    await copyConfiguration(work, kappController);
    await record({ holdsCatalog: true });
  }
  if (resources.length > 0) {
    onStep("starting Strake's controller");
    await install(work, resources);
  }
  await record({ stage: 'moved' });
  return (await findReplicas(client, signal)).length > 0 ? awaitTakeover(work, peers) : undefined;
}

async function takeNotes({ signal, onStep }: Work, { installs: { apps, releases }, siteOf }: Stage): Promise<Notes> {
  const notesOf = async (app: App) => {
    const { client, namespace } = await siteOf(app);
    const kapp = await findKappApp(client, namespace, Object.values(kappNamesOf(app.metadata)), signal);
    const members = kapp ? await findKappMembers(client, await client.discover({ signal }), kapp, signal) : [];
    return Object.entries(kappNotesOf(members.map(({ live }) => live)));
  };
  const notes = await mapConcurrently(apps, 8, (app) =>
    notesOf(app).catch((error) => {
      // The old controller is stopped by now, so one App must not hold up the rest.
      onStep(`nothing could be noted of ${nameOf(identityOf(app))}: ${findingOf(error).message}`);
      return [];
    }),
  );
  return {
    kapp: Object.fromEntries(notes.flat()),
    patches: Object.fromEntries(releases.map(({ metadata, status }) => [metadata.uid, status?.patchesSha])),
  };
}

/** Afterwards neither the garbage collector nor the tool that installed it deletes it along with the old controller. */
async function disown(work: Work, taken: Resource): Promise<void> {
  const [type, name] = [typeOfTaken(taken), { name: taken.metadata.name ?? '' }];
  const live = await work.client.get(type, name, { metadataOnly: true, signal: work.signal });
  if (!live) return;
  const cleared = (marks: Record<string, string> = {}) =>
    Object.fromEntries(
      Object.keys(marks)
        .filter((key) => toolMarks.test(key))
        .map((key) => [key, null]),
    );
  const { labels, annotations } = live.metadata;
  await amend(work, type, name, {
    metadata: {
      ownerReferences: null,
      labels: { ...cleared(labels), [protectedLabel]: 'true' },
      annotations: cleared(annotations),
    },
  });
}

async function install({ client, signal, waitTimeoutMs, onStep }: Work, resources: readonly Resource[]): Promise<void> {
  const origin = originNamed("the controller's manifests");
  // As a file would give them: without undefined fields, and with nothing shared between objects.
  const fitting = await fitToServer(client, resources, signal);
  const manifests = fitting.map((resource) => ({ resource: JSON.parse(JSON.stringify(resource)), origin }));
  const onEvent = (event: DeployEvent) => {
    if (event.type === 'locked') onStep('waiting: an earlier run still holds the record');
    if (event.type === 'waiting' && !event.key.startsWith(builtin.customResourceDefinition.group))
      onStep(`waiting: ${event.cause}`);
  };
  await deployApp(client, {
    app: controllerApp,
    input: { manifests, description: 'migration' },
    policy: { ownership: { existing: 'adopt' }, prune: false, waitTimeoutMs },
    onEvent,
    signal,
  });
}

/** The server takes a moment to stop sending the group to kapp-controller. */
function untilCatalogIsServed(work: Work): Promise<void> {
  const { client, signal } = work;
  return waitFor(work, async () => {
    const discovery = await client.discover({ fresh: true, signal });
    const api = await findCatalogApi(client, signal);
    const isServed = api?.servedBy === 'CRDs' && catalogTypes.every((type) => discovery.find(type));
    return isServed ? undefined : 'the server does not serve Packages from their CRDs yet';
  });
}
