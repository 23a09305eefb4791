import type { DeploySettings } from '../../api/index.ts';
import type { Change, DeployEvent } from '../../deploy/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';
import type { ReconcileRun } from '../runtime/index.ts';
import { causeOf } from './drift.ts';

/**
 * A repair towards a deploy that has not succeeded keeps to that deploy's order, and prunes nothing before the rest is
 * healthy. So it has to wait, but only for a moment.
 */
const asFarAsItGets = { waitTimeoutMs: 1000, writeTimeoutMs: 1000 };

/** What turns a deploy into a repair. `repaired` grows by a line for each object that is put back. */
export function planRepair({ policy: { keepGoingAfter } }: DeploySettings, succeeded: boolean, run: ReconcileRun) {
  const planned = new Map<Key, Change>();
  const repaired: string[] = [];
  const onEvent = (event: DeployEvent) => {
    // An object that is being deleted is waited for, even without `wait`.
    if (event.type === 'waiting') run.stepAside();
    if (event.type === 'planned') for (const change of event.changes) planned.set(change.key, change);
    const change = (event.type === 'applied' || event.type === 'deleted') && planned.get(event.key);
    if (change) repaired.push(`${nameOf(parseKey(change.key))} (${causeOf(change)})`);
  };
  const waits = succeeded ? { wait: false } : { ...asFarAsItGets, keepGoingAfter: { ...keepGoingAfter, wait: true } };
  return { policy: waits, onEvent, repaired };
}
