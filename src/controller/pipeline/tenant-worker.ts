// The entry point of a worker that runs tenants' code, one job at a time.
import { answerRequests, StrakeError } from '../../base/index.ts';
import { localEvaluators } from '../../deploy/index.ts';
import { identityOf, nameOf, type Resource } from '../../manifest/index.ts';
import { checkValues } from '../../packaging/index.ts';
import { renderJobs } from '../../render/index.ts';
import { kappEvaluators, renderAtAnyDepth, type YttRequest } from '../../ytt/index.ts';

/** The interpreter stops at these and says where. The worker's own limits are for whatever gets past it. */
const templateLimits = { bytes: 256 * 2 ** 20 };
const ruleLimits = { steps: 1_000_000, bytes: 64 * 2 ** 20, seconds: 1 };

const evaluators = localEvaluators(kappEvaluators(ruleLimits));

const jobs = {
  ...evaluators,
  ...renderJobs,
  ytt: async (request: YttRequest) => (await renderAtAnyDepth({ ...request, limits: templateLimits })).stream,
  /** Running out of time is thrown, so that the app's other checks are not tried as well. */
  async runCheck(expression: string, object: Resource) {
    const result = await evaluators.runCheck(expression, object);
    if (!('broken' in result && result.tooSlow)) return result;
    throw new StrakeError(`a check of ${nameOf(identityOf(object))} is too slow: ${result.broken}`, { code: 'limit' });
  },
  checkValues,
};

export type Jobs = typeof jobs;

answerRequests(({ job, args }: { job: keyof Jobs; args: unknown[] }) => Reflect.apply(jobs[job], undefined, args));
