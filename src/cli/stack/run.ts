// What `stack deploy` and `stack delete` share: the questions, the rollout, the last lines and the exit status.
import { counted, formatDuration, StrakeError } from '../../base/index.ts';
import { type RolloutOptions, rollOut, type TargetRun } from '../../stacks/index.ts';
import { confirm, requireConsent } from '../confirm.ts';
import { colors, print, printJson, printNotice, printUnmasked } from '../output.ts';
import { printDiff } from '../views/changes.ts';
import { type RunFlags, stackOptionsOf } from './options.ts';
import { StackProgress } from './progress.ts';
import { hasWork, printPlan, type Row } from './show-plan.ts';

export class StackRun {
  readonly view: StackProgress;
  readonly options: RolloutOptions;
  readonly #flags: RunFlags;
  /** Apps run side by side, and a terminal takes one question at a time. */
  #asking: Promise<unknown> = Promise.resolve();

  constructor(flags: RunFlags & Pick<RolloutOptions, 'rollbackOnFailure' | 'test'>, signal: AbortSignal) {
    const { rollbackOnFailure, test } = flags;
    this.#flags = flags;
    this.view = new StackProgress(flags);
    this.options = {
      ...stackOptionsOf(flags, signal, this.view.onEvent),
      rollbackOnFailure,
      test,
      approve: this.#approve,
    };
  }

  /** Shows the plan and asks. False for a run that only shows. */
  async review(rows: readonly Row[]): Promise<boolean> {
    const { yes, diffChanges, diffRun, json } = this.#flags;
    await printPlan(rows, { json, fields: Boolean(!yes || diffChanges || diffRun) });
    if (diffRun) return false;
    if (rows.some(hasWork)) await requireConsent({ flags: this.#flags, signal: this.options.signal }, 'Continue?');
    return true;
  }

  async carryOut(stack: string, runs: readonly TargetRun[], options: Parameters<typeof rollOut>[1]): Promise<void> {
    const { view } = this;
    const { state } = view;
    const began = Date.now();
    state.apps.clear();
    for (const { name: target, steps, removals } of runs.toSorted((a, b) => a.wave - b.wave))
      for (const { name: app } of [...steps, ...removals]) state.appOn(target, app);
    const { held } = await view.during(rollOut(runs, options)).finally(async () => {
      const isEventful = state.count('unchanged') < state.apps.size;
      if (view.isLive && isEventful) print(`\n${(await import('./board.ts')).formatBoard(state)}\n`);
    });

    const counts = {
      deployed: state.count('deployed'),
      deleted: state.count('deleted'),
      unchanged: state.count('unchanged'),
    };
    const changed = counts.deployed + counts.deleted > 0;
    // As for a diff, 3 says that there are changes: here, those that are left.
    if (held.length > 0) process.exitCode = 3;
    if (this.#flags.json) {
      const outcome = held.length > 0 ? 'stopped' : changed ? 'changed' : 'unchanged';
      return printJson({ type: 'finished', stack, outcome, ...counts, held });
    }
    const tally = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
    const ms = Date.now() - began;
    const took = `${tally.join(', ')}${tally.length > 0 ? ', ' : ''}in ${ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : formatDuration(ms)}`;
    const where = `the stack ${stack} on ${counted(runs.length, 'target')}`;
    if (held.length > 0) {
      const names = held.map(({ app, target }) => `${app} on ${target}`).join(', ');
      printUnmasked(`${colors.yellow('Stopped')} before ${names}: ${took}. Make a new plan for the rest.`);
    } else if (!changed) printUnmasked(`${colors.green('No changes')} to ${where}.`);
    else printUnmasked(`${colors.green(options.teardown ? 'Deleted from' : 'Deployed')} ${where}: ${took}.`);
  }

  readonly #approve: RolloutOptions['approve'] = async ({ target, app }, proposal) => {
    const { yes, diffChanges, json } = this.#flags;
    if (yes && !diffChanges) return true;
    const changes = await proposal.diff();
    if (changes.length === 0) return true;
    const ask = async () => {
      if (json) printJson({ type: 'diff', target, app, planned: true, changes });
      else {
        print(colors.bold(`── ${app} on ${target}, as it is planned now`));
        printDiff(changes);
      }
      const unanswered = (error: unknown) => {
        if (!(error instanceof StrakeError) || error.code !== 'needs-consent') throw error;
        printNotice('notice', `there is nobody to ask about ${app} on ${target}; --yes would let it go on`);
        return false;
      };
      return yes || confirm(`Continue with ${app} on ${target}?`, this.options.signal).catch(unanswered);
    };
    const answer = this.#asking.then(() => this.view.hidden(ask));
    this.#asking = answer.catch(() => {});
    return answer;
  };
}
