import { type PipelineStatus, statusLimits, type Trouble } from '../../api/index.ts';
import { clipped, clippedLines, timestamp } from '../../base/index.ts';
import { type DeployEvent, Progress } from '../../deploy/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';
import type { ReconcileRun } from '../runtime/index.ts';
import type { ObjectContext } from './kind.ts';

/** A wait that is over sooner is not worth an Event. */
const remarkableWaitMs = 2000;
const outputLines = 100;

export function troubleOf(key: Key, cause: string, since?: number, details: readonly string[] = []): Trouble {
  return {
    resource: nameOf(parseKey(key)),
    cause: clipped(cause, 500),
    since: since === undefined ? undefined : timestamp(since),
    details: details.length > 0 ? clippedLines(details, 15, 300) : undefined,
  };
}

/** As many as a status lists, and how many that leaves out. */
export function listed<Item>(items: readonly Item[]): [shown: Item[], omitted: number | undefined] {
  return [items.slice(0, statusLimits.listed), Math.max(0, items.length - statusLimits.listed) || undefined];
}

/** Turns the engine's events into progress, Events and `status.deploy.stdout`. Call `end` when the engine has returned. */
export function followProgress<Item, Status extends PipelineStatus>(
  context: ObjectContext<Item, Status>,
  run: ReconcileRun,
  step: 'deploy' | 'delete',
): { onEvent(event: DeployEvent): void; end(): void } {
  const { report, log } = context;
  const progress = new Progress();
  const lines: string[] = [];
  let remark: NodeJS.Timeout | undefined;
  const remarkOnWait = () => {
    remark = undefined;
    const [wait] = progress.waits.values();
    if (wait) context.emit('Normal', 'Waiting', `${nameOf(parseKey(wait.key))}: ${wait.cause}`);
  };
  report.step(step);

  function onEvent(event: DeployEvent): void {
    progress.note(event);
    const line = lineOf(event);
    if (line) lines.push(line);
    if (event.type === 'warning') log.warn(event.message);
    if (event.type === 'locked' || event.type === 'waiting') run.stepAside();
    if (event.type === 'waiting') remark ??= setTimeout(remarkOnWait, remarkableWaitMs);
    if (event.type === 'locked') {
      const cause = `process ${event.holder.pid} on ${event.holder.host} is writing it`;
      const waitingFor = [{ resource: "the app's record", cause, since: timestamp(event.since) }];
      report.progress({ waitingFor }, { show: true });
      return;
    }
    const { done, total } = progress;
    const [waits, omitted] = listed([...progress.waits.values()]);
    const waitingFor = waits.map(({ key, cause, since, details }) => troubleOf(key, cause, since, details));
    const isWaiting = waits.length > 0;
    if (step === 'deploy') report.step(isWaiting ? 'wait' : 'deploy');
    // Carvel's clients take the first output for the sign that the deploy has begun.
    if (isWaiting) tellOutput();
    report.progress({ done, total, waitingFor: isWaiting ? waitingFor : undefined, omitted }, { show: isWaiting });
  }

  function tellOutput(): void {
    report.detail('deploy', { stdout: clippedLines(lines, outputLines, 300).join('\n') || 'no changes' });
  }

  function end(): void {
    clearTimeout(remark);
    tellOutput();
  }
  return { onEvent, end };
}

const pastTenses = { create: 'created', update: 'updated', adopt: 'adopted', replace: 'replaced' };

function lineOf(event: DeployEvent): string | undefined {
  if (event.type === 'warning') return `warning: ${event.message}`;
  if (event.type === 'applied') return `${pastTenses[event.action]} ${nameOf(parseKey(event.key))}`;
  if (event.type === 'deleted') return `deleted ${nameOf(parseKey(event.key))}`;
  return event.type === 'left' ? `left ${nameOf(parseKey(event.key))}: ${event.reason}` : undefined;
}
