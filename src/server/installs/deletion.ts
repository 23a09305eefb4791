import { annotations, type Release } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { deleteRelease } from '../../helm/index.ts';
import {
  awaitDeletion,
  deleteDirectly,
  deleteGenerated,
  finishDeletion,
  isRemote,
  patchTarget,
  requestDeletion,
  siteIn,
  targetTypes,
  watchObject,
} from '../../installs/index.ts';
import {
  type Call,
  type CarvelInstall,
  describeInstall,
  type Install,
  isCarvel,
  isRelease,
  objectNameOf,
  type ReleaseInstall,
} from './locate.ts';
import { uidOf } from './overview.ts';
import type { DeletionWish } from './wire.ts';

/** Returns when the install is gone with what was made for it, or when the controller says that it cannot go on. */
export async function deleteInstall(call: Call, install: Install, wish: DeletionWish): Promise<void> {
  const { client, signal } = call;
  if (wish.uid !== uidOf(install)) {
    throw new StrakeError(`the ${describeInstall(install)} is no longer the one that was reviewed`, {
      code: 'conflict',
      waysOn: ['look at it again'],
    });
  }
  if (isCarvel(install) || isRelease(install)) {
    const isGone = await (isCarvel(install) ? deleteCarvel(call, install, wish) : deleteChart(call, install, wish));
    const { kind } = install;
    if (isGone && (kind === 'packageInstall' || kind === 'release'))
      await deleteGenerated(client, { ...install, kind }, { signal });
    return;
  }
  const keeper = install.kind === 'helm' && install.keeper;
  if (keeper) {
    throw new StrakeError(`the ${describeInstall(install)} is kept by the ${describeInstall(keeper)}`, {
      code: 'unsupported',
      waysOn: ['delete that instead'],
    });
  }
  if (wish.keepResources) throw new StrakeError('only the controller can let go of resources', { code: 'usage' });
  const { app, release } = install;
  await deleteDirectly(client, { app, release, policy: {}, signal });
}

async function deleteCarvel({ client, signal }: Call, install: CarvelInstall, wish: DeletionWish): Promise<boolean> {
  const { kind, namespace, name, object } = install;
  const target = { kind, namespace, name };
  const { uid, ownRights } = wish;
  const keeps = wish.keepResources || object.spec.noopDelete;
  if (ownRights && !keeps && isRemote(object.spec)) throw outOfReach(install);
  await requestDeletion(client, target, { uid, keepResources: wish.keepResources, signal });
  // A deletion that was stuck still says so, until the controller has seen that it may let go.
  if (!ownRights && !(keeps && object.metadata.deletionTimestamp))
    return !(await awaitDeletion(client, target, { uid, signal })).stuck;
  const site = keeps ? 'keep-resources' : siteIn(client, { ...target, spec: object.spec });
  await finishDeletion(client, target, site, { signal });
  return true;
}

async function deleteChart({ client, signal }: Call, install: ReleaseInstall, wish: DeletionWish): Promise<boolean> {
  const { kind, app, release, record, object } = install;
  const { uid, keepResources, ownRights } = wish;
  const [type, name] = [targetTypes[kind], objectNameOf(install)];
  const deletesItself = ownRights && !keepResources;
  if (deletesItself && !record) throw outOfReach(install);
  if (deletesItself) await deleteRelease(client, { app, release, policy: {}, signal });
  const letsGo = keepResources || ownRights || object.spec.managementPolicies?.length === 0;
  const isPaused = Boolean(object.metadata.annotations?.[annotations.paused]);
  if (letsGo)
    await patchTarget(client, install, { metadata: { uid }, spec: { managementPolicies: ['Observe'] } }, signal);
  await client.delete(type, name, { preconditions: { uid }, signal });
  // A paused Release is never deleted. The pause ends only now, so that nothing is deployed in between.
  if (isPaused) {
    const metadata = { uid, annotations: { [annotations.paused]: null } };
    await patchTarget(client, install, { metadata }, signal).catch((error) => {
      if (!(error instanceof StrakeError && error.code === 'not-found')) throw error;
    });
  }

  for await (const live of watchObject(client, type, name, { signal })) {
    if (live?.metadata.uid !== uid) return true;
    // After either change, what the status says of being stuck is out of date.
    if (!letsGo && !isPaused && (live as Release).status?.phase === 'DeleteFailed') return false;
  }
  return false;
}

function outOfReach(install: Install): StrakeError {
  return new StrakeError(`the resources of the ${describeInstall(install)} cannot be reached from here`, {
    code: 'unsupported',
    details: install.hidden ? [install.hidden] : [],
    waysOn: ['leave them standing, and delete them where they are'],
  });
}
