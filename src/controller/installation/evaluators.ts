import { rationedEvaluators } from '../../packaging/index.ts';

/** One app's ytt rules must hold up neither the other apps nor the renewal of the Lease. */
export const evaluators = rationedEvaluators({ burstMs: 3000, refill: 0.25, ruleMs: 1000 });
