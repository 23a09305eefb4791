import { objectsAt, sleep, stringsAt } from '../../base/index.ts';
import type { HealthRules } from '../../health/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { baselineOf, fingerprintOf, hasSameData } from '../fields/drift.ts';
import { isSecret, isWebhookConfiguration, isWorkload } from '../kinds.ts';
import { isApply, phaseOf, type Step } from '../plan/step.ts';
import type { Want } from '../prepare/want.ts';
import { type Applied, ObjectWrite } from './apply.ts';
import { readAgain } from './read.ts';
import { Readiness } from './readiness.ts';
import { stamp } from './remove.ts';
import type { Reach } from './schedule.ts';
import type { ApplyContext } from './step-context.ts';
import { upgradeCrd } from './upgrade-crd.ts';

/** How long a webhook on pods is held back for the app's own pods. It may be what they wait for. */
const podHeadStartMs = 3000;

/** Performs the steps that make, change or check a wanted object. */
export class Upserts {
  readonly #run: ApplyContext;
  readonly #readiness: Readiness;
  readonly #rollouts: Promise<unknown>[] = [];

  constructor(run: ApplyContext, rules: HealthRules) {
    this.#run = run;
    this.#readiness = new Readiness(run, rules);
  }

  async perform(planned: Step, reach: Reach): Promise<void> {
    const { emit, record, options } = this.#run;
    const step =
      planned.action === 'keep' && options.phases?.before?.length ? await this.#afterHooks(planned) : planned;
    const { key } = step.entry;
    if (step.action === 'share') return this.#untilPresent(step.want, step.live);
    if (step.action === 'keep') return this.#untilHealthy(step.want, step.live, reach, false, step.live);
    if (step.action === 'stamp') {
      const live = await stamp(this.#run, step, () => reach('written'));
      if (!live) return;
      record.entries.set(key, { ...step.entry, uid: live.metadata.uid });
      emit({ type: 'applied', key, action: 'adopt' });
      return step.want && this.#untilHealthy(step.want, live, reach, true, step.live);
    }
    if (!isApply(step)) return;

    const { want } = step;
    if (step.action === 'update' && step.phase)
      return this.#untilEstablished(want, await upgradeCrd(this.#run, step), step.action);
    if (step.action === 'create' && blocksPods(want)) await this.#letPodsStart();
    const { live, entry, action } = await new ObjectWrite(this.#run, step, () => reach('written')).complete();
    if (phaseOf(step) === 'prerequisite') return this.#untilEstablished(want, live, action);
    const filledIn = (isSecret(want.type) && !hasSameData(want.resource, live)) || undefined;
    record.entries.set(key, action ? { ...entry, ...baselineOf(live), hash: want.hash, filledIn } : entry);
    if (!action) return;
    emit({ type: 'applied', key, action });
    const healthy = this.#untilHealthy(want, live, reach, true, 'live' in step ? step.live : undefined);
    if (isWorkload(want.type))
      this.#rollouts.push(this.#run.needsBody(want) ? healthy.catch(() => {}) : new Promise(() => {}));
    return healthy;
  }

  /** A hook may have changed what the plan found in order, as when it scales a workload down for a migration. */
  async #afterHooks(step: Step & { action: 'keep' }): Promise<Step> {
    const { want, entry } = step;
    const live = await readAgain(this.#run.client, want.type, want.key, this.#run.signal);
    const isIntact = live?.metadata.uid === step.live.metadata.uid && fingerprintOf(live) === fingerprintOf(step.live);
    return isIntact ? { ...step, live } : { action: 'update', want, entry, live: step.live };
  }

  /** Controllers make pods a moment after the workload is written, and a webhook whose server is among them would refuse them. */
  async #letPodsStart(): Promise<void> {
    const enough = new AbortController();
    const signal = AbortSignal.any([enough.signal, this.#run.signal]);
    await Promise.race([Promise.all(this.#rollouts), sleep(podHeadStartMs, signal).catch(() => {})]);
    enough.abort();
  }

  async #untilHealthy(
    want: Want,
    known: LiveObject,
    reach: Reach,
    announce: boolean,
    before?: LiveObject,
  ): Promise<void> {
    reach('written');
    if (!this.#run.needsBody(want)) return;
    await this.#readiness.untilHealthy(want, known, { before, announce, onUnblocked: () => reach('settled') });
    const { entries } = this.#run.record;
    const entry = entries.get(want.key);
    if (entry?.selfDeleting) entries.set(want.key, { ...entry, selfDeleting: 'completed' });
  }

  async #untilEstablished(want: Want, known: LiveObject, action: Applied['action']): Promise<void> {
    if (action) this.#run.emit({ type: 'applied', key: want.key, action });
    if (this.#run.needsBody(want)) await this.#readiness.untilEstablished(want, known);
  }

  async #untilPresent({ key, type }: Want, known: LiveObject | undefined): Promise<void> {
    if (known) return;
    const cause = 'it does not exist yet, and is for someone else to create';
    await this.#run.waits.until({
      key,
      type,
      known,
      judge: (live) => (live ? { state: 'ready' } : { state: 'waiting', cause }),
    });
    this.#run.emit({ type: 'ready', key });
  }
}

function blocksPods({ type, resource }: Want): boolean {
  if (!isWebhookConfiguration(type)) return false;
  const strict = objectsAt(resource, 'webhooks').filter(({ failurePolicy }) => failurePolicy !== 'Ignore');
  const rules = strict.flatMap((webhook) => objectsAt(webhook, 'rules'));
  return rules.some(
    (rule) =>
      stringsAt(rule, 'apiGroups').some((group) => ['', '*', 'apps'].includes(group)) &&
      stringsAt(rule, 'resources').some((name) => /^(pods|replicasets|\*|\*\/\*)$/.test(name)),
  );
}
