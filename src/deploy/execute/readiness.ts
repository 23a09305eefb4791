// What a deploy waits for once it has written an object.
import { stringAt } from '../../base/index.ts';
import { assess, EarlierFailure, type HealthRules, jobHealth, type Verdict } from '../../health/index.ts';
import { type LiveObject, nameOf } from '../../manifest/index.ts';
import { isPod } from '../kinds.ts';
import type { Want } from '../prepare/want.ts';
import { cleansUpAfterItself, keepingOutcome, outcomeByEvents } from './self-deleting-job.ts';
import type { StepContext } from './step-context.ts';

type Judge = (live: LiveObject) => Promise<Verdict>;

const vanished: Verdict = { state: 'failed', cause: 'someone deleted it while it was waited for' };

/** Waits for the objects of one run. `known` is the latest state of the object that the caller has. */
export class Readiness {
  readonly #run: StepContext;
  readonly #rules: HealthRules;

  constructor(run: StepContext, rules: HealthRules) {
    this.#run = run;
    this.#rules = rules;
  }

  /** `before` is the object as the plan found it. One that is unchanged and healthy is not reported. */
  async untilHealthy(
    want: Want,
    known: LiveObject,
    { before, announce, onUnblocked }: { before?: LiveObject; announce: boolean; onUnblocked(): void },
  ): Promise<void> {
    const earlier = before && new EarlierFailure(before);
    let waited = false;
    let idleCause: string | undefined;
    const judge: Judge = async (live) => {
      const verdict = await assess(live, this.#rules);
      if (verdict.state === 'idle') idleCause = verdict.cause;
      if (verdict.state === 'ready' || verdict.state === 'idle') return { state: 'ready' };
      waited = true;
      return earlier?.discount(live, verdict) ?? verdict;
    };
    await this.#until(want, known, judge, onUnblocked);
    const { emit } = this.#run;
    if (idleCause) emit({ type: 'warning', message: `${nameOf(want.identity)} is not waited for: ${idleCause}` });
    else if (announce || waited) emit({ type: 'ready', key: want.key });
  }

  /** For a prerequisite, such as a chart's CRD, which is shared and so carries no label of the app. */
  untilEstablished(want: Want, known: LiveObject): Promise<void> {
    const judge = (live: LiveObject | undefined) => (live ? assess(live, this.#rules) : vanished);
    return this.#run.waits.until({ key: want.key, type: want.type, known, judge });
  }

  /** For a hook's Job or Pod, which has to run to its end. */
  untilFinished(want: Want, known: LiveObject): Promise<void> {
    return this.#until(want, known, async (live) => {
      const verdict = await assess(live, this.#rules);
      const isRunning = isPod(want.type) && stringAt(live, 'status', 'phase') !== 'Succeeded';
      return verdict.state === 'ready' && isRunning ? { state: 'waiting', cause: 'it is still running' } : verdict;
    });
  }

  #until(want: Want, known: LiveObject, judge: Judge, onUnblocked?: () => void): Promise<void> {
    const run = this.#run;
    const wait = { key: want.key, type: want.type, known, onUnblocked };
    const isSame = (live: LiveObject | undefined): live is LiveObject => live?.metadata.uid === known.metadata.uid;
    if (!cleansUpAfterItself(want))
      return run.waits.until({
        ...wait,
        appId: run.record.head.id,
        judge: (live) => (isSame(live) ? judge(live) : vanished),
      });

    const judgeJob = (live: LiveObject | undefined) => {
      if (!isSame(live)) return outcomeByEvents(run, known);
      // Its deletion is part of its end.
      const { deletionTimestamp: _, ...metadata } = live.metadata;
      return judge(hasEnded(live) ? { ...live, metadata } : live);
    };
    // With no app's id it gets a watch of its own. The controller's shared one carries no status, and reads too late.
    const until = () => run.waits.until({ ...wait, judge: judgeJob });
    return hasEnded(known) ? until() : keepingOutcome(run, want, known, until);
  }
}

function hasEnded(job: LiveObject): boolean {
  return jobHealth(job).state !== 'waiting';
}
