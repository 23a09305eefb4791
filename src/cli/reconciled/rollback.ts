import type { Command } from 'commander';
import { printable, StrakeError } from '../../base/index.ts';
import {
  controlOf,
  type Deployable,
  endHold,
  type Install,
  revisionToRestore,
  rollBackInstall,
} from '../../installs/index.ts';
import { requireConsent } from '../confirm.ts';
import { wholeNumber } from '../flags.ts';
import { print } from '../output.ts';
import { addTargetFlags, addWaitFlags, installOfJob, runJob, type TargetFlags } from './flags.ts';
import { atSource, waitForRun } from './wait.ts';

interface Flags extends TargetFlags {
  to?: number;
  release?: boolean;
  diffRun?: boolean;
}

export function define(command: Command, kind: Deployable['kind']): void {
  addWaitFlags(addTargetFlags(command, kind, { asks: true }), '30m')
    .argument('[revision]', 'its number (default: the last that succeeded before the present one)', wholeNumber)
    .option('--to <revision>', 'the same, as a flag', wholeNumber)
    .option('--release', 'end the hold, and follow the spec again');
  runJob<Deployable['kind'], Flags>(command, kind, async (named) => {
    const { flags } = named;
    const to: number | undefined = command.processedArgs[0] ?? flags.to;
    await holdOrRelease(await installOfJob(await atSource(named)), { ...flags, to });
  });
}

/** Has the controller hold an install at a revision, or follow its spec again. */
export async function holdOrRelease(install: Install, flags: Flags): Promise<void> {
  const job = { ...install.caller, target: controlOf(install).target, flags };
  if (flags.release && (flags.to !== undefined || flags.diffRun))
    throw new StrakeError('--release ends a hold, and takes no revision and no --diff-run', { code: 'usage' });
  if (flags.release) await endHold(install);
  else {
    const { number, description } = await revisionToRestore(install, flags.to);
    const hold = `the ${install.title} at revision ${number} (${printable(description)})`;
    if (flags.diffRun) return print(`This would hold ${hold}.`);
    await requireConsent(job, `Hold ${hold}?`);
    await rollBackInstall(install, { to: number });
  }
  await waitForRun(job);
}
