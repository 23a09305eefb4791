import type { DeployedStatus } from '../../api/index.ts';
import { counted, printable, StrakeError } from '../../base/index.ts';
import type { DeployEvent } from '../../deploy/index.ts';
import {
  awaitOutcome,
  type ControlledKind,
  type ControlledObjects,
  commandFor,
  describeTarget,
  type FollowOptions,
  installOf,
  type Observed,
  readTarget,
  type Settled,
  type Target,
  type TargetKind,
} from '../../installs/index.ts';
import { colors, print, printJson, printNotice } from '../output.ts';
import { objectName } from '../views/object-name.ts';
import { formatHealth, formatPendingUpgrade } from '../views/reconciled.ts';
import { type RunProgressView, runProgressView } from '../views/run-progress.ts';
import type { Job } from './flags.ts';

/** Shows an object's progress for as long as `wait` takes. */
export async function showingProgress<Result>(
  { client, target, flags, signal }: Job<ControlledKind>,
  wait: (options: FollowOptions, show: RunProgressView['show']) => Promise<Result>,
): Promise<Result> {
  const view = await runProgressView(flags, client);
  return wait(
    {
      signal,
      timeoutMs: flags.waitTimeout,
      onState: ({ status }) => view.show(status?.progress),
      onInterrupted: (cause) => printNotice('warning', `trying again: ${cause}`),
    },
    view.show,
  )
    .catch((error) => {
      if (!signal.aborted) throw error;
      const waysOn = [`the controller goes on; ${commandFor(target, 'status')} follows it`];
      throw new StrakeError('stopped waiting', { code: 'canceled', waysOn });
    })
    .finally(view.close);
}

/** For work on an install's service account, which is worth a word only where it waits or leaves something standing. */
export function showingWaits<Result>(
  { signal }: Job<ControlledKind>,
  work: (run: Observed) => Promise<Result>,
): Promise<Result> {
  const onEvent = (event: DeployEvent) => {
    if (event.type === 'warning') printNotice('warning', event.message);
    if (event.type !== 'waiting' && event.type !== 'left') return;
    const name = objectName(event.key);
    printNotice(
      'notice',
      event.type === 'left' ? `left ${name} standing: ${event.reason}` : `waiting for ${name}: ${event.cause}`,
    );
  };
  return work({ signal, onEvent });
}

/** Follows the run that was asked for to its end, and says how it ended. Undefined with `--wait=false`. */
export async function waitForRun<Kind extends ControlledKind>(job: Job<Kind>): Promise<Settled<Kind> | undefined> {
  const { client, target, flags } = job;
  if (flags.wait === false) return void reportUnawaited(job);
  const settled = await showingProgress(job, (options) => awaitOutcome<Kind>(client, target, options));
  if (flags.json) printJson({ type: 'finished', ...target, outcome: settled.outcome, status: settled.object?.status });
  else print(outcomeLines(target, settled).join('\n'));
  return settled;
}

export function reportUnawaited({ target, flags }: Job<ControlledKind>): void {
  if (flags.json) printJson({ type: 'finished', ...target, outcome: 'requested' });
  else print(`The controller has been asked; ${commandFor(target, 'status')} follows it.`);
}

function outcomeLines(target: Target<ControlledKind>, { outcome, object }: Settled): string[] {
  const name = describeTarget(target);
  if (outcome === 'deleted') return [`${colors.green('Deleted')} ${name}.`];
  if (outcome === 'paused') return [`${colors.yellow('Paused')} ${name}; ${commandFor(target, 'kick')} resumes it.`];
  const { status = {} } = object;
  const health = 'health' in status && status.health?.state !== 'Healthy' ? status.health : undefined;
  const pending = 'pendingUpgrade' in status ? status.pendingUpgrade : undefined;
  return [
    `${outcome === 'held' ? colors.yellow('Holding') : colors.green('Reconciled')} ${name}${printable(factsOf(object))}.`,
    ...(health ? [`Its health: ${formatHealth(health)}`] : []),
    ...(outcome === 'held' ? [`Changes to it wait until ${commandFor(target, 'rollback')} --release`] : []),
    ...(pending ? [formatPendingUpgrade(pending), `${commandFor(target, 'approve')} shows the diff, and asks.`] : []),
  ];
}

function factsOf({ spec, status = {} }: ControlledObjects[ControlledKind]): string {
  const catalog = 'catalog' in status ? status.catalog : undefined;
  if (catalog && 'packages' in catalog) return `: ${counted(catalog.packages, 'package version')}`;
  if (catalog) return `: ${counted(catalog.charts ?? 0, 'chart')} in ${counted(catalog.versions ?? 0, 'version')}`;
  if (!('revision' in status)) return '';
  const { rollback, revision, lastSucceededVersion }: DeployedStatus = status;
  if (rollback) return ` at revision ${rollback.revision}${rollback.version ? `, version ${rollback.version}` : ''}`;
  if ('rollback' in spec && spec.rollback) return ` at revision ${spec.rollback.revision}`;
  return `: ${lastSucceededVersion ? `version ${lastSucceededVersion}, ` : ''}revision ${revision}`;
}

/** An install writes its App's spec, so a change meant for that App is made to the install. */
export async function atSource<Kind extends TargetKind, Flags>(
  job: Job<Kind, Flags>,
): Promise<Job<Kind | 'packageInstall', Flags>> {
  const { client, target, signal } = job;
  const install = target.kind === 'app' && installOf(await readTarget(client, { ...target, kind: 'app' }, signal));
  if (!install) return job;
  printNotice('notice', `this App belongs to the ${describeTarget(install)}, which is acted on instead`);
  return { ...job, target: install };
}
