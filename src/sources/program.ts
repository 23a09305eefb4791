import { spawn } from 'node:child_process';
import { isAbsolute } from 'node:path';
import { PassThrough, pipeline } from 'node:stream';
import {
  findProgram,
  type Job,
  messageOf,
  outOfMemory,
  StrakeError,
  SupervisedProcess,
  saysOutOfMemory,
  systemCodeOf,
  withKernelLimits,
} from '../base/index.ts';

export interface ProgramOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  /** Puts it in a process group of its own, with no terminal to ask questions on. */
  detached?: boolean;
  /** For a program that catches the default, SIGTERM, and works on. */
  killSignal?: NodeJS.Signals;
  /** For a tenant's program: its memory is limited, and its processor time is watched. */
  job?: Job & { isGo?: boolean };
  signal: AbortSignal;
}

interface RunningProgram {
  stdout: AsyncIterable<Buffer>;
  /** Rejects only if the program could not start or the signal or a limit ended it. `stderr` is the end of what it wrote. */
  ended: Promise<{ ok: boolean; stderr: string }>;
  stop(): void;
}

function startProgram(program: string, args: readonly string[], options: ProgramOptions): RunningProgram {
  const { env, cwd, input, job, signal } = options;
  signal.throwIfAborted();
  const detached = options.detached && process.platform !== 'win32';
  // A program that is not on PATH is started without the limits, so that the error says that it is missing.
  const path = job && (isAbsolute(program) ? program : findProgram(program, env));
  const [command = program, ...rest] = path ? withKernelLimits([path, ...args], job) : [program, ...args];
  const child = spawn(command, rest, { env, cwd, detached });
  let stderr = '';
  let running = true;
  let excess: StrakeError | undefined;
  let lackedMemory = false;
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr += text;
    lackedMemory ||= saysOutOfMemory(stderr);
    // Cut by whole lines, because the mask would not recognise the second half of a secret.
    if (stderr.length > 4000) stderr = stderr.slice(-4000).replace(/^.*\n?/, '');
  });
  child.stdin.on('error', () => {}).end(input);
  const kill = (killSignal?: NodeJS.Signals) => {
    try {
      if (running && child.pid) process.kill(detached ? -child.pid : child.pid, killSignal);
    } catch {
      // It has just ended.
    }
    // Its own children may hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const stop = () => kill(options.killSignal);
  signal.addEventListener('abort', stop);
  const overLimit = (reason: StrakeError) => {
    excess = reason;
    kill('SIGKILL');
  };
  const supervised = job && child.pid ? new SupervisedProcess(child.pid, overLimit) : undefined;
  if (job) supervised?.begin(job);
  const ended = new Promise<{ ok: boolean; stderr: string }>((resolve, reject) => {
    child.on('error', (cause) => {
      const reason = systemCodeOf(cause) === 'ENOENT' ? 'it is not on PATH' : messageOf(cause);
      reject(
        new StrakeError(`cannot run ${program}: ${reason}`, {
          code: 'missing-program',
          waysOn: [`install ${program}`],
          cause,
        }),
      );
    });
    child.on('close', (code) => {
      running = false;
      supervised?.release();
      if (job && lackedMemory && code !== 0) excess ??= outOfMemory(job.name);
      signal.removeEventListener('abort', stop);
      if (signal.aborted) reject(signal.reason);
      else if (excess) reject(excess);
      else resolve({ ok: code === 0, stderr });
    });
  });
  ended.catch(() => {});
  // Node throws away the output of a program that ends before anyone has begun to read it.
  return { stdout: pipeline(child.stdout, new PassThrough(), () => {}), ended, stop };
}

/** Runs a program to its end, with `read` taking its output. */
export async function runProgram<Output>(
  program: string,
  args: readonly string[],
  options: ProgramOptions,
  read: (stdout: AsyncIterable<Buffer>) => Promise<Output>,
): Promise<{ ok: boolean; output: Output; stderr: string }> {
  const started = startProgram(program, args, options);
  try {
    const output = await read(started.stdout);
    return { output, ...(await started.ended) };
  } catch (error) {
    started.stop();
    await started.ended;
    throw error;
  }
}
