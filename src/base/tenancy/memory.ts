// How a pod's memory is divided among the child processes that run tenants' code.
import { StrakeError } from '../error.ts';

const defaultPodMemoryMb = 2048;

/** The address space that Go's runtime reserves and never uses. It is 1.2 GiB with Go 1.21 to 1.26. */
const goReservesMb = 1536;

/**
 * For each child with its descendants, and for all together. The rest is left to the main process, where a template's
 * output is parsed and planned, and takes many times its size.
 */
export function memoryLimits(): { eachMb: number; totalMb: number; outputMb: number } {
  const podMb = Number(process.env.STRAKE_MEMORY_MB) || defaultPodMemoryMb;
  return { eachMb: Math.floor(podMb / 4), totalMb: Math.floor((podMb * 5) / 8), outputMb: Math.ceil(podMb / 128) };
}

export function outOfMemory(job: string): StrakeError {
  return new StrakeError(`${job} needs more than ${memoryLimits().eachMb} MiB of memory`, {
    code: 'limit',
    waysOn: ["look for a value that grows too large; the cluster's manager can raise the memory limit of Strake's pod"],
  });
}

/** Whether a program's error output says that it was refused memory: in the words of Go, V8 or git. */
export function saysOutOfMemory(stderr: string): boolean {
  return /^#? ?fatal\b.*(?:out of memory|allocation failed|invalid size)/im.test(stderr);
}

/**
 * The command that runs a program under the kernel's limits. They lie somewhat above the supervisor's, and hold while
 * it is kept from looking. Go maps its heap over space that it has reserved, and older kernels let one such mapping of
 * any size pass the limit on data, so a Go program's address space is limited too.
 */
export function withKernelLimits(command: readonly string[], { isGo = false } = {}): readonly string[] {
  if (process.platform !== 'linux') return command;
  const dataMb = Math.floor(memoryLimits().eachMb * 1.25);
  const limits = [`-d ${dataMb * 1024}`, ...(isGo ? [`-v ${(dataMb + goReservesMb) * 1024}`] : []), '-c 0'];
  // Where a lower limit is set already, `ulimit` fails and that limit stays.
  return ['/bin/sh', '-c', `${limits.map((limit) => `ulimit ${limit} 2>&-; `).join('')}exec "$@"`, 'sh', ...command];
}

/** Makes a Go program collect its garbage before the limit, and keep few threads and arenas on a large machine. */
export function goMemorySettings(): NodeJS.ProcessEnv {
  return { GOMEMLIMIT: `${Math.floor(memoryLimits().eachMb * 0.75)}MiB`, GOMAXPROCS: '2', MALLOC_ARENA_MAX: '1' };
}
