import type { Command } from 'commander';
import { describeTarget, findTarget, follow, readTarget, type TargetKind } from '../../installs/index.ts';
import { printNotice } from '../output.ts';
import { addTargetFlags, addWaitFlags, runJob, type TargetFlags } from './flags.ts';
import { waitForRun } from './wait.ts';

export function define(command: Command, kind: TargetKind): void {
  addWaitFlags(addTargetFlags(command, kind), '30m').option('--ignore-not-exists', 'wait for it to be created');
  runJob<TargetKind, TargetFlags & { ignoreNotExists?: boolean }>(command, kind, async (job) => {
    const { client, target, flags, signal } = job;
    if (!flags.ignoreNotExists) await readTarget(client, target, signal);
    else if (!(await findTarget(client, target, signal))) {
      printNotice('notice', `waiting for the ${describeTarget(target)} to be created`);
      await follow(client, target, (object) => object, { signal, timeoutMs: flags.waitTimeout });
    }
    await waitForRun(job);
  });
}
