import { fileURLToPath } from 'node:url';
import { type Tenant, WorkerPool } from '../../base/index.ts';
import type { Jobs } from './values-worker.ts';

let pool: WorkerPool | undefined;

/** Does one of the jobs on values in a worker: a schema is a stranger's program, and a file can be large. */
export function onValues<Name extends keyof Jobs>(
  name: Name,
  inputs: Parameters<Jobs[Name]>,
  { tenant, signal }: { tenant: Tenant; signal: AbortSignal },
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  pool ??= new WorkerPool(fileURLToPath(new URL('./values-worker.js', import.meta.url)));
  const job = { name: 'reading the values and their schema', timeLimitMs: 20_000, tenant, signal };
  return pool.run({ name, inputs }, job) as Promise<Awaited<ReturnType<Jobs[Name]>>>;
}
