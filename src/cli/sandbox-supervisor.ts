import { fork } from 'node:child_process';
import { type ErrorDetail, messageOf, StrakeError } from '../base/index.ts';
import type { SandboxRecord } from '../sandbox/index.ts';

// `sandbox up` leaves behind a copy of itself to supervise the sandbox. These are the two ends of their channel.

type Report =
  | { type: 'progress'; message: string }
  | { type: 'ready'; record: SandboxRecord }
  | { type: 'failed'; message: string; detail: ErrorDetail };

export function isDetachedSupervisor(): boolean {
  return process.send !== undefined && process.env.STRAKE_SANDBOX_SUPERVISOR === 'detached';
}

/** Resolves when the sandbox is ready. On an abort before then, nothing is left running. */
export function startDetached(
  name: string,
  options: { kubernetesVersion?: string; signal: AbortSignal; onProgress(message: string): void },
) {
  const { kubernetesVersion, signal, onProgress } = options;
  return new Promise<SandboxRecord>((resolve, reject) => {
    signal.throwIfAborted();
    const args = [
      'sandbox',
      'up',
      '--name',
      name,
      ...(kubernetesVersion ? ['--kubernetes-version', kubernetesVersion] : []),
    ];
    const supervisor = fork(process.argv[1] ?? '', args, {
      env: { ...process.env, STRAKE_SANDBOX_SUPERVISOR: 'detached' },
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const cancel = () => supervisor.kill();
    signal.addEventListener('abort', cancel);
    let failure = new StrakeError("the sandbox's supervising process ended before it was ready", {
      code: 'unavailable',
    });
    supervisor.on('error', reject).on('close', () => reject(signal.aborted ? signal.reason : failure));
    supervisor.on('message', (report: Report) => {
      if (report.type === 'progress') onProgress(report.message);
      if (report.type === 'failed') failure = new StrakeError(report.message, report.detail);
      if (report.type !== 'ready' || signal.aborted) return;
      signal.removeEventListener('abort', cancel);
      supervisor.disconnect();
      supervisor.unref();
      resolve(report.record);
    });
  });
}

interface Reports {
  onProgress(message: string): void;
  onReady(record: SandboxRecord): void;
}

export async function reportToStarter(supervise: (reports: Reports) => Promise<void>): Promise<void> {
  // The callback takes the error that comes once the starter has left.
  const send = (report: Report) => new Promise((resolve) => process.send?.(report, undefined, undefined, resolve));
  try {
    await supervise({
      onProgress: (message) => void send({ type: 'progress', message }),
      onReady: (record) => void send({ type: 'ready', record }),
    });
  } catch (error) {
    const { code = 'unavailable', details, waysOn } = error instanceof StrakeError ? error : {};
    await send({ type: 'failed', message: messageOf(error), detail: { code, details, waysOn } });
    throw error;
  }
}
