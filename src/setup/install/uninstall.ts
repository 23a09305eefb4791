import { carvel, helmKinds } from '../../api/index.ts';
import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { deleteApp, findRecord, type ProposedChanges, type RunOptions, type RunResult } from '../../deploy/index.ts';
import { builtin, hasStatus, type ResourceType } from '../../kube/index.ts';
import { keyOf, type LiveObject } from '../../manifest/index.ts';
import {
  controllerApp,
  definitionNameOf,
  holdsFinalizer,
  isControllerDefinition,
  isOwnFinalizer,
  listServed,
  servedTypes,
} from './presence.ts';
import { unprotect } from './protection.ts';
import { amend, stopDeployment, untilNoReplica, type Work } from './work.ts';

/** What stays of each of the controller's kinds that has objects. */
export interface Remains {
  kind: string;
  definition: string;
  objects: number;
}

type Stock = { type: ResourceType; objects: LiveObject[] };

/**
 * Removes the controller, and nothing that it has installed. Its finalizers go, since nobody would remove them. A CRD
 * that has objects stays in the app's record, so that the next install finds it its own.
 */
export async function uninstallController(
  work: Work,
  options: Omit<RunOptions, 'app' | 'signal' | 'approve'> & { approve?(proposal: ProposedChanges): Promise<boolean> },
): Promise<RunResult & { remains: Remains[] }> {
  const { client, signal } = work;
  const stock = await takeStock(work);
  const remains = stock.map(({ type, objects }) => ({
    kind: type.kind,
    definition: definitionNameOf(type),
    objects: objects.length,
  }));
  const approve = async (proposal: ProposedChanges) => {
    if (options.approve && !(await options.approve(proposal))) return false;
    await stopController(work);
    for (const kind of await takeStock(work)) await releaseFinalizers(work, kind);
    await unprotect(work);
    return true;
  };
  // Installed from printed manifests, it has no record, and whoever applied them removes them.
  if (!(await findRecord(client, controllerApp, signal)) && stock.some(({ objects }) => objects.some(holdsFinalizer))) {
    const approved = await approve({ changes: [], unchanged: 0, diff: async () => [] });
    return { outcome: approved ? 'absent' : 'declined', changes: [], remains };
  }
  const except = remains.map(({ definition: name }) =>
    keyOf({ ...builtin.customResourceDefinition, namespace: '', name }),
  );
  const policy = { ...options.policy, filter: except.length > 0 ? { except } : undefined };
  return { ...(await deleteApp(client, { ...options, app: controllerApp, policy, approve, signal })), remains };
}

/** Longer than the Lease of a replica that was killed. */
const leaseWaitMs = 12_000;

/** One that runs outside the cluster is no reason to keep the installation. */
async function stopController(work: Work): Promise<void> {
  await stopDeployment(work, controllerApp);
  await untilNoReplica({ ...work, waitTimeoutMs: Math.min(work.waitTimeoutMs, leaseWaitMs) }).catch((error) => {
    if (!(error instanceof StrakeError) || error.code !== 'timeout') throw error;
    work.onStep(
      'a controller still runs outside the cluster, and may put finalizers back: stop it, and uninstall again',
    );
  });
}

/** Kinds that another controller serves are its business. */
async function takeStock({ client, signal }: Work): Promise<Stock[]> {
  const isAnothers = async (...types: ResourceType[]) => {
    const crds = await Promise.all(
      types.map((type) => client.get(builtin.customResourceDefinition, { name: definitionNameOf(type) }, { signal })),
    );
    return crds.some((crd) => crd && !isControllerDefinition(crd));
  };
  const [hasKappController, hasProvider] = await Promise.all([
    isAnothers(carvel.app),
    isAnothers(helmKinds.clusterRelease, helmKinds.release),
  ]);
  const isOwn = ({ group }: ResourceType) =>
    group === helmKinds.helmRepository.group || !(group.endsWith('crossplane.io') ? hasProvider : hasKappController);
  const stock = await mapConcurrently(servedTypes.filter(isOwn), 8, async (type) => ({
    type,
    objects: await listServed(client, type, { metadataOnly: true, signal }),
  }));
  return stock.filter(({ objects }) => objects.length > 0);
}

/** Other people's finalizers stay. */
async function releaseFinalizers(work: Work, { type, objects }: Stock): Promise<void> {
  await mapConcurrently(objects, 8, async (listed) => {
    for (let object: LiveObject | undefined = listed; object && holdsFinalizer(object); ) {
      const { resourceVersion, finalizers = [] } = object.metadata;
      const metadata = { resourceVersion, finalizers: finalizers.filter((name) => !isOwnFinalizer(name)) };
      try {
        return await amend(work, type, listed.metadata, { metadata });
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
        object = await work.client.get(type, listed.metadata, { metadataOnly: true, signal: work.signal });
      }
    }
  });
}
