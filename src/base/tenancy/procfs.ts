// What Linux tells of other processes. Elsewhere, and of a process that has ended, all of it reads as nothing.
import { readdirSync, readFileSync } from 'node:fs';

const msPerTick = 10;

/** Each process's parent, read once. */
let parents = new Map<number, number>();

/** Gives a function that lists a process with all its descendants, as they are now. */
export function processTrees(): (pid: number) => number[] {
  parents = new Map(idsIn('/proc').map((pid) => [pid, parents.get(pid) ?? statOf(pid).parent]));
  const treeOf = (root: number): number[] => [
    root,
    ...[...parents].flatMap(([pid, parent]) => (parent === root ? treeOf(pid) : [])),
  ];
  return treeOf;
}

/** The processor time of a process: of all its threads, and of the children that it has waited for. */
export function cpuMsOf(pid: number): number {
  return statOf(pid).ticks * msPerTick;
}

/**
 * The memory that a process holds. Mapped files, such as the program itself, do not count, since the kernel can drop
 * them.
 */
export function memoryMbOf(pid: number): number {
  return Number(/^RssAnon:\s*(\d+) kB/m.exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
}

export function threadsOf(pid: number): number[] {
  return idsIn(`/proc/${pid}/task`);
}

/** The fields are numbered as in proc_pid_stat(5). The second is the program's name, which may hold anything. */
function statOf(pid: number): { parent: number; ticks: number } {
  const text = read(`/proc/${pid}/stat`);
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const field = (number: number) => Number(fields[number - 3] ?? 0);
  return { parent: field(4), ticks: field(14) + field(15) + field(16) + field(17) };
}

function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function idsIn(folder: string): number[] {
  try {
    return readdirSync(folder).map(Number).filter(Boolean);
  } catch {
    return [];
  }
}
