import { carvel, currentCondition, deleteSettingsOf, finalizers } from '../../api/index.ts';
import { type DeleteOptions, deleteApp } from '../../deploy/index.ts';
import { builtin, hasStatus, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { deleteAccess, type Observed } from '../packages/access.ts';
import { type Equipped, generatedName, hasTwin, isGeneratedFor } from '../packages/generated.ts';
import { deleteSecret } from '../packages/secrets.ts';
import { type FollowOptions, follow } from './follow.ts';
import { findNamesake } from './namesakes.ts';
import type { Site } from './site.ts';
import {
  type Deployable,
  findTarget,
  patchTarget,
  type Reconciled,
  type Target,
  type TargetKind,
  targetTypes,
} from './target.ts';

/** Asks the controller to delete. With `keepResources` it lets go of what was deployed, and leaves that standing. */
export async function requestDeletion(
  client: KubeClient,
  target: Target,
  { uid, keepResources, signal }: { uid: string; keepResources?: boolean; signal?: AbortSignal },
): Promise<void> {
  if (keepResources) await patchTarget(client, target, { metadata: { uid }, spec: { noopDelete: true } }, signal);
  await client.delete(targetTypes[target.kind], target, { preconditions: { uid }, signal });
}

/** Waits until the object is gone, or gives it as it stands when the controller says that it cannot go on. */
export async function awaitDeletion<Kind extends TargetKind>(
  client: KubeClient,
  target: Target<Kind>,
  options: FollowOptions<Kind> & { uid: string },
): Promise<{ stuck?: Reconciled[Kind] }> {
  const decide = (object: Reconciled[Kind] | undefined) => {
    if (object?.metadata.uid !== options.uid) return {};
    return currentCondition(object) === 'DeleteFailed' ? { stuck: object } : undefined;
  };
  return follow(client, target, decide, options);
}

/**
 * Does the controller's part of a requested deletion with the rights of `site`, then lets the object go. Nothing is
 * let go while a resource is left that should have been deleted.
 */
export async function finishDeletion(
  client: KubeClient,
  target: Deployable,
  site: Site | 'keep-resources',
  { onSkipped, ...options }: Partial<Omit<DeleteOptions, 'app'>> & { onSkipped?(problem: string): void },
): Promise<void> {
  const { signal } = options;
  const app = { ...target, kind: 'app' } as const;
  if (site !== 'keep-resources' && !(await findNamesake(site.client, site.app, target.namespace, signal))) {
    const settings = deleteSettingsOf(
      (await findTarget(client, app, signal)) ?? { metadata: target, spec: {} },
      onSkipped,
    );
    await deleteApp(site.client, {
      ...settings,
      ...options,
      policy: { ...settings.policy, ...options.policy },
      app: site.app,
    });
  }
  if (target.kind === 'packageInstall') {
    const live = await findTarget(client, app, signal);
    if (live?.metadata.ownerReferences?.some(({ kind }) => kind === carvel.packageInstall.kind)) {
      await requestDeletion(client, app, { uid: live.metadata.uid, keepResources: site === 'keep-resources', signal });
      await letGo(client, app, signal);
    }
  }
  await letGo(client, target, signal);
}

async function letGo(client: KubeClient, target: Deployable, signal: AbortSignal | undefined): Promise<void> {
  for (;;) {
    const { metadata } = (await findTarget(client, target, signal)) ?? {};
    if (!metadata?.deletionTimestamp) return;
    const others = metadata.finalizers?.filter((name) => name !== finalizers[target.kind]);
    const body = { metadata: { resourceVersion: metadata.resourceVersion, finalizers: others } };
    try {
      await client.patch(targetTypes[target.kind], target, { format: 'merge', body }, { signal });
      return;
    } catch (error) {
      if (!hasStatus(error, 409) && !hasStatus(error, 404)) throw error;
    }
  }
}

/** Deletes what was made for an install that is gone, by Strake or by kctrl. Says whether there was anything. */
export async function deleteGenerated(client: KubeClient, install: Equipped, run: Observed): Promise<boolean> {
  const { signal } = run;
  if (await hasTwin(client, install, signal)) return false;
  const found = await Promise.all([
    deleteSecret(client, install, 'values', signal).catch(unlessForbidden),
    deleteSecret(client, install, 'overlays', signal).catch(unlessForbidden),
    deleteAccess(client, install, run).then((was) => was || deleteKctrlAccount(client, install, signal)),
  ]);
  return found.includes(true);
}

async function deleteKctrlAccount(client: KubeClient, install: Equipped, signal: AbortSignal): Promise<boolean> {
  const parts = [
    [builtin.clusterRoleBinding, 'cluster-rolebinding'],
    [builtin.clusterRole, 'cluster-role'],
    [builtin.serviceAccount, 'sa'],
  ] as const;
  const objects = await Promise.all(
    parts.map(async ([type, part]) => {
      const name = { namespace: install.namespace, name: generatedName(install, part) };
      const live = await client.get(type, name, { signal }).catch(unlessForbidden);
      return live && isGeneratedFor(install, live.metadata) ? [{ type, name, uid: live.metadata.uid }] : [];
    }),
  );
  // The mark of a-b in c is also that of a in b-c. Only the account, which has a namespace, tells them apart.
  if (objects.at(-1)?.length === 0) return false;
  for (const { type, name, uid } of objects.flat()) await client.delete(type, name, { preconditions: { uid }, signal });
  return true;
}
