import { deleteSettingsOf, finalizers, type RunProgress } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { type AppRecord, type DeletePolicy, deleteApp, type RunCallbacks, type RunResult } from '../../deploy/index.ts';
import { deleteRelease, type ReleaseName, type ReleasePolicy } from '../../helm/index.ts';
import { hasStatus, type KubeClient } from '../../kube/index.ts';
import { deleteGenerated } from '../packages/delete-generated.ts';
import { asked } from './controls.ts';
import { follow } from './follow.ts';
import { findNamesake } from './namesakes.ts';
import { conditionOf, failureOf } from './outcome.ts';
import type { Site } from './site.ts';
import {
  type ControlledKind,
  type ControlledObjects,
  type Deployable,
  findTarget,
  installOf,
  patchTarget,
  type Reconciled,
  type Target,
  type TargetKind,
  targetTypes,
} from './target.ts';

export interface DeletionRequest extends RunCallbacks {
  policy?: DeletePolicy & ReleasePolicy;
  /** Does the controller's part with the caller's rights, for a deletion that it cannot finish. */
  ownRights?: boolean;
  /** Hears how the controller gets on. */
  onProgress?(progress: RunProgress | undefined): void;
}

export interface Deletion extends RunResult {
  /** The controller has been asked, and was not waited for. */
  isUnawaited?: boolean;
  /** Why the controller says that it cannot go on. */
  stuck?: StrakeError;
}

type Request = DeletionRequest & { signal: AbortSignal };

/**
 * Deletes an App, an install or a repository, with what was made to run it. With `keepResources` the controller lets
 * go of what it deployed. `site` is asked for only if that is to be deleted with the caller's rights.
 */
export async function deleteObject(
  client: KubeClient,
  target: Target,
  { metadata, spec }: Reconciled[TargetKind],
  request: Request & { keepResources?: boolean; site(): Promise<Site> },
): Promise<Deletion> {
  const { policy = {}, keepResources, ownRights, onEvent, signal } = request;
  const { uid, deletionTimestamp } = metadata;
  const { kind } = target;
  const keeps = keepResources || ('noopDelete' in spec && spec.noopDelete);
  // The status of a deletion that was stuck says so until the controller has seen that it may let go.
  const isOurTurn = (kind === 'app' || kind === 'packageInstall') && (ownRights || (keeps && deletionTimestamp));
  const site = isOurTurn && !keeps ? await request.site() : undefined;

  await requestDeletion(client, target, { uid, keepResources, signal });
  if (isOurTurn) await finishDeletion(client, { ...target, kind }, site, request);
  else if (policy.wait === false && !policy.orphan) return { ...asked, isUnawaited: true };
  else {
    const failure = await awaitDeletion(client, target, { ...request, uid });
    if (failure) return { ...asked, stuck: failure };
  }
  if (kind === 'packageInstall') await deleteGenerated(client, { ...target, kind }, { onEvent, signal });
  return asked;
}

async function requestDeletion(
  client: KubeClient,
  target: Target,
  { uid, keepResources, signal }: { uid: string; keepResources?: boolean; signal?: AbortSignal },
): Promise<void> {
  if (keepResources) await patchTarget(client, target, { metadata: { uid }, spec: { noopDelete: true } }, signal);
  await client.delete(targetTypes[target.kind], target, { preconditions: { uid }, signal });
}

/** Waits until the object is gone, or gives the failure with which the controller says that it cannot go on. */
export async function awaitDeletion(
  client: KubeClient,
  target: Target<ControlledKind>,
  { uid, ignoresFailure, policy, onProgress, onEvent, signal }: Request & { uid: string; ignoresFailure?: boolean },
): Promise<StrakeError | undefined> {
  const decide = (object: ControlledObjects[ControlledKind] | undefined) => {
    if (object?.metadata.uid !== uid) return {};
    return conditionOf(object) === 'DeleteFailed' && !ignoresFailure
      ? { failure: failureOf(target, object) }
      : undefined;
  };
  const { failure } = await follow(client, target, decide, {
    signal,
    timeoutMs: policy?.waitTimeoutMs,
    onState: ({ status }) => onProgress?.(status?.progress),
    onInterrupted: (cause) => onEvent?.({ type: 'warning', message: `trying again: ${cause}` }),
  });
  return failure;
}

/**
 * Does the controller's part of a requested deletion with the rights of `site`, or without one leaves the resources
 * standing. Then it lets the object go, but never while a resource is left that should have been deleted.
 */
async function finishDeletion(
  client: KubeClient,
  target: Deployable,
  site: Site | undefined,
  { policy, onEvent, mask, signal }: Request,
): Promise<void> {
  const app = { ...target, kind: 'app' } as const;
  const live = await findTarget(client, app, signal);
  if (site && !(await findNamesake(site.client, site.app, target.namespace, signal))) {
    const onSkipped = (problem: string) => onEvent?.({ type: 'warning', message: `skipped: ${problem}` });
    const settings = deleteSettingsOf(live ?? { metadata: target, spec: {} }, onSkipped);
    const waitTimeoutMs = policy?.waitTimeoutMs ?? settings.policy.waitTimeoutMs;
    await deleteApp(site.client, {
      ...settings,
      policy: { ...settings.policy, waitTimeoutMs },
      app: site.app,
      onEvent,
      mask,
      signal,
    });
  }
  if (target.kind === 'packageInstall' && live && installOf(live)) {
    await requestDeletion(client, app, { uid: live.metadata.uid, keepResources: !site, signal });
    await letGo(client, app, signal);
  }
  await letGo(client, target, signal);
}

/** Once the controller has let go, takes Strake's marks off the objects and deletes the record, as for a direct app. */
export async function releaseRecord(
  { client, app, record }: Site & { record?: AppRecord },
  release: ReleaseName | undefined,
  { onEvent, mask, signal }: Request,
): Promise<void> {
  if (!record) return;
  const options = { app, policy: { orphan: true }, onEvent, mask, signal };
  try {
    await (release ? deleteRelease(client, { ...options, release }) : deleteApp(client, options));
  } catch (error) {
    if (!(error instanceof StrakeError && error.code === 'forbidden')) throw error;
    onEvent?.({ type: 'warning', message: `its record stays, and so do the marks on its objects: ${error.message}` });
  }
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
