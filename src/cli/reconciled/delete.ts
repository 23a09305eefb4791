import type { Command } from 'commander';
import type { RunSettings } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import {
  awaitDeletion,
  type Deployable,
  deleteGenerated,
  describeTarget,
  failureOf,
  findTarget,
  finishDeletion,
  installOf,
  isRemote,
  openSite,
  type Reconciled,
  requestDeletion,
  type Site,
  siteIn,
  type TargetKind,
} from '../../installs/index.ts';
import { confirm, requireConsent } from '../confirm.ts';
import { connect } from '../connect.ts';
import { colors, print, printJson, printNotice } from '../output.ts';
import { progressView } from '../views/progress.ts';
import { addTargetFlags, addWaitFlags, type Job, runJob, type TargetFlags } from './flags.ts';
import { reportUnawaited, showingProgress, showingWaits } from './wait.ts';

interface Flags extends TargetFlags {
  noop?: boolean;
  ownRights?: boolean;
  targetKubeconfig?: string;
  targetContext?: string;
}

type Deletion = Job<TargetKind, Flags>;

export function define(command: Command, kind: TargetKind): void {
  addWaitFlags(addTargetFlags(command, kind, { asks: true }), '5m');
  if (kind !== 'packageRepository') {
    command
      .option('--noop', 'leave what it deployed standing')
      .option(
        '--own-rights',
        'delete its resources with your rights at once; =false never does (default: if it is stuck)',
      )
      .option('--target-kubeconfig <file>', 'with your rights: reach the other cluster that it deploys to by this file')
      .option('--target-context <name>', 'or by this context');
  }
  runJob<TargetKind, Flags>(command, kind, run);
}

async function run(job: Deletion): Promise<void> {
  const { client, target, flags, signal } = job;
  const name = describeTarget(target);
  const live = await findTarget(client, target, signal);
  if (live) {
    const install = target.kind === 'app' && !live.metadata.deletionTimestamp && installOf(live);
    if (install) printNotice('warning', `the ${describeTarget(install)} will make this App again`);
    const brought = target.kind.endsWith('Repository') ? 'its packages' : 'what it deployed';
    await requireConsent(job, `Delete the ${name}, ${flags.noop ? 'but not' : 'and'} ${brought}?`);
    await requestDeletion(client, target, { uid: live.metadata.uid, keepResources: flags.noop, signal });
    if (flags.wait === false && !flags.ownRights) return reportUnawaited(job);
    await seeThrough(job, live);
  }
  const tidied =
    target.kind === 'packageInstall' &&
    (await showingWaits(job, (run) => deleteGenerated(client, { ...target, kind: 'packageInstall' }, run)));
  if (flags.json) printJson({ type: 'finished', ...target, outcome: live || tidied ? 'deleted' : 'absent' });
  else if (live) print(`${colors.green('Deleted')} ${name}.`);
  else print(`There is no ${name}; ${tidied ? 'deleted what had been made for it' : 'nothing to delete'}.`);
}

async function seeThrough(job: Deletion, live: Reconciled[TargetKind]): Promise<void> {
  const { client, target, flags, signal } = job;
  const { uid } = live.metadata;
  const wait = () => showingProgress(job, (options) => awaitDeletion(client, target, { ...options, uid }));
  const { stuck } = flags.ownRights ? { stuck: undefined } : await wait();
  if (!stuck && !flags.ownRights) return;
  const failure = stuck && failureOf(target, stuck);
  if (target.kind === 'packageRepository' || target.kind === 'helmRepository' || flags.ownRights === false)
    throw failure;
  if (failure) {
    printNotice('warning', failure.message);
    if (!flags.yes && !(await confirm('Finish the deletion with your own rights?', signal))) throw failure;
    printNotice('notice', 'finishing the deletion with your own rights');
  }
  await finish({ ...job, target: { ...target, kind: target.kind } }, live.spec);
}

async function finish(job: Job<Deployable['kind'], Flags>, spec: RunSettings): Promise<void> {
  const { client, target, flags, signal } = job;
  const site = flags.noop || spec.noopDelete ? 'keep-resources' : await reach(job, spec);
  const view = progressView(flags);
  const onSkipped = (problem: string) => printNotice('warning', `skipped: ${problem}`);
  const options = { signal, onEvent: view.onEvent, onSkipped, policy: { waitTimeoutMs: flags.waitTimeout } };
  await finishDeletion(client, target, site, options).finally(view.close);
}

async function reach({ client, target, flags, signal }: Deletion, spec: RunSettings): Promise<Site> {
  const owner = { ...target, spec };
  const { targetKubeconfig, targetContext } = flags;
  if (!isRemote(spec)) return siteIn(client, owner);
  if (targetKubeconfig || targetContext) {
    const kubeconfig = targetKubeconfig ?? flags.kubeconfig;
    return siteIn(await connect({ kubeconfig, context: targetContext, debug: flags.debug }), owner);
  }
  return openSite(client, owner, signal).catch((error) => {
    if (!(error instanceof StrakeError) || error.code === 'canceled') throw error;
    throw new StrakeError(`its resources are in another cluster, and ${error.message}`, {
      code: error.code,
      waysOn: ['name that cluster with --target-kubeconfig or --target-context', '--noop leaves them standing'],
    });
  });
}
