import { builtin } from '../../kube/index.ts';
import { isInstall, isStatefulSet, isWorkload } from '../kinds.ts';
import type { RemoveStep } from '../plan/step.ts';
import { Dependants } from './dependants.ts';
import { remove, untilGone } from './remove.ts';
import type { Reach } from './schedule.ts';
import type { StepContext } from './step-context.ts';

/** Performs the steps that delete or release an object. */
export class Removals {
  readonly #run: StepContext;
  readonly #dependants: Dependants;
  readonly #withClaims: boolean;

  /** `withClaims`: also delete the claims that a StatefulSet's template marks for it. A prune never does. */
  constructor(run: StepContext, withClaims: boolean) {
    this.#run = run;
    this.#dependants = new Dependants(run);
    this.#withClaims = withClaims;
  }

  async perform(step: RemoveStep, reach: Reach): Promise<void> {
    const run = this.#run;
    const { type } = step;
    const { key } = step.entry;
    const deletes = step.action === 'delete';
    const wait = run.options.policy.wait !== false;
    const pods = deletes && wait && isWorkload(type) ? await this.#dependants.podsOf(step.live) : [];
    const claims =
      deletes && this.#withClaims && isStatefulSet(type) ? await this.#dependants.deleteClaimsOf(step) : [];

    const removal = await remove(run, step, () => reach('written'));
    reach('written');
    if (removal.state === 'left') {
      run.doomed.delete(step.live.metadata.uid);
      run.emit({ type: 'left', key, reason: removal.reason });
    } else {
      // An install's finalizer needs the service account that may be next to go.
      if (removal.state === 'terminating' && (wait || isInstall(type))) await untilGone(run, type, removal.live);
      for (const pod of pods) await untilGone(run, builtin.pod, pod, key);
      for (const claim of wait ? claims : []) await untilGone(run, builtin.persistentVolumeClaim, claim, key);
      run.emit({ type: 'deleted', key });
    }
    if (!run.record.head.deleting) run.record.entries.delete(key);
  }
}
