// The time that a shared process gives the kapp Config rules that are written in ytt.
import { StrakeError } from '../../base/index.ts';
import type { Evaluators } from '../../deploy/index.ts';
import { localCheckEvaluator } from '../../health/index.ts';
import { kappEvaluators, type RuleMeter } from '../../ytt/index.ts';

/** A rule runs on the main thread, in the middle of a plan, and once for each object. */
interface Allowance {
  /** How long the rules of one Config may take at a stretch. */
  burstMs: number;
  /** The share of the time between rules that they get back. */
  refill: number;
  /** How long one rule may take; by default all that is left. */
  ruleMs?: number;
}

export function rationedEvaluators(allowance: Allowance): Evaluators {
  return { ...localCheckEvaluator, ...kappEvaluators((run) => rationing(allowance)(run)) };
}

export function rationing({ burstMs, refill, ruleMs }: Allowance, now = () => performance.now()): RuleMeter {
  let leftMs = burstMs;
  let endedAt = now();
  return (run) => {
    const began = now();
    leftMs = Math.min(burstMs, leftMs + (began - endedAt) * refill);
    try {
      if (leftMs > 0) return run({ steps: 1_000_000, bytes: 64 * 2 ** 20, seconds: (ruleMs ?? leftMs) / 1000 });
      throw new StrakeError("the ytt rules of the app's kapp Config take too much time", {
        code: 'limit',
        waysOn: ['narrow their resourceMatchers, or use copy rules and conditionMatchers instead'],
      });
    } finally {
      endedAt = now();
      leftMs -= endedAt - began;
    }
  };
}
