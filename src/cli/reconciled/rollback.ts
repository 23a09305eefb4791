import type { Command } from 'commander';
import { printable, StrakeError } from '../../base/index.ts';
import { type Deployable, describeTarget, holdAt, planRollback, releaseHold } from '../../installs/index.ts';
import { requireConsent } from '../confirm.ts';
import { wholeNumber } from '../flags.ts';
import { addTargetFlags, addWaitFlags, runJob, type TargetFlags } from './flags.ts';
import { atSource, waitForRun } from './wait.ts';

interface Flags extends TargetFlags {
  to?: number;
  release?: boolean;
}

export function define(command: Command, kind: Deployable['kind']): void {
  addWaitFlags(addTargetFlags(command, kind, { asks: true }), '30m')
    .argument('[revision]', 'its number (default: the last that succeeded before the present one)', wholeNumber)
    .option('--to <revision>', 'the same, as a flag', wholeNumber)
    .option('--release', 'end the hold, and follow the spec again');
  runJob<Deployable['kind'], Flags>(command, kind, async (named) => {
    const job = await atSource(named);
    const { client, target, flags, signal } = job;
    const number: number | undefined = command.processedArgs[0] ?? flags.to;
    if (flags.release && number !== undefined) {
      throw new StrakeError('--release ends a hold, and takes no revision', { code: 'usage' });
    }
    if (flags.release) await releaseHold(client, target, signal);
    else {
      const plan = await planRollback(client, target, number, signal);
      const { number: chosen, description } = plan.revision;
      await requireConsent(
        job,
        `Hold the ${describeTarget(target)} at revision ${chosen} (${printable(description)})?`,
      );
      await holdAt(client, plan, signal);
    }
    await waitForRun(job);
  });
}
