// The entry point of a worker that runs tenants' code, one job at a time.
import { answerRequests, memoryLimits, StrakeError } from '../../base/index.ts';
import { checkValues } from '../../catalog/index.ts';
import { localEvaluators } from '../../deploy/index.ts';
import { identityOf, nameOf, type Resource } from '../../manifest/index.ts';
import { type RenderJobs, renderJobs } from '../../render/index.ts';
import { kappEvaluators, renderAtAnyDepth, type YttRequest } from '../../ytt/index.ts';

/** The interpreter stops at these and says where. The worker's own limits are for whatever gets past it. */
const templateLimits = { bytes: 256 * 2 ** 20 };
const ruleLimits = { steps: 1_000_000, bytes: 64 * 2 ** 20, seconds: 1 };

const evaluators = localEvaluators(kappEvaluators(ruleLimits));

const jobs = {
  ...evaluators,
  ...renderJobs,
  ytt: async (request: YttRequest) =>
    checkedOutput((await renderAtAnyDepth({ ...request, limits: templateLimits })).stream),
  async kbld(request: Parameters<RenderJobs['kbld']>[0]) {
    const pinning = await renderJobs.kbld(request);
    return 'text' in pinning ? { ...pinning, text: checkedOutput(pinning.text) } : pinning;
  },
  /** Running out of time is thrown, so that the app's other checks are not tried as well. */
  async runCheck(expression: string, object: Resource) {
    const result = await evaluators.runCheck(expression, object);
    if (!('broken' in result && result.tooSlow)) return result;
    throw new StrakeError(`a check of ${nameOf(identityOf(object))} is too slow: ${result.broken}`, { code: 'limit' });
  },
  checkValues,
};

function checkedOutput(text: string): string {
  const { outputMb } = memoryLimits();
  if (text.length <= outputMb * 2 ** 20) return text;
  throw new StrakeError(`the output is larger than ${outputMb} MiB`, {
    code: 'limit',
    waysOn: ["split the app; the cluster's manager can raise the memory limit of Strake's pod"],
  });
}

export type Jobs = typeof jobs;

answerRequests(({ job, args }: { job: keyof Jobs; args: unknown[] }) => Reflect.apply(jobs[job], undefined, args));
