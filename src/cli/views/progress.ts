import { formatDuration, printable } from '../../base/index.ts';
import { type DeployEvent, Progress, type Waiting } from '../../deploy/index.ts';
import { colors, flushGathered, print, printGathered, printJson, printNotice } from '../output.ts';
import { objectName } from './object-name.ts';

export interface ProgressView {
  /** It redraws itself, and leaves no line for each object. */
  isLive: boolean;
  onEvent(event: DeployEvent): void;
  close(): void;
}

export const remindEveryMs = 15_000;

export function canRedraw(flags: { debug?: boolean }): boolean {
  return Boolean(process.stdout.isTTY) && process.env.TERM !== 'dumb' && !flags.debug;
}

/** A terminal gets a live view, a pipe plain lines, and `--json` the events themselves. */
export function progressView(flags: { json?: boolean; debug?: boolean }): ProgressView {
  if (flags.json) return { isLive: false, onEvent: printJson, close() {} };
  const isLive = canRedraw(flags);
  const progress = new Progress();
  let stop = () => {};
  let started = false;
  let closed = false;

  const start = async () => {
    started = true;
    if (!isLive) {
      // A wait whose cause does not change must not look like a hang.
      const remind = () => {
        for (const wait of progress.waits.values())
          if (Date.now() - wait.since >= remindEveryMs) print(waitingLine(wait));
      };
      const timer = setInterval(remind, remindEveryMs);
      stop = () => clearInterval(timer);
      return;
    }
    const { showLive } = await import('./live-progress.ts');
    const waits = () => [...progress.waits.values()].map((wait) => ({ ...wait, name: objectName(wait.key) }));
    if (!closed) stop = showLive(() => ({ done: progress.done, total: progress.total, waits: waits() }));
  };

  return {
    isLive,
    onEvent(event) {
      const repeats = event.type === 'waiting' && progress.waits.get(event.key)?.cause === event.cause;
      progress.note(event);
      if (event.type === 'started' && !started) void start();
      if (event.type === 'warning') printNotice('warning', event.message);
      const lasting = event.type === 'left' || event.type === 'locked' || (event.type === 'waiting' && !started);
      const line = repeats || (isLive && !lasting) ? undefined : plainLine(event);
      if (line) (isOnlyNames(event) ? printGathered : print)(line);
    },
    close() {
      closed = true;
      flushGathered();
      stop();
    },
  };
}

/** Its line names an object that the cluster has had. Such a name is public, so the run's secrets need not be indexed for it. */
function isOnlyNames({ type }: DeployEvent): boolean {
  return type === 'applied' || type === 'deleted' || type === 'ready';
}

const pastTense = { create: 'created', update: 'updated', adopt: 'adopted', replace: 'replaced' };

export function waitingLine({ key, since, cause, details }: Waiting): string {
  const waited = Date.now() - since;
  const line = `waiting${waited >= 1000 ? ` ${formatDuration(waited)}` : ''} for ${objectName(key)}: ${printable(cause)}`;
  return [line, ...details.map((detail) => `  ${printable(detail)}`)].join('\n');
}

// No default branch: a new type of event fails to compile until it is handled.
export function plainLine(event: DeployEvent): string | undefined {
  switch (event.type) {
    case 'locked':
      return `waiting for another run to finish writing this app: process ${event.holder.pid} on ${printable(event.holder.host)}`;
    case 'applied':
      return `${pastTense[event.action]} ${objectName(event.key)}`;
    case 'deleted':
    case 'ready':
      return `${event.type} ${objectName(event.key)}`;
    case 'left':
      return `${colors.cyan('left')} ${objectName(event.key)} standing: ${printable(event.reason)}`;
    case 'waiting':
      return waitingLine(event);
    case 'planned':
    case 'started':
    case 'done':
    case 'warning':
      return undefined;
  }
}
