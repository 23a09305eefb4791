import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';

export { root, strakeBin } from '../../scripts/support/project.mjs';

/** Undefined off Linux, and once the process has gone. */
function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return undefined;
  }
}

/** The CPU time of all the children that have ended. */
function childCpuSeconds() {
  const fields = readProc('self/stat')?.split(') ').at(-1).split(' ');
  return (Number(fields?.[13]) + Number(fields?.[14])) / 100;
}

/**
 * Runs a whole process: `{ seconds, cpuSeconds, peakMegabytes, stdout }`. Throws unless it ends with `expectedStatus`. CPU time and memory are
 * known on Linux only, and memory is sampled, so it means little for a run of under a second.
 */
export async function timeProcess(command, args, { expectedStatus = 0, ...options } = {}) {
  const cpuBefore = childCpuSeconds();
  const started = performance.now();
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const output = { stdout: [], stderr: [] };
  for (const name of ['stdout', 'stderr']) child[name]?.on('data', (chunk) => output[name].push(chunk));
  let peakMegabytes = Number.NaN;
  const sampler = setInterval(() => {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(readProc(`${child.pid}/status`) ?? '')?.[1];
    if (kilobytes) peakMegabytes = Number(kilobytes) / 1024;
  }, 25);
  const [status] = await once(child, 'close').finally(() => clearInterval(sampler));
  const seconds = (performance.now() - started) / 1000;
  if (status !== expectedStatus)
    throw new Error(`${command} ${args.join(' ')} failed:\n${Buffer.concat(output.stderr)}`);
  const stdout = Buffer.concat(output.stdout).toString();
  return { seconds, cpuSeconds: childCpuSeconds() - cpuBefore, peakMegabytes, stdout };
}

/** What a running process has used so far. Linux only. */
export function usageOf(pid) {
  const fields = readProc(`${pid}/stat`)?.split(') ').at(-1).split(' ');
  const megabytes = (name) => Math.round(new RegExp(`${name}:\\s*(\\d+)`).exec(readProc(`${pid}/status`))?.[1] / 1024);
  const cpuSeconds = (Number(fields?.[11]) + Number(fields?.[12])) / 100;
  return { cpuSeconds, megabytes: megabytes('VmRSS'), peakMegabytes: megabytes('VmHWM') };
}

export async function timed(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export const seconds = (value) => `${value.toFixed(2)} s`;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** Prints a Markdown table. All columns but the first are aligned right. */
export function printTable(header, rows) {
  const table = [header, ...rows].map((row) => row.map(String));
  const widths = header.map((_, column) => Math.max(3, ...table.map((row) => row[column].length)));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]));
  const rule = widths.map((width, column) => (column === 0 ? '-'.repeat(width) : `${'-'.repeat(width - 1)}:`));
  for (const row of table.toSpliced(1, 0, rule)) console.log(`| ${row.map(pad).join(' | ')} |`);
  console.log();
}

export function describeMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${cpus().length} cores (${cpus()[0]?.model}), ${memory}, ${process.platform}, Node ${process.version}`;
}
