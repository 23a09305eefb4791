import type { Budget } from './budget.ts';
import type { Slots } from './slots.ts';

/** On whose behalf a shared process runs code. */
export interface Tenant {
  /** A namespace, or a user of the dashboard. All jobs with the same id share one place in the queue. */
  id: unknown;
  budget: Budget;
}

export interface Turn {
  /** What messages call the job. A budget pauses the jobs of one name together. */
  name: string;
  tenant: Tenant;
  signal: AbortSignal;
}

/** Does the work in one of the slots. The budget is asked before the wait, and again after it. */
export async function inTurn<Result>(
  slots: Slots,
  { name, tenant, signal }: Turn,
  work: () => Promise<Result>,
): Promise<Result> {
  const free = await tenant.budget.attempt(name, () => slots.take(tenant.id, signal));
  return tenant.budget.attempt(name, work).finally(free);
}
