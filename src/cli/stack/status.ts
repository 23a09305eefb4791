import type { Command } from 'commander';
import { clipped, counted, groupBy, printable, StrakeError, sleep } from '../../base/index.ts';
import { type AppStatus, errorOf, statusOfStack } from '../../stacks/index.ts';
import { duration } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { colors, formatTable, print, printJson, printNotice } from '../output.ts';
import { addStackFlags, stackOf } from './flags.ts';
import { type RunFlags, stackOptionsOf } from './options.ts';

const lookAgainMs = 2000;

const paints: Record<AppStatus['state'], keyof typeof colors> = {
  ready: 'green',
  progressing: 'yellow',
  deleting: 'yellow',
  outside: 'yellow',
  unknown: 'yellow',
  unhealthy: 'red',
  failed: 'red',
  absent: 'dim',
};

export function define(command: Command): void {
  addStackFlags(command)
    .option('--wait', 'wait while an app is progressing, and exit with 1 unless all are then ready')
    .option('--wait-timeout <duration>', 'give up waiting after this long (default: 5m)', duration)
    .action(() => status(command.optsWithGlobals<RunFlags>()));
}

async function status(flags: RunFlags): Promise<void> {
  const { wait, waitTimeout = 5 * 60_000 } = flags;
  const [stack, signal, deadline] = [await stackOf(flags), interruptSignal(), Date.now() + waitTimeout];
  const options = stackOptionsOf(flags, signal, () => {});
  const isOnItsWay = ({ state }: AppStatus) => state === 'progressing' || state === 'deleting';
  let result = await statusOfStack(stack, options);
  for (let told = ''; wait && result.apps.some(isOnItsWay) && Date.now() < deadline; ) {
    const [awaited = ''] = result.apps.filter(isOnItsWay).map(lineOf);
    if (awaited !== told) printNotice('notice', `waiting for ${awaited}`);
    told = awaited;
    await sleep(lookAgainMs, signal);
    result = await statusOfStack(stack, options);
  }

  const { targets, apps, failures } = result;
  if (flags.json) printJson({ type: 'status', stack: stack.name, targets, apps });
  else print([formatGrid(targets, apps), ...causesOf(apps)].join('\n'));
  if (failures.length > 0) throw errorOf(failures);
  const unready = apps.filter(({ state }) => state !== 'ready');
  if (wait && unready.length > 0)
    throw new StrakeError(`${counted(unready.length, 'app is', 'apps are')} not ready`, { code: 'unhealthy' });
}

function formatGrid(targets: readonly string[], apps: readonly AppStatus[]): string {
  const rows = Array.from(
    groupBy(apps, ({ app }) => app),
    ([app, all]) => [
      app,
      ...targets.map(
        (name) =>
          all
            .filter(({ target }) => target === name)
            .map(cellOf)
            .join('; ') || colors.dim('-'),
      ),
    ],
  );
  return formatTable(['APP', ...targets], rows);
}

function cellOf({ state, revision, version, removed }: AppStatus): string {
  const facts = [version && clipped(printable(version), 24), revision && `r${revision}`, removed && '(removed)'];
  return [colors[paints[state]](state), colors.dim(facts.filter(Boolean).join(' '))].join(' ').trimEnd();
}

function lineOf({ target, app, cause, state }: AppStatus): string {
  return `${target}/${app}: ${printable(cause ?? state)}`;
}

function causesOf(apps: readonly AppStatus[]): string[] {
  const lines = [
    ...apps.filter(({ cause }) => cause).map(lineOf),
    ...(apps.some(({ removed }) => removed)
      ? ['A removed app is no longer in the file, and the next deploy deletes it.']
      : []),
  ];
  return lines.length > 0 ? ['', ...lines] : [];
}
