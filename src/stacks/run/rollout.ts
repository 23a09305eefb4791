// Runs a stack's plan: wave by wave, and on each target its apps, then the soak, then the apps that have left.
import { messageOf, Slots } from '../../base/index.ts';
import { type DeployEvent, findRecord, type Proposal } from '../../deploy/index.ts';
import { releaseOf, testRelease } from '../../helm/index.ts';
import { type Undone, type UndoPoint, undoDeploy } from '../../installs/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import { errorOf, type Failure } from '../failures.ts';
import { Reporter } from '../options.ts';
import { isCovered } from '../plan/claims.ts';
import { refuseDataLoss, removeApp } from '../plan/removals.ts';
import { type Outcome, reversed, runByNeeds, wavesOf } from '../schedule.ts';
import { soak } from './soak.ts';
import type { RemovalStep, RolloutOptions, Step, TargetRun } from './steps.ts';

export interface RolloutResult {
  /** The apps before which it has stopped. All that comes after them is untouched. */
  held: { target: string; app: string; reason: string }[];
}

/** `teardown`: the deletions were asked for by name, so they need no further consent to the loss of data. */
type Options = RolloutOptions & { teardown?: boolean };

/** On one target. An app that only waits does not count. */
const writersAtOnce = 8;

/** Throws one error for all that failed, which says what was rolled back and what was left untouched. */
export async function rollOut(targets: readonly TargetRun[], options: Options): Promise<RolloutResult> {
  const waves = wavesOf(targets);
  for (const [index, wave] of waves.entries()) {
    const later = waves.slice(index + 1).flat();
    const hasWork = ({ steps, removals }: TargetRun) => removals.length > 0 || steps.some(({ acts }) => acts);
    const halt = new AbortController();
    const runs = wave.map((target) => new TargetRollout(target, options, halt));
    await Promise.all(runs.map((run) => run.perform({ rechecks: index > 0, soaks: later.some(hasWork) })));

    const [failures, held] = [runs.flatMap((run) => run.failures), runs.flatMap((run) => run.held)];
    if (failures.length === 0 && held.length === 0 && !options.signal.aborted) continue;
    for (const { name: target, steps, removals } of later)
      for (const { name } of [...steps.filter(({ isAssumed }) => !isAssumed), ...removals])
        new Reporter(options, target, name).state('skipped');
    options.signal.throwIfAborted();
    if (failures.length === 0) return { held };
    const untouched = later.length > 0 ? [`untouched: ${later.map(({ name }) => name).join(', ')}`] : [];
    throw errorOf(failures, [...runs.flatMap((run) => run.notes), ...untouched]);
  }
  return { held: [] };
}

class TargetRollout {
  readonly failures: Failure[] = [];
  readonly held: RolloutResult['held'] = [];
  /** What the rollback has done, for the error. */
  readonly notes: string[] = [];
  readonly #target: TargetRun;
  readonly #options: Options;
  /** Ends the soaks of the wave, which are of no use once the rollout cannot go on. */
  readonly #halt: AbortController;
  readonly #slots = new Slots(writersAtOnce, 1);
  readonly #undoPoints = new Map<string, UndoPoint>();
  #hasFailed = false;

  constructor(target: TargetRun, options: Options, halt: AbortController) {
    this.#target = target;
    this.#options = options;
    this.#halt = halt;
  }

  async perform({ rechecks, soaks }: { rechecks: boolean; soaks: boolean }): Promise<void> {
    const { name, steps, removals, soakMs, check } = this.#target;
    const { signal, rollbackOnFailure } = this.#options;
    if (rechecks) await check?.().catch((error) => this.failures.push({ target: name, error }));
    if (this.#goesOn) this.#note(await runByNeeds(steps, (step) => this.#deploy(step)));
    else for (const step of steps) this.#reporter(step).state('skipped');
    const isDone = this.#goesOn && (!soaks || soakMs === 0 || (await this.#soak()));
    if (!isDone) this.#halt.abort();
    if (this.failures.length > 0 && rollbackOnFailure && !signal.aborted) await this.#rollBack();

    // A deleted app has no history to go back to, so this comes after all that may lead to a rollback.
    if (isDone) this.#note(await runByNeeds(reversed(removals), (removal) => this.#remove(removal)));
    else for (const removal of removals) this.#reporter(removal).state('skipped');
    if (!this.#goesOn) this.#halt.abort();
  }

  get #goesOn(): boolean {
    return this.failures.length === 0 && this.held.length === 0 && !this.#options.signal.aborted;
  }

  #reporter({ name }: { name: string }): Reporter {
    return new Reporter(this.#options, this.#target.name, name);
  }

  #note(outcomes: ReadonlyMap<string, Outcome>): void {
    for (const [name, outcome] of outcomes) {
      if (outcome.state === 'skipped') this.#reporter({ name }).state('skipped');
      if (outcome.state === 'failed')
        this.failures.push({ target: this.#target.name, app: name, error: outcome.error });
    }
  }

  #hold({ name }: { name: string }, reason: string): false {
    this.held.push({ target: this.#target.name, app: name, reason });
    this.#reporter({ name }).state('held', { reason });
    return false;
  }

  /** Gives `work` the callbacks of one app's run, in its turn among the target's writers, and reports a failure. */
  async #inTurn<Result>(
    subject: { name: string },
    work: (
      callbacks: Pick<Options, 'signal' | 'evaluators'> & { onEvent(event: DeployEvent): void },
    ) => Promise<Result>,
  ): Promise<Result> {
    const { signal, evaluators } = this.#options;
    const reporter = this.#reporter(subject);
    const release = await this.#slots.take(this, signal);
    const onEvent = (event: DeployEvent) => {
      if (event.type === 'waiting' || event.type === 'locked') release();
      reporter.onEvent(event);
    };
    try {
      return await work({ signal, evaluators, onEvent });
    } catch (error) {
      this.#hasFailed = true;
      reporter.state('failed', { reason: messageOf(error) });
      throw error;
    } finally {
      release();
    }
  }

  #deploy(step: Step): Promise<boolean> {
    const { name, mask, acts } = step;
    const reporter = this.#reporter(step);
    return this.#inTurn(step, async (callbacks) => {
      // It may have waited for its turn since before the failure.
      if (this.#hasFailed) {
        reporter.state('skipped');
        return false;
      }
      if (acts) reporter.state('deploying');
      const result = await step.run({ ...callbacks, mask, onUndoPoint: (point) => this.#undoPoints.set(name, point) });
      if ('held' in result) return this.#hold(step, result.held);
      if (this.#options.test && !step.isAssumed) await this.#test(step, callbacks);
      // An upgrade makes a revision though it may change no object.
      const isDeployed = result.outcome === 'changed' || result.release?.operation === 'upgrade';
      reporter.state(isDeployed ? 'deployed' : 'unchanged', { revision: result.revision });
      return true;
    });
  }

  async #test(step: Step, callbacks: { signal: AbortSignal; onEvent(event: DeployEvent): void }): Promise<void> {
    const { client } = this.#target;
    const { app, mask, waitTimeoutMs } = step;
    const release = releaseOf(await findRecord(client, app, callbacks.signal));
    if (!release) return;
    this.#reporter(step).state('testing');
    await testRelease(client, { ...callbacks, app, release, mask, policy: { waitTimeoutMs } });
  }

  /** False if it did not run to its end. */
  async #soak(): Promise<boolean> {
    const signal = AbortSignal.any([this.#options.signal, this.#halt.signal]);
    try {
      const failure = await soak(this.#target, this.#options, signal);
      if (failure) this.failures.push(failure);
      if (failure?.app) this.#reporter({ name: failure.app }).state('failed', { reason: messageOf(failure.error) });
      return !failure;
    } catch (error) {
      if (!signal.aborted) throw error;
      return false;
    }
  }

  /** An app whose way back fails does not keep the others from theirs. */
  async #rollBack(): Promise<void> {
    const { name: target, client, steps } = this.#target;
    const restored: string[] = [];
    const adopters = [...this.#undoPoints.values()].filter(({ adopts }) => adopts);
    await runByNeeds(reversed(steps), async (step) => {
      const point = this.#undoPoints.get(step.name);
      if (!point) return true;
      const reporter = this.#reporter(step);
      try {
        const undone = await this.#inTurn(step, (callbacks) => {
          reporter.state('rolling-back');
          return undoDeploy(client, takingBackFrom(adopters, point), { ...callbacks, mask: step.mask });
        });
        const revision = undone.outcome === 'rolled-back' ? undone.revision : undefined;
        reporter.state(undone.outcome === 'kept' ? 'failed' : 'rolled-back', {
          revision,
          reason: describeUndone(undone),
        });
        if (undone.outcome === 'kept') this.notes.push(`${reporter.subject} is not rolled back: ${undone.reason}`);
        else restored.push(step.name);
      } catch (error) {
        this.notes.push(`the rollback of ${reporter.subject} has failed too: ${messageOf(error)}`);
      }
      return true;
    });
    if (restored.length > 0) this.notes.push(`rolled back on ${target}: ${restored.join(', ')}`);
  }

  #remove(removal: RemovalStep): Promise<boolean> {
    const { name: target, client, stack } = this.#target;
    const { policy, mask, teardown } = this.#options;
    const reporter = this.#reporter(removal);
    const approve = async (proposal: Proposal) => {
      if (!teardown) refuseDataLoss(proposal.changes, policy);
      const isApproved = removal.expect !== undefined || isCovered(proposal.changes, removal.changes);
      return isApproved || this.#options.approve({ target, app: removal.name }, proposal);
    };
    return this.#inTurn(removal, async (callbacks) => {
      reporter.state('deleting');
      // What it needs may go only once it is gone.
      const own = this.#target.removals.some(({ name, needs }) => name === removal.name && needs.length > 0)
        ? { ...policy, wait: true }
        : policy;
      const { outcome } = await removeApp(client, removal.app, stack, own, {
        ...callbacks,
        mask,
        approve,
        expect: removal.expect,
      });
      if (outcome === 'declined') return this.#hold(removal, 'its deletion was not approved');
      reporter.state('deleted');
      return true;
    });
  }
}

/** Lets an app have the objects back that other apps have taken from it in this run. */
function takingBackFrom(adopters: readonly UndoPoint[], point: UndoPoint): UndoPoint {
  const { ownership = {} } = point.policy;
  const { adoptFrom = [] } = ownership;
  const others = adopters.flatMap((other) => (other === point ? [] : other.app));
  if (adoptFrom === 'any' || others.length === 0) return point;
  return { ...point, policy: { ...point.policy, ownership: { ...ownership, adoptFrom: [...adoptFrom, ...others] } } };
}

function describeUndone(undone: Undone): string {
  if (undone.outcome === 'kept') return `not rolled back: ${undone.reason}`;
  if (undone.outcome === 'rolled-back') return `to revision ${undone.to}`;
  const left = undone.left.map((key) => nameOf(parseKey(key))).join(', ');
  return `removed, as it was not there before${left && `, but for its data: ${left}`}`;
}
