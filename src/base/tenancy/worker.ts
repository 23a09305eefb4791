import type { ChildProcess, Serializable } from 'node:child_process';
import type { Socket } from 'node:net';
import { abortable } from '../abort.ts';
import { type ErrorDetail, messageOf, StrakeError } from '../error.ts';
import { formatDuration } from '../time.ts';
import { memoryLimits, outOfMemory, saysOutOfMemory, withKernelLimits } from './memory.ts';
import { memoryMbOf } from './procfs.ts';
import { type Job, SupervisedProcess } from './supervisor.ts';

type Reply = { result: unknown } | { message: string; detail?: ErrorDetail };

/** The worker's side: the script of a pool calls this. The process ends when its parent does. */
export function answerRequests<Request>(answer: (request: Request) => unknown): void {
  const replyTo = async (request: Request): Promise<Reply> => {
    try {
      return { result: await answer(request) };
    } catch (error) {
      if (!(error instanceof StrakeError)) return { message: messageOf(error) };
      const { message, code, at, details, waysOn } = error;
      return { message, detail: { code, at, details, waysOn } };
    }
  };
  process.on('message', async (request) => process.send?.(await replyTo(request as Request)));
}

/**
 * A Node process that answers one request at a time. A thread would not do: its heap limit leaves out buffers, some of
 * V8's failures to allocate end the whole process, and its processor time cannot be told from that of the others.
 */
export class Worker {
  readonly startedAt = Date.now();
  isAlive = true;
  readonly #child: ChildProcess;
  readonly #supervised: SupervisedProcess;
  #asked: { resolve(reply: Reply): void; reject(error: unknown): void } | undefined;

  constructor(script: string) {
    const heap = [`--max-old-space-size=${memoryLimits().eachMb}`, '--max-semi-space-size=8'];
    const [program = '', ...args] = withKernelLimits([process.execPath, ...heap, script]);
    const env = { STRAKE_MEMORY_MB: process.env.STRAKE_MEMORY_MB };
    // Loaded here, so that it costs the command line nothing at its start.
    this.#child = process
      .getBuiltinModule('node:child_process')
      .spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe', 'ipc'], serialization: 'advanced' });
    this.#supervised = new SupervisedProcess(this.#child.pid ?? 0, (reason) => this.stop(reason));
    let isOutOfMemory = false;
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      isOutOfMemory ||= saysOutOfMemory(text);
    });
    this.#child
      .on('message', (reply: Reply) => this.#asked?.resolve(reply))
      .on('error', (error) => this.stop(error))
      .on('close', (code, signal) => {
        const name = this.#supervised.job?.name ?? 'the worker';
        const crash = new StrakeError(`${name} ended its worker (${signal ?? code})`, { code: 'unavailable' });
        this.stop(isOutOfMemory ? outOfMemory(name) : crash);
      });
    // An idle worker must not keep this process alive. During a request, the timer of the time limit does that.
    for (const handle of [this.#child, this.#child.channel, this.#child.stderr as Socket | null]) handle?.unref();
  }

  /** Sends one request, and gives its result. A worker that does not answer within the time limit is killed. */
  async ask(request: unknown, job: Job, timeLimitMs: number, signal: AbortSignal): Promise<unknown> {
    const overdue = () =>
      this.stop(new StrakeError(`${job.name} took more than ${formatDuration(timeLimitMs)}`, { code: 'limit' }));
    const timer = setTimeout(overdue, timeLimitMs);
    this.#supervised.begin(job);
    const replied = new Promise<Reply>((resolve, reject) => {
      this.#asked = { resolve, reject };
      this.#child.send(request as Serializable);
    });
    const reply = await abortable(replied, signal)
      .catch((error) => {
        this.stop();
        throw error;
      })
      .finally(() => {
        clearTimeout(timer);
        this.#supervised.finish();
        this.#asked = undefined;
        // What a job leaves behind would count against the next, which may be another tenant's.
        if (memoryMbOf(this.#supervised.pid) > memoryLimits().eachMb / 2) this.stop();
      });
    if ('result' in reply) return reply.result;
    throw reply.detail ? new StrakeError(reply.message, reply.detail) : new Error(reply.message);
  }

  stop(reason?: unknown): void {
    this.isAlive = false;
    this.#supervised.release();
    this.#child.kill('SIGKILL');
    this.#asked?.reject(reason);
  }
}
