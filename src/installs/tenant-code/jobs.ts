// Runs what a tenant wrote in worker processes, in the tenant's turn and on the app's budget.
import { fileURLToPath } from 'node:url';
import type { Package } from '../../api/index.ts';
import { type Json, memoryLimits, StrakeError, type Tenant, WorkerPool } from '../../base/index.ts';
import type { Evaluators } from '../../deploy/index.ts';
import type { RenderJobs } from '../../render/index.ts';
import type { YttFile } from '../../ytt/index.ts';
import type { Jobs } from './tenant-worker.ts';

interface Caller {
  tenant: Tenant;
  signal: AbortSignal;
}

const names: Record<keyof Jobs, string> = {
  ytt: 'the template',
  kbld: 'searching for images',
  sops: 'decrypting',
  mayLookUp: "reading the chart's files",
  rebase: 'a rebase rule',
  wait: 'a wait rule',
  matchRegex: 'a regular expression',
  lintCheck: 'parsing a check',
  runCheck: 'a check',
  checkValues: "checking the values against the package's schema",
};

/** By the clock. Each job has a lower limit of processor time, which a busy machine does not use up. */
const timeLimitMs = 120_000;

let pool: WorkerPool | undefined;

function run<Job extends keyof Jobs>({ tenant, signal }: Caller, job: Job, ...args: Parameters<Jobs[Job]>) {
  pool ??= new WorkerPool(fileURLToPath(new URL('./tenant-worker.js', import.meta.url)));
  return pool.run({ job, args }, { name: names[job], timeLimitMs, tenant, signal }) as ReturnType<Jobs[Job]>;
}

export function renderJobsFor(caller: Caller): RenderJobs {
  return {
    ytt: async (request) => run(caller, 'ytt', { ...request, files: readWithinLimit(request.files) }),
    kbld: (request) => run(caller, 'kbld', request),
    sops: (request) => run(caller, 'sops', request),
    mayLookUp: (chart, values) => run(caller, 'mayLookUp', chart, values),
  };
}

/** A template may read any of its files, so a worker needs them all. They are read here, and stop at what it could hold. */
function readWithinLimit(files: readonly YttFile[]): YttFile[] {
  const limitMb = memoryLimits().eachMb / 4;
  let bytes = 0;
  return files.map((lazy) => {
    const file = { ...lazy };
    bytes += file.content.length;
    if (bytes <= limitMb * 2 ** 20) return file;
    throw new StrakeError(`the template's files are larger than ${limitMb} MiB together`, {
      code: 'limit',
      waysOn: ['name the files that it needs in paths'],
    });
  });
}

export function checkValuesFor(caller: Caller, values: Json, spec: Package['spec']): Promise<void> {
  return run(caller, 'checkValues', values, spec);
}

/** `healthSignal` is for a caller that goes on judging the app's health after its run has ended. */
export function evaluatorsFor(caller: Caller, healthSignal = caller.signal): Evaluators {
  const watcher = { tenant: caller.tenant, signal: healthSignal };
  return {
    rebase: (overlay, values) => run(caller, 'rebase', overlay, values),
    matchRegex: (pattern, texts) => run(caller, 'matchRegex', pattern, texts),
    lintCheck: (expression, fields) => run(caller, 'lintCheck', expression, fields),
    wait: oncePerObject((source, object) => run(watcher, 'wait', source, object)),
    runCheck: oncePerObject((expression, object) => run(watcher, 'runCheck', expression, object).catch(asBroken)),
  };
}

/** A wait asks every second about the state that it has, and so does each explanation of it. */
function oncePerObject<Subject extends object, Result>(evaluate: (code: string, object: Subject) => Promise<Result>) {
  const results = new WeakMap<Subject, Map<string, Promise<Result>>>();
  return (code: string, object: Subject) => {
    const byCode = results.get(object) ?? new Map<string, Promise<Result>>();
    const result = byCode.get(code) ?? evaluate(code, object);
    results.set(object, byCode.set(code, result));
    return result;
  };
}

function asBroken(error: unknown): { broken: string } {
  if (error instanceof StrakeError && error.code === 'limit') return { broken: error.message };
  throw error;
}
