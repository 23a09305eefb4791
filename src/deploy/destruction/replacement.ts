// All that must hold before an object is deleted to be made anew. The plan asks, and so does the run just before it deletes.
import { objectsAt, StrakeError, stringAt } from '../../base/index.ts';
import { type ApiError, builtin, unlessForbidden } from '../../kube/index.ts';
import { type LiveObject, nameOf } from '../../manifest/index.ts';
import { dryRunCreate, type WriteContext } from '../execute/write.ts';
import { isContainer } from '../kinds.ts';
import { leaving, withoutAddressesOf } from '../plan/exclusive.ts';
import { fitsQuotaWithout } from '../plan/quota.ts';
import type { ApplyStep } from '../plan/step.ts';
import type { Want } from '../prepare/want.ts';
import type { DataFinder } from './data.ts';
import type { Destruction } from './gate.ts';
import { findOccupant, type Scope } from './occupants.ts';

export async function replacementOf(
  finder: DataFinder,
  { want, entry }: ApplyStep,
  live: LiveObject,
): Promise<Destruction> {
  const { data } = await finder.ofDeleting([{ type: want.type, live }]);
  return { act: 'replace', live, tenure: entry.tenure, data: data.get(want.key) ?? [] };
}

/** What the server would say to the new object once `old`, which is the whole object, has given up all that it holds. */
export async function refusalOfSuccessor(
  context: WriteContext,
  step: ApplyStep,
  old: LiveObject,
  signal: AbortSignal,
): Promise<ApiError | undefined> {
  const object = withoutAddressesOf(context.composer.forCreate(step), [old]);
  const refusal = await dryRunCreate(context, step.want, object, { nameIsTaken: true, signal });
  return refusal && fitsQuotaWithout(refusal.serverMessage, [leaving(step.want.type, old)]) ? undefined : refusal;
}

/** Why the old object must not or cannot go, apart from what the gate knows. */
export async function obstacleToReplacing(scope: Scope, want: Want, old: LiveObject): Promise<StrakeError | undefined> {
  const refuse = (why: string, wayOn: string) =>
    new StrakeError(`${nameOf(want.identity)} is not replaced: ${why}`, {
      code: 'conflict',
      at: want.origin.at(),
      waysOn: [`restore the old value, or ${wayOn} first`],
    });
  const occupant = isContainer(want.type) && (await findOccupant(scope, old));
  if (occupant) return refuse(occupant, 'empty it');
  const user = old.kind === builtin.persistentVolumeClaim.kind && (await podUsing(scope, old));
  return user ? refuse(`the pod ${user} uses it, so its deletion would never end`, 'stop that pod') : undefined;
}

async function podUsing(
  { client, signal }: Scope,
  { metadata: { namespace, name } }: LiveObject,
): Promise<string | undefined> {
  const pods = await client.list(builtin.pod, { namespace, signal }).catch(unlessForbidden);
  const usesIt = (pod: LiveObject) =>
    !pod.metadata.deletionTimestamp &&
    stringAt(pod, 'spec', 'nodeName') &&
    objectsAt(pod, 'spec', 'volumes').some((volume) => stringAt(volume, 'persistentVolumeClaim', 'claimName') === name);
  return pods?.find(usesIt)?.metadata.name;
}
