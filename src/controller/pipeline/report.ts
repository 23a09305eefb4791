import type { ConditionType, Failure, PipelineStatus, ProgressStep, RunProgress, StepStatus } from '../../api/index.ts';
import { failureText } from '../../api/index.ts';
import { canonicalJson, clipped, timestamp } from '../../base/index.ts';

/** A run that has found nothing new shows its progress all the same once a step has taken this long. */
const slowStepMs = 10_000;

const descriptions: Record<ConditionType, string> = {
  Reconciling: 'Reconciling',
  ReconcileSucceeded: 'Reconcile succeeded',
  ReconcileFailed: 'Reconcile failed',
  Deleting: 'Deleting',
  DeleteFailed: 'Delete failed',
};

/** Where Carvel's status keeps each step's outcome. */
const sections: Partial<Record<ProgressStep, 'fetch' | 'template' | 'deploy'>> = {
  fetch: 'fetch',
  template: 'template',
  deploy: 'deploy',
  wait: 'deploy',
  delete: 'deploy',
};

/** What a run leaves in `status.progress`. Without `since`, a step that goes on keeps its time. */
export type PendingProgress = Omit<RunProgress, 'since'> & { since?: string };

export interface Sink<Status> {
  soon(status: Status): void;
  write(status: Status): Promise<void>;
}

/** The state of the object that a run's outcome is about. */
export interface RunSubject {
  generation: number | undefined;
  request: string | undefined;
  deleting: boolean;
}

interface RunInProgress extends RunSubject {
  /** The `fetch`, `template` and `deploy` sections so far. They are dropped if the run finds nothing new. */
  draft: PipelineStatus;
  progress?: RunProgress;
  /** What the run before it was left waiting at. */
  earlier?: RunProgress;
  announced: boolean;
  showsProgress: boolean;
}

/**
 * One object's status. A run writes nothing until it has a new generation or request, a change, a wait or a failure.
 * The generation and the condition are only ever set together.
 */
export class Report<Status extends PipelineStatus> {
  #status: Status;
  readonly #sink: Sink<Status>;
  #run: RunInProgress | undefined;
  #slow: NodeJS.Timeout | undefined;

  constructor(status: Status, sink: Sink<Status>) {
    this.#status = status;
    this.#sink = sink;
  }

  get status(): Readonly<Status> {
    return this.#status;
  }

  get condition(): string | undefined {
    return this.#status.conditions?.find(({ status }) => status === 'True')?.type;
  }

  /** Whether the run under way has set the condition to `Reconciling` or `Deleting`. */
  get isAnnounced(): boolean {
    return this.#run?.announced ?? false;
  }

  begin(subject: RunSubject): void {
    this.#run = { ...subject, draft: {}, earlier: this.#status.progress, announced: false, showsProgress: false };
    const { observedGeneration, lastHandledRequest } = this.#status;
    const outcomes = subject.deleting ? ['DeleteFailed'] : ['ReconcileSucceeded', 'ReconcileFailed'];
    const isAnswered = observedGeneration === subject.generation && lastHandledRequest === subject.request;
    if (!isAnswered || !outcomes.includes(this.condition ?? '')) this.announce();
  }

  /** Sets the condition to `Reconciling` or `Deleting`: the run has something to do, so the last result no longer holds. */
  announce(): void {
    const run = this.#run;
    if (!run || run.announced) return;
    Object.assign(run, { announced: true, showsProgress: true });
    this.#set(conditionOf(run.deleting ? 'Deleting' : 'Reconciling', run.generation));
    this.#publish();
  }

  /** Ends the step before as a success, and begins another. */
  step(step: ProgressStep): void {
    const run = this.#run;
    if (!run || run.progress?.step === step) return;
    const [now, section] = [timestamp(), sections[step]];
    if (section !== this.#section) {
      this.#closeSection();
      if (section) run.draft[section] = { updatedAt: now, ...(section !== 'template' && { startedAt: now }) };
      if (run.draft.deploy) run.draft.deploy.kapp ??= this.#status.deploy?.kapp;
    }
    run.progress = { ...run.progress, step, since: now };
    clearTimeout(this.#slow);
    this.#slow = setTimeout(() => this.progress({}, { show: true }), slowStepMs);
    this.#publish();
  }

  /** With `show`, the progress is written even if the run is not announced. The condition stays as it is. */
  progress(fields: Partial<RunProgress>, { show = false } = {}): void {
    const run = this.#run;
    if (!run?.progress) return;
    run.progress = { ...run.progress, ...fields };
    run.showsProgress ||= show;
    this.#publish();
  }

  /** Adds to a step's part of the status. */
  detail<Section extends 'fetch' | 'template' | 'deploy'>(section: Section, fields: PipelineStatus[Section]): void {
    if (this.#run) this.#run.draft[section] = { ...this.#run.draft[section], ...fields };
  }

  /** Sets fields that hold whatever becomes of the run, or with no run under way. Equal values cost nothing. */
  amend(fields: Partial<Status>): void {
    const keys = Object.keys(fields) as (keyof Status)[];
    if (keys.every((key) => canonicalJson(this.#status[key]) === canonicalJson(fields[key]))) return;
    this.#status = { ...this.#status, ...fields };
    this.#sink.soon(this.#status);
  }

  /** Writes the status now. A failure is ignored, since the run's result is written afterwards anyway. */
  flush(): Promise<void> {
    return this.#sink.write(this.#status).catch(() => {});
  }

  /** False if the run found nothing new, which leaves the status as it was. */
  async succeed(progress?: PendingProgress): Promise<boolean> {
    this.#closeSection();
    const run = this.#end(progress);
    const hasChanged = run !== undefined && (run.announced || this.condition !== 'ReconcileSucceeded');
    if (hasChanged) {
      const consecutiveReconcileSuccesses = (this.#status.consecutiveReconcileSuccesses ?? 0) + 1;
      // A rollback skips these steps, and kctrl would take their last failure for the App's.
      for (const step of ['fetch', 'template'] as const)
        if (this.#status[step]?.exitCode) this.#set({ [step]: undefined });
      this.#conclude(run, 'ReconcileSucceeded');
      this.#set({ consecutiveReconcileSuccesses, consecutiveReconcileFailures: undefined });
    }
    await this.#sink.write(this.#status);
    return hasChanged;
  }

  /** Ends the run with the object still `Reconciling` or `Deleting`. A wait that is as before costs no write. */
  async wait(progress?: PendingProgress): Promise<void> {
    this.#closeSection();
    this.announce();
    this.#set({ ...this.#end(progress)?.draft });
    await this.#sink.write(this.#status);
  }

  async fail(failure: Failure, progress?: PendingProgress): Promise<void> {
    this.#closeSection(failure);
    const run = this.#end(progress);
    if (!run) return;
    const consecutiveReconcileFailures = (this.#status.consecutiveReconcileFailures ?? 0) + 1;
    this.#conclude(run, run.deleting ? 'DeleteFailed' : 'ReconcileFailed', failure);
    this.#set({ consecutiveReconcileFailures, consecutiveReconcileSuccesses: undefined });
    await this.#sink.write(this.#status);
  }

  /** Ends a run that was canceled, with no write. The next run goes on from the status as it is. */
  abandon(): void {
    this.#end();
  }

  /** With `stillHolds`, only the pause has changed the spec, so the last result stays. A run that is `canceled` has failed. */
  pause(generation: number | undefined, description: string, how: { stillHolds: boolean; canceled?: boolean }) {
    const wasRunning = this.condition === 'Reconciling';
    if (wasRunning && how.canceled) {
      const failure: Failure = { code: 'canceled', message: 'the run was canceled', waysOn: ['unset spec.canceled'] };
      const { deploy } = this.#status;
      const cutShort = deploy && !deploy.finished && { ...deploy, ...outcomeOf(failure), finished: true };
      this.#set({ ...conditionOf('ReconcileFailed', generation, failure), deploy: cutShort || deploy });
    } else if (wasRunning || !how.stillHolds) {
      this.#set({ conditions: undefined, usefulErrorMessage: undefined, failure: undefined });
    }
    this.#set({ observedGeneration: generation, friendlyDescription: description, progress: undefined });
    return this.#sink.write(this.#status);
  }

  get #section() {
    const step = this.#run?.progress?.step;
    return step && sections[step];
  }

  #closeSection(failure?: Failure): void {
    const section = this.#section;
    if (!section) return;
    this.detail(section, outcomeOf(failure));
    if (section === 'deploy') this.detail(section, { finished: true });
  }

  #end(left?: PendingProgress): RunInProgress | undefined {
    const run = this.#run;
    this.#run = undefined;
    clearTimeout(this.#slow);
    const since = left?.since ?? (run?.earlier?.step === left?.step ? run?.earlier?.since : undefined) ?? timestamp();
    if (left || this.#status.progress) this.#set({ progress: left && summarized({ ...left, since }) });
    return run;
  }

  #conclude(run: RunInProgress, type: ConditionType, failure?: Failure): void {
    this.#set({ ...run.draft, ...conditionOf(type, run.generation, failure), lastHandledRequest: run.request });
  }

  #publish(): void {
    const run = this.#run;
    if (!run?.showsProgress) return;
    this.#set({ ...(run.announced && run.draft), progress: run.progress && summarized(run.progress) });
    this.#sink.soon(this.#status);
  }

  #set(fields: PipelineStatus): void {
    this.#status = { ...this.#status, ...fields };
  }
}

function outcomeOf(failure: Failure | undefined): StepStatus {
  const outcome = failure ? { exitCode: 1, error: failure.message, stderr: failureText(failure) } : { exitCode: 0 };
  return { ...outcome, updatedAt: timestamp() };
}

function summarized(progress: RunProgress): RunProgress {
  const { step, done, total, waitingFor: [wait] = [] } = progress;
  const summary = `${step}${total ? ` ${done}/${total}` : ''}${wait ? `: ${wait.resource}: ${wait.cause}` : ''}`;
  return { ...progress, summary: clipped(summary, 120) };
}

/** All the fields that say how an object stands. */
function conditionOf(type: ConditionType, observedGeneration?: number, failure?: Failure): PipelineStatus {
  return {
    observedGeneration,
    conditions: [{ type, status: 'True', message: failure?.message }],
    friendlyDescription: failure ? `${descriptions[type]}: ${failure.message}` : descriptions[type],
    usefulErrorMessage: failure && failureText(failure),
    failure,
  };
}
