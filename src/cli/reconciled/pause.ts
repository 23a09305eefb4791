import type { Command } from 'commander';
import { pause, type TargetKind } from '../../installs/index.ts';
import { addTargetFlags, addWaitFlags, runJob } from './flags.ts';
import { atSource, waitForRun } from './wait.ts';

export function define(command: Command, kind: TargetKind): void {
  runJob(addWaitFlags(addTargetFlags(command, kind), '5m'), kind, async (named) => {
    const job = await atSource(named);
    await pause(job.client, job.target, job.signal);
    await waitForRun(job);
  });
}
