// `--rollback-on-failure`.
import { messageOf, StrakeError } from '../base/index.ts';
import { describeApp } from '../deploy/index.ts';
import { type Undone, type UndoPoint, undoDeploy } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { evaluators } from './evaluators.ts';
import { colors, mask, print, printJson, printNotice } from './output.ts';
import { objectName } from './views/object-name.ts';
import { progressView } from './views/progress.ts';

interface FailedRun {
  client: KubeClient;
  /** Absent where the run has changed nothing that could be undone. */
  point: UndoPoint | undefined;
  flags: { json?: boolean; debug?: boolean };
  signal: AbortSignal;
}

/** Undoes a failed run, says what has come of that, and gives the error that the command ends with. */
export async function undoAfter(failure: unknown, { client, point, flags, signal }: FailedRun): Promise<unknown> {
  if (!point || signal.aborted) {
    printNotice(
      'notice',
      `nothing is undone: ${point ? 'the run was interrupted' : 'this run has rolled out no change'}`,
    );
    return failure;
  }
  const { app } = point;
  printNotice('warning', `revision ${point.revision} has failed: ${messageOf(failure)}`);
  const view = progressView(flags);
  try {
    const undone = await undoDeploy(client, point, { signal, mask, evaluators, onEvent: view.onEvent }).finally(
      view.close,
    );
    if (flags.json) printJson({ type: 'undone', app, ...undone });
    else if (undone.outcome === 'kept') printNotice('notice', `nothing is undone: ${undone.reason}`);
    else print(describeUndone(describeApp(app), undone));
    return failure;
  } catch (error) {
    if (!(error instanceof StrakeError)) throw error;
    const { code, details } = failure instanceof StrakeError ? failure : { code: error.code, details: [] };
    return new StrakeError(messageOf(failure), {
      code,
      details: [...details, `undoing it has failed too: ${error.message}`, ...error.details.map((line) => `  ${line}`)],
      waysOn: [...error.waysOn, `see how the app stands: strake why -a ${app.name} -n ${app.namespace}`],
    });
  }
}

function describeUndone(name: string, undone: Exclude<Undone, { outcome: 'kept' }>): string {
  if (undone.outcome === 'rolled-back')
    return `${colors.yellow('Rolled back')} ${name} to revision ${undone.to}, as revision ${undone.revision}.`;
  const left = undone.left.map(objectName).join(', ');
  return `${colors.yellow('Removed')} the failed first install of ${name}${left && `, but for its data: ${left}`}.`;
}
