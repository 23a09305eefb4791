import { setMaxListeners } from 'node:events';
import { mapConcurrently, sleep } from '../../base/index.ts';
import type { Failure } from '../failures.ts';
import type { StackOptions } from '../options.ts';
import { assertHealthy, describeProblem, type Problem, watchHealth } from './health.ts';
import type { Step, TargetRun } from './steps.ts';

/** Timers hold no more than 24 days. */
const longestSleepMs = 2 ** 31 - 1;

/**
 * Waits until all of a target's apps have been healthy for its soak, without a break, and gives the failure that ended
 * the wait, if one did. It rejects if the signal aborts.
 */
export async function soak(
  target: TargetRun,
  options: StackOptions,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const { name, client, steps, soakMs } = target;
  const { evaluators, onEvent } = options;
  const over = new AbortController();
  const watching = AbortSignal.any([signal, over.signal]);
  // Every request of every app's watch listens to it.
  setMaxListeners(0, watching);
  const unsteady = new Set(steps);
  let clock = new AbortController();
  let failure: Failure | undefined;

  const fail = (step: Step) => (error: unknown) => {
    if (!watching.aborted) failure ??= { target: name, app: step.name, error };
    over.abort();
  };
  const finish = async () => {
    const check = (step: Step) =>
      assertHealthy(client, step.app, { signal: watching, mask: step.mask, evaluators }).catch(fail(step));
    await mapConcurrently(steps, 8, check);
    over.abort();
  };
  const startClock = () => {
    clock = new AbortController();
    onEvent({ type: 'soak', target: name, until: Date.now() + soakMs });
    sleep(Math.min(soakMs, longestSleepMs), AbortSignal.any([watching, clock.signal])).then(finish, () => {});
  };
  const onSteady = (step: Step) => (problem: Problem | undefined) => {
    if (problem && !unsteady.has(step)) {
      unsteady.add(step);
      clock.abort();
      onEvent({ type: 'soak', target: name, reason: `${step.name}: ${describeProblem(problem)}` });
    } else if (!problem && unsteady.delete(step) && unsteady.size === 0) startClock();
  };

  const watch = (step: Step) => {
    const { mask, waitTimeoutMs: timeoutMs } = step;
    return watchHealth(client, step.app, { signal: watching, mask, evaluators, timeoutMs, onSteady: onSteady(step) });
  };
  await Promise.all(steps.map((step) => watch(step).catch(fail(step))));
  onEvent({ type: 'soak', target: name });
  if (!failure) signal.throwIfAborted();
  return failure;
}
