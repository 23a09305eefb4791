import { errorAbout } from '../../base/index.ts';
import type { HealthRules } from '../../health/index.ts';
import { ApiError, wasReplaced } from '../../kube/index.ts';
import { type LiveObject, nameOf } from '../../manifest/index.ts';
import { gate, refusalError } from '../destruction/gate.ts';
import { isContainer, runsToAnEnd } from '../kinds.ts';
import { effectivePolicy } from '../ownership/policy.ts';
import type { HookRun } from '../phases.ts';
import { hooksInTheWay, isOwnHook } from '../plan/phases.ts';
import { type ApplyStep, type HookStep, isHook, type Step } from '../plan/step.ts';
import type { Want } from '../prepare/want.ts';
import { ObjectWrite } from './apply.ts';
import { readAgain } from './read.ts';
import { Readiness } from './readiness.ts';
import { refusalTo } from './refusal.ts';
import { untilGone } from './remove.ts';
import { type ApplyContext, writePastWebhooks } from './step-context.ts';

interface Ran extends HookRun {
  step: HookStep;
  live: LiveObject | undefined;
}

/** Sees the hooks of a phase while their objects are still there. */
export type BeforeCleanup = (runs: readonly (HookRun & { live?: LiveObject })[]) => Promise<void>;

/** Performs the steps that run a hook. The order sees to it that they come one at a time. */
export class Hooks {
  readonly #run: ApplyContext;
  readonly #readiness: Readiness;
  readonly #steps: HookStep[];
  readonly #beforeCleanup: BeforeCleanup | undefined;
  #ran: Ran[] = [];

  constructor(
    run: Omit<ApplyContext, 'policy' | 'needsBody'>,
    steps: readonly Step[],
    rules: HealthRules,
    beforeCleanup?: BeforeCleanup,
  ) {
    this.#beforeCleanup = beforeCleanup;
    this.#run = { ...run, policy: effectivePolicy({}), needsBody: () => true };
    this.#readiness = new Readiness(run, rules);
    this.#steps = steps.filter(isHook);
  }

  async perform(step: HookStep): Promise<void> {
    const { client, record, emit, signal } = this.#run;
    const { hook, want } = step;
    const ran: Ran = { step, hook, startedAt: client.serverTime(), endedAt: 0, succeeded: false, live: undefined };
    this.#ran.push(ran);
    try {
      const isPossible = !record.head.deleting || (await this.#hasNamespace(step));
      if (isPossible) ran.live = await this.#make(step);
      else
        emit({
          type: 'warning',
          message: `the ${hook.role} ${nameOf(want.identity)} is not run: its namespace is going`,
        });
      if (ran.live && runsToAnEnd(want.type)) await this.#untilFinished(want, ran.live);
    } catch (error) {
      ran.endedAt = client.serverTime();
      // What the hook has to say matters more than any trouble in tidying up after it.
      if (!signal.aborted) await this.#endPhase(step).catch(() => {});
      throw errorAbout(hook.role, error);
    }
    Object.assign(ran, { endedAt: client.serverTime(), succeeded: true });
    if (step === this.#steps.findLast(({ phase }) => phase === step.phase)) await this.#endPhase(step);
  }

  /** Asks by a dry run, which needs no right to read Namespaces. Any other refusal is left for the real write to report. */
  async #hasNamespace({ want: { type, resource } }: HookStep): Promise<boolean> {
    const { client, signal } = this.#run;
    try {
      await client.create(type, resource, { dryRun: true, metadataOnly: true, retryWebhooks: false, signal });
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const isAbsent = error.status === 404 && error.subject.kind === 'namespaces';
      return !isAbsent && !error.causes.some(({ reason }) => reason === 'NamespaceTerminating');
    }
  }

  async #make(step: HookStep): Promise<LiveObject> {
    const run = this.#run;
    const { want, hook, entry } = step;
    const earlier = await readAgain(run.client, want.type, want.key, run.signal);
    if (earlier && isContainer(want.type)) return earlier;
    if (earlier && !isOwnHook(earlier, run.record.head, run.options.phases))
      throw hooksInTheWay(new Map([[want, earlier]]));

    let apply: ApplyStep = step;
    const spared = earlier && this.#sparedBecause('rerun hook', step, earlier);
    if (earlier && (earlier.metadata.deletionTimestamp || (!spared && (hook.recreate || runsToAnEnd(want.type))))) {
      if (await this.#delete(want, earlier)) await untilGone(run, want.type, earlier);
    } else if (spared && runsToAnEnd(want.type) && step.existing) {
      throw refusalError([{ ...step.existing, act: 'replace', reason: spared, lacksConsent: true }]);
    } else if (earlier) apply = { action: 'update', want, entry, live: earlier };
    const { live, action } = await new ObjectWrite(run, apply, () => {}).complete();
    if (action) run.emit({ type: 'applied', key: want.key, action });
    return live;
  }

  async #untilFinished(want: Want, known: LiveObject): Promise<void> {
    await this.#readiness.untilFinished(want, known);
    this.#run.emit({ type: 'ready', key: want.key });
  }

  /** Deletes in reverse, so that a Job's account outlives it. A hook that failed stays in the app, to be asked about. */
  async #endPhase({ phase }: HookStep): Promise<void> {
    const { options, record, write, emit } = this.#run;
    const runs = this.#ran;
    this.#ran = [];
    await this.#beforeCleanup?.(runs);
    for (const { step, hook, live, succeeded } of runs.toReversed()) {
      const { want } = step;
      const goes = (succeeded ? hook.deleteOnSuccess : hook.deleteOnFailure) && !isContainer(want.type);
      const reason = live && goes && this.#sparedBecause('clean up hook', step, live);
      if (reason) emit({ type: 'left', key: want.key, reason });
      else if (live && goes) {
        await this.#delete(want, live);
        emit({ type: 'deleted', key: want.key });
      }
      const runsAgain = this.#steps.findLast(({ entry }) => entry.key === want.key) !== step;
      if ((succeeded || goes) && !runsAgain && record.entries.get(want.key)?.hook) record.entries.delete(want.key);
    }
    const { journal } = options;
    if (journal) await write((signal) => journal.noteHooks(phase, runs, signal));
  }

  /** An object that this run has made holds no data that was there before it. */
  #sparedBecause(act: 'rerun hook' | 'clean up hook', { existing }: HookStep, live: LiveObject): string | undefined {
    const { tenure = 'created', data = [] } = existing?.live.metadata.uid === live.metadata.uid ? existing : {};
    const ruling = gate({ act, live, tenure, data }, this.#run.options.policy);
    return ruling.outcome === 'destroy' ? undefined : ruling.reason;
  }

  /** True if the object is still terminating. */
  async #delete({ key, type, identity }: Want, { metadata: { uid } }: LiveObject): Promise<boolean> {
    const run = this.#run;
    const send = (signal: AbortSignal) =>
      run.client.delete(type, identity, { preconditions: { uid }, retryWebhooks: false, signal });
    try {
      return (await writePastWebhooks(run, key, send, () => {})) === 'terminating';
    } catch (error) {
      if (wasReplaced(error)) return false;
      throw refusalTo('delete', identity, error);
    }
  }
}
