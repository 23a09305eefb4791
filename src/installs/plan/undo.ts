// Takes a deploy back: to the revision that ran before it, or to nothing.
import {
  type Checkpoint,
  deleteApp,
  deployApp,
  findRecord,
  type RunCallbacks,
  type RunResult,
  recallRevision,
} from '../../deploy/index.ts';
import { deleteRelease, rollbackRelease } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Key } from '../../manifest/index.ts';
import type { UndoPoint } from './desired-state.ts';

export type Undone =
  /** `revision` is the new one, which repeats `to`. */
  | { outcome: 'rolled-back'; to: number; revision: number | undefined }
  /** `left` holds data, and stays in the app. */
  | { outcome: 'removed'; left: Key[] }
  /** Nothing was written. */
  | { outcome: 'kept'; reason: string };

/**
 * Undoes the run that gave the point, whether it failed or succeeded. Data stays unless that run had consent to its
 * loss. It throws if the way back fails too.
 */
export async function undoDeploy(
  client: KubeClient,
  point: UndoPoint,
  {
    signal,
    mask,
    onEvent,
    evaluators,
    feed,
  }: Pick<RunCallbacks, 'signal' | 'mask' | 'onEvent' | 'evaluators' | 'feed'>,
): Promise<Undone> {
  const { app, release, previous: to } = point;
  const reason = to === undefined ? obstacleToRemoval(point) : undefined;
  if (reason) return { outcome: 'kept', reason };

  const isLatest = async () =>
    (await findRecord(client, app, signal))?.head.revisions.at(-1)?.number === point.revision;
  const readEntries = async () => [...((await findRecord(client, app, signal))?.entries.values() ?? [])];
  const overtaken: Undone = { outcome: 'kept', reason: 'another run has changed the app since' };
  if (!(await isLatest())) return overtaken;
  // What the earlier revision lacks and the app has taken over was there before the run, so deleting it undoes nothing.
  const keep = (await readEntries()).filter(({ tenure }) => tenure === 'adopted').map(({ key }) => key);
  const policy = { ...point.policy, keep, filter: undefined, keepGoingAfter: undefined };
  // The engine asks `approve` again if the record moves before it gets to write.
  const options = { app, policy, signal, mask, onEvent, evaluators, feed, approve: isLatest };

  let result: RunResult;
  if (to === undefined) {
    const removal = { ...options, policy: { ...policy, keepData: !policy.allowDataLoss } };
    result = await (release ? deleteRelease(client, { ...removal, release }) : deleteApp(client, removal));
  } else if (release) {
    result = await rollbackRelease(client, { ...options, release, to });
  } else {
    const stored = await recallRevision(client, app, to, signal);
    const input = { ...stored.input, rollback: true, description: `rollback to ${to}` };
    result = await deployApp(client, { ...options, input, policy: { ...policy, ...stored.policy } });
  }
  if (result.outcome === 'declined' || result.outcome === 'absent') return overtaken;
  if (to !== undefined) return { outcome: 'rolled-back', to, revision: result.revision };
  return { outcome: 'removed', left: (await readEntries()).filter(({ spared }) => spared).map(({ key }) => key) };
}

function obstacleToRemoval({ isFirst, adopts }: Checkpoint): string | undefined {
  if (!isFirst) return 'no earlier revision has succeeded, and the app was there before this run';
  return adopts ? 'there is no earlier revision, and removing the app would delete what it has taken over' : undefined;
}
