import { messageOf, omit } from '../../base/index.ts';
import { type LiveObject, nameOf } from '../../manifest/index.ts';
import { DataFinder } from '../destruction/data.ts';
import { gate, refusalError } from '../destruction/gate.ts';
import { obstacleToReplacing, refusalOfSuccessor, replacementOf } from '../destruction/replacement.ts';
import { holdsData, runsToAnEnd } from '../kinds.ts';
import type { ApplyStep } from '../plan/step.ts';
import type { Want } from '../prepare/want.ts';
import { fieldManager } from '../stamp.ts';
import { readAgain } from './read.ts';
import { isStale, refusalOf } from './refusal.ts';
import { untilGone } from './remove.ts';
import type { ApplyContext } from './step-context.ts';

/**
 * Deletes an object so that it can be made anew, and gives the whole of it. Undefined if it has changed since it was read,
 * and nothing was done. The plan's checks are made again, since the steps before this one have changed the cluster.
 */
export async function removeForReplacement(
  run: ApplyContext,
  step: ApplyStep,
  live: LiveObject,
): Promise<LiveObject | undefined> {
  const { client, signal, options } = run;
  const { want } = step;
  const { uid, resourceVersion } = live.metadata;
  const old = await readAgain(client, want.type, want.key, signal);
  if (!old || old.metadata.resourceVersion !== resourceVersion) return undefined;

  const refusal = await refusalOfSuccessor(run, step, old, signal);
  if (refusal) throw refusalOf(refusal, want);
  const destruction = await replacementOf(new DataFinder(client, signal), step, old);
  const ruling = gate(destruction, { allowDataLoss: options.policy.allowDataLoss });
  if (ruling.outcome !== 'destroy') throw refusalError([{ ...destruction, ...ruling }]);
  const obstacle = await obstacleToReplacing(run, want, old);
  if (obstacle) throw obstacle;
  try {
    const state = await run.write((term) =>
      client.delete(want.type, want.identity, { preconditions: { uid, resourceVersion }, signal: term }),
    );
    if (state === 'terminating') await untilGone(run, want.type, live);
    return old;
  } catch (error) {
    if (isStale(error)) return undefined;
    throw refusalOf(error, want);
  }
}

/** For a successor that the server refuses though its dry run passed. A Job would run again, and data does not come back. */
export async function putBack(run: ApplyContext, { type, identity }: Want, old: LiveObject): Promise<void> {
  if (runsToAnEnd(type) || holdsData(type)) return;
  const metadata = omit(old.metadata, ['uid', 'resourceVersion']);
  const object = { ...omit(old, ['status']), metadata };
  const outcome = await run
    .write((signal) => run.client.create(type, object, { fieldManager, metadataOnly: true, signal }))
    .then(
      () => 'the old one has been put back',
      (error) => `the old one could not be put back: ${messageOf(error)}`,
    );
  run.emit({ type: 'warning', message: `${nameOf(identity)} could not be made anew, and ${outcome}` });
}
