import { rationedEvaluators } from '../packaging/index.ts';

/** A package's ytt rules run on the thread that serves every user, so all of them share a short time. */
export const evaluators = rationedEvaluators({ burstMs: 500, refill: 0 });
