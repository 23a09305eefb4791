import { formatDuration, printable } from '../base/index.ts';
import {
  type AppRef,
  asksForLogs,
  type DeployEvent,
  type DeployOptions,
  deployApp,
  describeApp,
  type Proposal,
  type RunResult,
} from '../deploy/index.ts';
import type { ReleaseName, ReleaseResult, ReleaseSummary } from '../helm/index.ts';
import type { InstallCallbacks } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { requireConsent } from './confirm.ts';
import { showDeployLogs } from './deploy-logs.ts';
import { colors, mask, print, printJson, printUnmasked } from './output.ts';
import type { RunFlags } from './run-flags.ts';
import { showDiff, showProposal, summaryLine } from './show-diff.ts';
import { describeRelease, formatChanges, summarize } from './views/changes.ts';
import { progressView } from './views/progress.ts';

export interface AppRun {
  client: KubeClient;
  app: AppRef;
  flags: RunFlags;
  signal: AbortSignal;
  /** How the last line begins. */
  done: 'Deployed' | 'Rolled back' | 'Deleted' | 'Let go of';
  /** Whether any pod may want its log shown. */
  hasLogs?: boolean;
  run(hooks: Pick<InstallCallbacks, 'signal' | 'mask' | 'onEvent' | 'approve' | 'onRelease'>): Promise<ReleaseResult>;
}

/** A deploy that is ready to be shown or run, from the flags or from a saved plan. */
export interface PreparedDeploy {
  app: AppRef;
  /** For a chart. */
  release: ReleaseName | undefined;
  /** Whether any pod asks for its log to be shown. */
  asksForLogs: boolean;
  /** Prints the changes, and says whether there are any. */
  show(callbacks: InstallCallbacks): Promise<boolean>;
  run(callbacks: InstallCallbacks): Promise<ReleaseResult>;
}

/** What `deploy`, `rollback` and `delete` share: the question, the progress, the last line and the exit status. */
export async function runApp({ client, app, flags, signal, done, hasLogs, run }: AppRun): Promise<void> {
  const view = progressView(flags);
  const showsDiff = !flags.yes || flags.diffChanges || flags.diffChangesYaml || flags.diffRun;
  let began = Date.now();
  let changes = 0;

  const approve = async (proposal: Proposal) => {
    changes = showsDiff ? await showProposal(client, app, proposal, flags) : proposal.changes.length;
    if (!showsDiff && !flags.json) {
      // A pipe gets a line for each object as it is written, which would not say what is lost or stays.
      const listed = proposal.changes.filter(
        (one) => view.isLive || one.replaces || one.data || one.action === 'release',
      );
      if (listed.length > 0) print(formatChanges(listed));
      printUnmasked(summaryLine(client, app, summarize(proposal.changes, proposal.unchanged)));
    }
    if (flags.diffRun) return false;
    // An update that shows no difference only refreshes the record, and is not worth a question.
    if (changes > 0 || done === 'Deleted' || done === 'Let go of') await requireConsent({ flags, signal }, 'Continue?');
    began = Date.now();
    return true;
  };

  let endLogs = async () => {};
  const onEvent = (event: DeployEvent) => {
    view.onEvent(event);
    if (event.type === 'started' && hasLogs && changes > 0) endLogs = showDeployLogs(client, app, flags);
  };

  const onRelease = (release: ReleaseSummary) => {
    if (!flags.json && release.operation !== 'none') print(describeRelease(release));
  };

  const result = await run({ signal, mask, onEvent, approve, onRelease }).finally(() => endLogs().finally(view.close));
  if (flags.json) printJson({ type: 'finished', app, ...result });
  else if (result.outcome !== 'declined') printUnmasked(lastLine(result, app, done, Date.now() - began, flags));
  const { operation, notes = '' } = (result.outcome !== 'declined' && result.release) || {};
  if ((operation === 'install' || operation === 'upgrade') && notes.trim() && !flags.json)
    print(`\nNOTES:\n${printable(notes.trim())}`);
  setExitStatus(flags, changes > 0);
}

export async function runDeploy(
  client: KubeClient,
  options: DeployOptions,
  flags: RunFlags,
  signal: AbortSignal,
  done: AppRun['done'],
): Promise<void> {
  if (flags.diffRun) return setExitStatus(flags, await showDiff(client, { ...options, signal }, flags));
  const hasLogs =
    flags.wait !== false && flags.logs !== false && (flags.logsAll || options.input.manifests.some(asksForLogs));
  return runApp({
    hasLogs,
    client,
    app: options.app,
    flags,
    signal,
    done,
    run: (hooks) => deployApp(client, { ...options, ...hooks }),
  });
}

/** kapp's convention, for those who ask for it. */
export function setExitStatus({ diffRun, diffExitStatus, applyExitStatus }: RunFlags, changed: boolean): void {
  if (diffRun ? diffExitStatus : applyExitStatus) process.exitCode = changed ? 3 : 2;
}

function lastLine({ outcome, revision }: RunResult, app: AppRef, done: string, ms: number, flags: RunFlags): string {
  const name = `${describeApp(app)}${revision ? `, revision ${revision}` : ''}`;
  if (outcome === 'absent') return `There is no ${name}; nothing to delete.`;
  if (outcome === 'unchanged') return `${colors.green('No changes')} to ${name}.`;
  const took = ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : formatDuration(ms);
  return `${colors.green(done)} ${name}, in ${took}${flags.wait === false ? ', without waiting for the outcome' : ''}.`;
}
