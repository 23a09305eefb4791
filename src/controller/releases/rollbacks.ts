import { type Failure, failureOf, type Release, releaseWording } from '../../api/index.ts';
import { clippedLines, counted, StrakeError } from '../../base/index.ts';
import type { DeployEvent, RunResult } from '../../deploy/index.ts';
import { observeRelease, type ReleaseOptions, repairRelease, rollbackRelease } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import type { ObjectContext } from '../pipeline/index.ts';
import type { Status } from './status.ts';

interface Upgrade {
  client: KubeClient;
  options: ReleaseOptions;
  /** Changes with anything that the upgrade is made from. */
  id: string;
  limit: number | undefined;
}

/** Rolls failed upgrades back, and gives one up at `rollbackLimit`. The count is in the status, and outlasts a restart. */
export class Rollbacks {
  readonly #context: ObjectContext<Release, Status>;

  constructor(context: ObjectContext<Release, Status>) {
    this.#context = context;
  }

  async around(attempt: () => Promise<RunResult>, upgrade: Upgrade): Promise<RunResult> {
    const { report } = this.#context;
    const { client, options, id, limit = 0 } = upgrade;
    if (report.status.failedUpgrade?.id !== id) report.amend({ failed: undefined, failedUpgrade: undefined });
    const { failed = 0, failedUpgrade } = report.status;
    if (failedUpgrade && limit > 0 && failed >= limit) {
      if (failedUpgrade.rollingBack) await this.#rollBack(upgrade);
      else await repairRelease(client, { ...options, policy: { ...options.policy, wait: false } });
      throw this.#failure(limit);
    }
    try {
      const result = await attempt();
      report.amend({ failed: undefined, failedUpgrade: undefined });
      return result;
    } catch (error) {
      if (limit <= 0 || options.signal?.aborted || !(await isHalfUpgraded(upgrade))) throw error;
      report.amend({
        failed: failed + 1,
        failedUpgrade: { id, failure: failureOf(error, releaseWording), rollingBack: true },
      });
      await this.#rollBack(upgrade);
      throw this.#failure(limit);
    }
  }

  /** One that is cut short, or meets an outage, is taken up again. One that fails is not: each try would make a revision. */
  async #rollBack(upgrade: Upgrade): Promise<void> {
    const { client, options } = upgrade;
    const context = this.#context;
    const left: string[] = [];
    const onEvent = (event: DeployEvent) => {
      if (event.type === 'left') left.push(`${nameOf(parseKey(event.key))} was left standing: ${event.reason}`);
      options.onEvent?.(event);
    };
    let rollbackFailure: Failure | undefined;
    try {
      const act = (await isHalfUpgraded(upgrade)) ? rollbackRelease : repairRelease;
      const { release } = await act(client, { ...options, onEvent, policy: { ...options.policy, wait: false } });
      if (release?.operation === 'rollback') {
        const message = [
          `the upgrade failed, and revision ${release.revision} is a ${release.reasons.join()}`,
          ...left,
        ].join('; ');
        context.log.warn(message);
        context.emit('Warning', 'RolledBack', message);
      }
    } catch (error) {
      if (options.signal?.aborted || !(error instanceof StrakeError) || error.code === 'unavailable') throw error;
      rollbackFailure = failureOf(error, releaseWording);
    }
    const { failedUpgrade } = context.report.status;
    if (!failedUpgrade) return;
    const { failure } = failedUpgrade;
    const details = left.length > 0 ? [...clippedLines(left, 10), ...(failure.details ?? [])] : failure.details;
    context.report.amend({
      failedUpgrade: { ...failedUpgrade, failure: { ...failure, details }, rollingBack: undefined, rollbackFailure },
    });
  }

  #failure(limit: number): StrakeError {
    const { failed = 0, failedUpgrade } = this.#context.report.status;
    const { failure, rollbackFailure } = failedUpgrade ?? {};
    const { code = 'unhealthy', message, details = [] } = failure ?? {};
    const undone = rollbackFailure ? 'could not be rolled back' : 'was rolled back';
    const next = failed >= limit ? 'is given up' : 'is tried again';
    const why = rollbackFailure
      ? [`the rollback failed: ${rollbackFailure.message}`, ...(rollbackFailure.details ?? [])]
      : [];
    return new StrakeError(`the upgrade ${undone} after ${counted(failed, 'attempt')}, and ${next}: ${message}`, {
      code,
      details: [...why, ...details],
      waysOn: ['change the spec or its values, which starts the count anew'],
    });
  }
}

/** A first install has nothing to go back to, and a chart that does not render has changed nothing. */
async function isHalfUpgraded({ client, options }: Upgrade): Promise<boolean> {
  const state = await observeRelease(client, options);
  return state?.managed === true && state.canRollBack && state.status !== 'deployed';
}
