import type { RunProgress } from '../../api/index.ts';
import { formatDuration, printable } from '../../base/index.ts';
import { stepNames } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { print, printJson } from '../output.ts';
import type { Snapshot } from './live-progress.ts';
import { canRedraw, remindEveryMs } from './progress.ts';

export interface RunProgressView {
  show(progress: RunProgress | undefined): void;
  close(): void;
}

/** The controller's progress: a live view on a terminal, a line for each change in a pipe, JSON with `--json`. */
export async function runProgressView(
  flags: { json?: boolean; debug?: boolean },
  client: KubeClient,
): Promise<RunProgressView> {
  let latest: RunProgress | undefined;
  const snapshot = () => snapshotOf(latest, Date.now() - client.serverTime());
  if (!flags.json && canRedraw(flags)) {
    const { showLive } = await import('./live-progress.ts');
    return {
      show(progress) {
        latest = progress;
      },
      close: showLive(snapshot),
    };
  }

  let shown = new Set<string>();
  const printNews = () => {
    const lines = linesOf(snapshot());
    for (const [key, line] of lines) if (!shown.has(key)) print(line);
    shown = new Set(lines.keys());
  };
  // A wait whose cause does not change must not look like a hang.
  const timer = setInterval(() => {
    shown.clear();
    if (!flags.json) printNews();
  }, remindEveryMs);
  return {
    show(progress) {
      const isNews = JSON.stringify(progress) !== JSON.stringify(latest);
      latest = progress;
      if (!progress || !isNews) return;
      if (flags.json) printJson({ type: 'progress', ...progress });
      else printNews();
    },
    close: () => clearInterval(timer),
  };
}

function snapshotOf(progress: RunProgress | undefined, clockSkewMs: number): Snapshot {
  if (!progress) return { step: 'waiting for the controller', done: 0, total: 0, waits: [] };
  const { step, done = 0, total = 0, waitingFor = [], omitted } = progress;
  const waits = waitingFor.map(({ resource, cause, since = progress.since, details = [] }) => ({
    name: printable(resource),
    since: Date.parse(since) + clockSkewMs,
    cause,
    details,
  }));
  return {
    step: `${stepNames[step] ?? printable(step)}${omitted ? ` (${omitted} more waits)` : ''}`,
    done,
    total,
    waits,
  };
}

/** Each under a key that leaves out the time, which alone is no news. */
function linesOf({ step, done, total, waits }: Snapshot): Map<string, string> {
  const heading = `${step}${total > 0 ? `: ${done} of ${total} done` : ''}`;
  const lines = waits.map(({ name, since, cause, details }): [string, string] => {
    const waited = Date.now() - since >= 2000 ? ` ${formatDuration(Date.now() - since)}` : '';
    const line = [`waiting${waited} for ${name}: ${cause}`, ...details].join('\n  ');
    return [`${name} ${cause}`, printable(line)];
  });
  return new Map([[heading, heading], ...lines]);
}
