import type { Command } from 'commander';
import type { RunSettings } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import {
  type ControlledKind,
  checkDeletable,
  controlOf,
  type Deletion,
  type DeletionRequest,
  deleteGenerated,
  deleteInstall,
  deleteObject,
  describeTarget,
  findTarget,
  type Install,
  installOf,
  installsOfRepository,
  isRemote,
  openSite,
  previewDeletion,
  type Repository,
  type Site,
  siteIn,
  type TargetKind,
} from '../../installs/index.ts';
import { confirm, requireConsent } from '../confirm.ts';
import { connect } from '../connect.ts';
import { colors, mask, print, printJson, printNotice } from '../output.ts';
import { formatChanges, summarize } from '../views/changes.ts';
import { printRepositoryInstalls } from '../views/installs.ts';
import { progressView } from '../views/progress.ts';
import { addTargetFlags, addWaitFlags, installOfJob, type Job, runJob, type TargetFlags } from './flags.ts';
import { reportUnawaited, showingProgress, showingWaits } from './wait.ts';

interface Flags extends TargetFlags {
  noop?: boolean;
  ownRights?: boolean;
  targetKubeconfig?: string;
  targetContext?: string;
}

type Request = Job<TargetKind, Flags>;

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

async function run(job: Request): Promise<void> {
  const { client, target, flags, signal } = job;
  const live = await findTarget(client, target, signal);
  if (!live) return reportAbsent(job);
  const install = target.kind === 'app' && !live.metadata.deletionTimestamp && installOf(live);
  if (install) printNotice('warning', `the ${describeTarget(install)} will make this App again`);
  const { kind } = target;
  if ((kind === 'app' || kind === 'packageInstall') && !live.metadata.finalizers?.length)
    await checkDeletable(await installOfJob({ ...job, target: { ...target, kind } }), { ...flags, orphan: flags.noop });
  const isRepository = target.kind.endsWith('Repository');
  if (isRepository) printRepositoryInstalls(await installsOfRepository(job, live as Repository), 'deleted');
  const brought = isRepository ? 'its packages' : 'what it deployed';
  await requireConsent(job, `Delete the ${describeTarget(target)}, ${flags.noop ? 'but not' : 'and'} ${brought}?`);
  await seeThrough({ ...job, flags: isRepository ? { ...flags, ownRights: false } : flags }, (request) =>
    deleteObject(client, target, live, {
      ...request,
      signal,
      keepResources: flags.noop,
      site: () => reach(job, live.spec),
    }),
  );
}

async function reportAbsent(job: Request): Promise<void> {
  const { client, target, flags } = job;
  const tidied =
    target.kind === 'packageInstall' &&
    (await showingWaits(job, (run) => deleteGenerated(client, { ...target, kind: 'packageInstall' }, run)));
  if (flags.json) printJson({ type: 'finished', ...target, outcome: tidied ? 'deleted' : 'absent' });
  else
    print(
      `There is no ${describeTarget(target)}; ${tidied ? 'deleted what had been made for it' : 'nothing to delete'}.`,
    );
}

/** `strake delete` of what the controller runs. It shows what goes and what stays, as for any app. */
export async function deleteControlled(
  install: Install,
  flags: Flags & { orphan?: boolean; diffRun?: boolean },
): Promise<void> {
  const { target, keepsResources } = controlOf(install);
  const { orphan } = flags;
  if (keepsResources && !orphan) {
    throw new StrakeError(`what the ${install.title} has deployed would go on running: ${keepsResources}`, {
      code: 'needs-consent',
      waysOn: ['add --orphan, if that is what you mean', 'or change its spec first'],
    });
  }
  await checkDeletable(install, flags);
  const { changes, gaps } = await previewDeletion(install, { orphan });
  for (const gap of gaps) printNotice('warning', `not all that it deployed can be shown: ${gap}`);
  if (flags.json) printJson({ type: 'planned', changes, unchanged: 0 });
  else
    print(
      `${formatChanges(changes)}\n${colors.bold(install.title)} on ${install.caller.client.server}: ${summarize(changes, 0)}`,
    );
  if (flags.diffRun) return;

  const job = { ...install.caller, target, flags: { ownRights: false, ...flags } };
  await requireConsent(job, 'Continue?');
  await seeThrough(job, (request) => deleteInstall(install, { ...request, policy: { ...request.policy, orphan } }));
}

/** Where the controller is stuck, offers to finish with the user's own rights, unless `--own-rights=false`. */
async function seeThrough(
  job: Job<ControlledKind, Flags & { orphan?: boolean }>,
  remove: (request: DeletionRequest) => Promise<Deletion>,
): Promise<void> {
  const { target, flags, signal } = job;
  const policy = { wait: flags.wait, waitTimeoutMs: flags.waitTimeout };
  const byController = () =>
    showingProgress(job, (_, onProgress) =>
      showingWaits(job, ({ onEvent }) => remove({ policy, mask, onEvent, onProgress })),
    );
  const withOwnRights = () => {
    const view = progressView(flags);
    return remove({ policy: { ...policy, wait: true }, mask, onEvent: view.onEvent, ownRights: true }).finally(
      view.close,
    );
  };

  let deletion = await (flags.ownRights ? withOwnRights() : byController());
  if (deletion.stuck && flags.ownRights === undefined) {
    printNotice('warning', deletion.stuck.message);
    if (!flags.yes && !(await confirm('Finish the deletion with your own rights?', signal))) throw deletion.stuck;
    printNotice('notice', 'finishing the deletion with your own rights');
    deletion = await withOwnRights();
  }
  if (deletion.stuck) throw deletion.stuck;
  if (deletion.isUnawaited) reportUnawaited(job);
  else if (flags.json) printJson({ type: 'finished', ...target, outcome: 'deleted' });
  else print(`${colors.green(flags.orphan ? 'Let go of' : 'Deleted')} ${describeTarget(target)}.`);
}

async function reach({ client, target, flags, signal }: Request, spec: RunSettings): Promise<Site> {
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
