import { counted, StrakeError } from '../../base/index.ts';
import type { RunResult } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import {
  observeRelease,
  type Release,
  type ReleaseOptions,
  repairRelease,
  rollbackRelease,
} from '../../packaging/index.ts';
import { failureOf, type Host } from '../pipeline/index.ts';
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
  readonly #host: Host<Release, Status>;

  constructor(host: Host<Release, Status>) {
    this.#host = host;
  }

  async around(attempt: () => Promise<RunResult>, upgrade: Upgrade): Promise<RunResult> {
    const { report } = this.#host;
    const { client, options, id, limit = 0 } = upgrade;
    if (report.status.failedUpgrade?.id !== id) report.amend({ failed: undefined, failedUpgrade: undefined });
    const { failed = 0, failedUpgrade } = report.status;
    if (failedUpgrade && limit > 0 && failed >= limit) {
      if (failedUpgrade.rollingBack) await this.#rollBack(upgrade);
      else await repairRelease(client, { ...options, wait: false });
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
        failedUpgrade: { id, failure: failureOf(error), rollingBack: true },
      });
      await this.#rollBack(upgrade);
      throw this.#failure(limit);
    }
  }

  /** One that is cut short is taken up again. One that fails is not: each try would make a revision. */
  async #rollBack(upgrade: Upgrade): Promise<void> {
    const { client, options } = upgrade;
    const host = this.#host;
    try {
      const act = (await isHalfUpgraded(upgrade)) ? rollbackRelease : repairRelease;
      const { release } = await act(client, { ...options, wait: false });
      if (release?.operation !== 'rollback') return;
      const message = `the upgrade failed, and revision ${release.revision} is a ${release.reasons.join()}`;
      host.log.warn(message);
      host.emit('Warning', 'RolledBack', message);
    } finally {
      const { failedUpgrade } = host.report.status;
      if (failedUpgrade && !options.signal?.aborted)
        host.report.amend({ failedUpgrade: { ...failedUpgrade, rollingBack: undefined } });
    }
  }

  #failure(limit: number): StrakeError {
    const { failed = 0, failedUpgrade } = this.#host.report.status;
    const { code = 'unhealthy', message, details } = failedUpgrade?.failure ?? {};
    const fate = failed >= limit ? 'is given up' : 'is tried again';
    return new StrakeError(`the upgrade was rolled back after ${counted(failed, 'attempt')}, and ${fate}: ${message}`, {
      code,
      details,
      waysOn: ['change the spec or its values, which starts the count anew'],
    });
  }
}

/** A first install has nothing to go back to, and a chart that does not render has changed nothing. */
async function isHalfUpgraded({ client, options }: Upgrade): Promise<boolean> {
  const state = await observeRelease(client, options);
  return state?.managed === true && state.canRollBack && state.status !== 'deployed';
}
