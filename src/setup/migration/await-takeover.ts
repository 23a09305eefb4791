import { counted, stringAt, valueAt } from '../../base/index.ts';
import { identityOf, type LiveObject, nameOf } from '../../manifest/index.ts';
import { type Work, waitFor } from '../install/work.ts';
import type { Assessment } from './findings.ts';
import { allOf, type Install, isOnHold, listInstalls } from './installs.ts';
import type { Peer } from './peers.ts';

/** Waits until the controller has had its say on each install that is not on hold, and gives those that failed. */
export async function awaitTakeover(work: Work, peers: readonly Peer[]): Promise<Assessment[]> {
  work.onStep('waiting for the installs to be taken over');
  let active: Install[] = [];
  await waitFor(work, async () => {
    active = allOf(await listInstalls(work, peers)).filter(
      (object) => !isOnHold(object) && !object.metadata.deletionTimestamp,
    );
    const [first, ...others] = active.filter((object) => !isSettled(object));
    const rest = others.length > 0 ? `and ${counted(others.length, 'other')} are` : 'is';
    return first && `${nameOf(identityOf(first))} ${rest} not taken over yet`;
  });
  return active.flatMap((object) => {
    const { message, details, waysOn } = object.status?.failure ?? {};
    if (!message) return [];
    return {
      subject: nameOf(identityOf(object)),
      findings: [{ blocks: true, topic: 'failure', message, details, waysOn }],
    };
  });
}

/** Only Strake writes the fields that are looked at: a condition may still be the old controller's. */
function isSettled({ status }: LiveObject): boolean {
  if (valueAt(status, 'failure') || stringAt(status, 'phase') === 'ReconcileSucceeded') return true;
  return (
    stringAt(status, 'conditions', 0, 'type') === 'ReconcileSucceeded' &&
    (valueAt(status, 'revision') ?? valueAt(status, 'catalog')) !== undefined
  );
}
