import { type Failure, failureOf } from '../../api/index.ts';
import { clippedLines, counted, StrakeError, type Wording } from '../../base/index.ts';
import type { DeployEvent, RunResult } from '../../deploy/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import type { ObjectContext, ObjectRun } from '../pipeline/index.ts';
import type { Installable, InstallationStatus } from './deployable.ts';

/** One run's attempt at what the spec asks for. */
export interface Upgrade {
  /** Changes with the spec, the sources, the values and each kick. */
  id: string;
  deploy(): Promise<unknown>;
  /** After a failed deploy: the revision to go back to. Undefined if there is none, or the deploy changed nothing. */
  rollbackTarget(): Promise<number | undefined>;
  /** Calling it again finishes the same rollback, and makes no further revision. */
  rollBack(to: number, onEvent: (event: DeployEvent) => void): Promise<RunResult>;
  /** Has the revision that runs watched and repaired, in place of a deploy. */
  keepRunning(): Promise<void>;
}

/** Rolls failed upgrades back, and gives one up at `rollbackLimit`. The count is in the status, and outlasts a restart. */
export class Rollbacks {
  readonly #context: ObjectContext<Installable, InstallationStatus>;
  readonly #wording: Wording;

  constructor(context: ObjectContext<Installable, InstallationStatus>, wording: Wording) {
    this.#context = context;
    this.#wording = wording;
  }

  async carryOut(upgrade: Upgrade, { object, signal }: ObjectRun<Installable>): Promise<void> {
    const { report } = this.#context;
    const { rollbackLimit: limit = 0 } = object.spec;
    if (report.status.failedUpgrade?.id !== upgrade.id) this.forget();
    const { failed = 0, failedUpgrade } = report.status;
    if (!failedUpgrade || (failed < limit && !failedUpgrade.rollingBack)) {
      try {
        await upgrade.deploy();
        return this.forget();
      } catch (error) {
        const rollbackTo = limit > 0 && !signal.aborted ? await upgrade.rollbackTarget() : undefined;
        if (rollbackTo === undefined) throw error;
        const failure = failureOf(error, this.#wording);
        report.amend({ failed: failed + 1, failedUpgrade: { id: upgrade.id, failure, rollbackTo, rollingBack: true } });
        // Once the rollback has succeeded, only the status can tell the next process that the upgrade was tried.
        await report.flush();
      }
    }
    if (report.status.failedUpgrade?.rollingBack) await this.#rollBack(upgrade, signal);
    else await upgrade.keepRunning();
    report.step('deploy');
    throw this.#error(limit);
  }

  forget(): void {
    this.#context.report.amend({ failed: undefined, failedUpgrade: undefined });
  }

  /** A rollback that is cut short, or meets an outage, is resumed. One that fails is not: each try would make a revision. */
  async #rollBack(upgrade: Upgrade, signal: AbortSignal): Promise<void> {
    const { report, log } = this.#context;
    const { failedUpgrade } = report.status;
    if (!failedUpgrade) return;
    const left: string[] = [];
    const onEvent = (event: DeployEvent) => {
      if (event.type === 'left') left.push(`${nameOf(parseKey(event.key))} was left standing: ${event.reason}`);
    };
    let rollbackFailure: Failure | undefined;
    try {
      const to = failedUpgrade.rollbackTo;
      if (to === undefined) throw new StrakeError('it was interrupted', { code: 'canceled' });
      const { revision } = await upgrade.rollBack(to, onEvent);
      const message = [`the upgrade failed, and revision ${revision} is a rollback to ${to}`, ...left].join('; ');
      log.warn(message);
      this.#context.emit('Warning', 'RolledBack', message);
    } catch (error) {
      if (signal.aborted || !(error instanceof StrakeError) || error.code === 'unavailable') throw error;
      rollbackFailure = failureOf(error, this.#wording);
    }
    const { failure } = failedUpgrade;
    const details = left.length > 0 ? [...clippedLines(left, 10), ...(failure.details ?? [])] : failure.details;
    report.amend({
      failedUpgrade: { ...failedUpgrade, failure: { ...failure, details }, rollingBack: undefined, rollbackFailure },
    });
  }

  #error(limit: number): StrakeError {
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
      waysOn: ['change the spec, the source or the values, or run strake kick; each starts the count anew'],
    });
  }
}
