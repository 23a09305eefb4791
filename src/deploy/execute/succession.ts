import { messageOf } from '../../base/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';
import type { DeployEvent } from '../events.ts';
import { isWorkload } from '../kinds.ts';
import { blockersOf, leaving } from '../plan/exclusive.ts';
import type { Leaving } from '../plan/quota.ts';
import { isApply, isHook, type Step } from '../plan/step.ts';
import { readAgain } from './read.ts';
import type { Run } from './run.ts';
import type { Reach } from './schedule.ts';

type Perform = (step: Step, reach: Reach) => Promise<void>;
type OldWorkload = Leaving & { step: Step };

/**
 * The old goes only when the new works, unless the new cannot work while the old is there: a renamed object may need its
 * predecessor's port, volume or share of a quota. This performs such a predecessor's step ahead of its turn.
 */
export class Succession {
  readonly #run: Run;
  readonly #steps: ReadonlyMap<Key, Step>;
  readonly #perform: Perform;
  readonly #begun = new Map<Step, Promise<void>>();
  #oldWorkloads: Promise<OldWorkload[]> | undefined;

  constructor(run: Run, steps: readonly Step[], perform: Perform) {
    this.#run = run;
    this.#steps = new Map(steps.filter((step) => !isHook(step)).map((step) => [step.entry.key, step]));
    this.#perform = perform;
  }

  async perform(step: Step, reach: Reach): Promise<void> {
    const holders = (isApply(step) && step.displaces?.flatMap((key) => this.#steps.get(key) ?? [])) || [];
    for (const holder of holders) await this.#once(holder, () => {});
    return this.#once(step, reach);
  }

  /** Only the scheduler can tell whether pods get in each other's way, since another node may have room. */
  notice(event: DeployEvent): void {
    const wanted = event.type === 'waiting' && this.#steps.get(event.key)?.want;
    if (!wanted || !isWorkload(wanted.type)) return;
    const { emit, signal } = this.#run;
    const makeWay = async () => {
      this.#oldWorkloads ??= this.#readOldWorkloads();
      const cause = [event.cause, ...event.details].join('\n');
      for (const { step } of blockersOf(wanted.resource, cause, await this.#oldWorkloads)) {
        if (this.#begun.has(step)) continue;
        const message = `${nameOf(parseKey(step.entry.key))} is pruned early: ${nameOf(wanted.identity)} cannot start beside it`;
        emit({ type: 'warning', message });
        await this.#once(step, () => {});
      }
    };
    makeWay().catch((error) => {
      if (!signal.aborted) emit({ type: 'warning', message: messageOf(error) });
    });
  }

  #once(step: Step, reach: Reach): Promise<void> {
    const work = this.#begun.get(step) ?? this.#perform(step, reach);
    this.#begun.set(step, work);
    return work;
  }

  async #readOldWorkloads(): Promise<OldWorkload[]> {
    const { client, signal } = this.#run;
    const old = [...this.#steps.values()].flatMap((step) =>
      step.action === 'delete' && isWorkload(step.type) ? step : [],
    );
    const read = old.map(async (step) => {
      const body = await readAgain(client, step.type, step.entry.key, signal);
      return body ? { step, ...leaving(step.type, body) } : [];
    });
    return (await Promise.all(read)).flat();
  }
}
