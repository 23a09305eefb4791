import { messageOf } from '../../base/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';
import type { DeployEvent } from '../events.ts';
import { isWebhookConfiguration, isWorkload, setsRules } from '../kinds.ts';
import { blockersOf, leaving } from '../plan/exclusive.ts';
import type { Leaving } from '../plan/quota.ts';
import { isApply, isHook, type RemoveStep, type Step } from '../plan/step.ts';
import type { Want } from '../prepare/want.ts';
import { readAgain } from './read.ts';
import type { Reach } from './schedule.ts';
import type { StepContext } from './step-context.ts';

type Perform = (step: Step, reach: Reach) => Promise<void>;
type Old = Leaving & { step: Step };

/**
 * The old goes only when the new works, unless the new cannot work while the old is there: a renamed object may need its
 * predecessor's port, volume or share of a quota, and a quota or policy that is on its way out may refuse it. This performs
 * the step of such an obstacle ahead of its turn.
 */
export class EarlyPruning {
  readonly #run: StepContext;
  readonly #steps: ReadonlyMap<Key, Step>;
  readonly #perform: Perform;
  readonly #begun = new Map<Step, Promise<void>>();
  readonly #pruned: RemoveStep[];
  readonly #bodies = new Map<Step, Promise<Old[]>>();

  constructor(run: StepContext, steps: readonly Step[], perform: Perform) {
    this.#run = run;
    this.#steps = new Map(steps.filter((step) => !isHook(step)).map((step) => [step.entry.key, step]));
    this.#perform = perform;
    // Webhooks are made last. One that is only renamed must go on guarding the cluster until then.
    const makesWebhook = steps.some((step) => step.action === 'create' && isWebhookConfiguration(step.want.type));
    this.#pruned = steps.flatMap((step) =>
      step.action === 'delete' && !(makesWebhook && isWebhookConfiguration(step.type)) ? step : [],
    );
  }

  async perform(step: Step, reach: Reach): Promise<void> {
    const holders = (isApply(step) && step.displaces?.flatMap((key) => this.#steps.get(key) ?? [])) || [];
    for (const holder of holders) await this.#once(holder, () => {});
    return this.#once(step, reach);
  }

  /** Only the scheduler can tell whether pods get in each other's way, since another node may have room. */
  notice(event: DeployEvent): void {
    const wanted = event.type === 'waiting' && this.#steps.get(event.key)?.want;
    if (!wanted) return;
    const { emit, signal } = this.#run;
    this.makeWay(wanted, [event.cause, ...event.details].join('\n')).catch((error) => {
      if (!signal.aborted) emit({ type: 'warning', message: messageOf(error) });
    });
  }

  /** Prunes now what a refusal, or the cause of a wait, shows to be in the way of `wanted`. False if that is nothing. */
  async makeWay(wanted: Want, cause: string): Promise<boolean> {
    const old = await Promise.all(this.#suspectsFor(wanted).map((step) => this.#read(step)));
    const standing = old.flat().filter(({ step }) => !this.#begun.has(step));
    const removals = blockersOf(wanted.resource, cause, standing).map(({ step }) => {
      const message = `${nameOf(parseKey(step.entry.key))} is pruned early: it is in the way of ${nameOf(wanted.identity)}`;
      this.#run.emit({ type: 'warning', message });
      return this.#once(step, () => {});
    });
    await Promise.all(removals);
    return removals.length > 0;
  }

  #once(step: Step, reach: Reach): Promise<void> {
    const work = this.#begun.get(step) ?? this.#perform(step, reach);
    this.#begun.set(step, work);
    return work;
  }

  #suspectsFor({ type }: Want): RemoveStep[] {
    return this.#pruned.filter(
      (old) => setsRules(old.type) || (isWorkload(type) ? isWorkload(old.type) : old.type.kind === type.kind),
    );
  }

  #read(step: RemoveStep): Promise<Old[]> {
    const { client, signal } = this.#run;
    const reading =
      this.#bodies.get(step) ??
      readAgain(client, step.type, step.entry.key, signal).then((body) =>
        body ? [{ step, ...leaving(step.type, body) }] : [],
      );
    this.#bodies.set(step, reading);
    return reading;
  }
}
