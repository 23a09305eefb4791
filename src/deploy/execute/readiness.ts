// What a deploy waits for once it has written an object.
import { stringAt, valueAt } from '../../base/index.ts';
import { assess, type HealthRules, type Verdict } from '../../health/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { isJob, isPod } from '../kinds.ts';
import type { Want } from '../prepare/want.ts';
import type { Run } from './run.ts';

/** Waits for the objects of one run. `known` is the latest state of the object that the caller has. */
export class Readiness {
  readonly #run: Run;
  readonly #rules: HealthRules;

  constructor(run: Run, rules: HealthRules) {
    this.#run = run;
    this.#rules = rules;
  }

  /** Resolves to whether there was anything to wait for. */
  async untilHealthy(want: Want, known: LiveObject, onUnblocked: () => void): Promise<boolean> {
    const { waits, record } = this.#run;
    let waited = false;
    const judge = async (live: LiveObject | undefined): Promise<Verdict> => {
      const verdict = live?.metadata.uid === known.metadata.uid ? await assess(live, this.#rules) : vanished(want);
      waited ||= verdict.state !== 'ready';
      return verdict;
    };
    await waits.until({ key: want.key, type: want.type, appId: record.head.id, known, judge, onUnblocked });
    return waited;
  }

  /** For a prerequisite, such as a chart's CRD, which is shared and so carries no label of the app. */
  untilEstablished(want: Want, known: LiveObject): Promise<void> {
    const judge = (live: LiveObject | undefined) => (live ? assess(live, this.#rules) : vanished(want));
    return this.#run.waits.until({ key: want.key, type: want.type, known, judge });
  }

  /** For a hook's Job or Pod, which has to run to its end. */
  untilFinished(want: Want, known: LiveObject): Promise<void> {
    const { waits, record } = this.#run;
    const { key, type } = want;
    const judge = async (live: LiveObject | undefined): Promise<Verdict> => {
      if (live?.metadata.uid !== known.metadata.uid) return vanished(want);
      const verdict = await assess(live, this.#rules);
      const isRunning = verdict.state === 'ready' && isPod(type) && stringAt(live, 'status', 'phase') !== 'Succeeded';
      return isRunning ? { state: 'waiting', cause: 'it is still running' } : verdict;
    };
    return waits.until({ key, type, appId: record.head.id, known, judge });
  }
}

export function cleansUpAfterItself({ type, resource }: Want): boolean {
  return isJob(type) && valueAt(resource, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

function vanished(want: Want): Verdict {
  return cleansUpAfterItself(want)
    ? { state: 'ready' }
    : { state: 'failed', cause: 'someone deleted it while it was waited for' };
}
