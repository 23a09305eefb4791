import type { Command } from 'commander';
import type { Deployable } from '../../installs/index.ts';
import { printHistory } from '../commands/history.ts';
import { addTargetFlags, installOfJob, runJob } from './flags.ts';

export function define(command: Command, kind: Deployable['kind']): void {
  runJob(addTargetFlags(command, kind), kind, async (job) => printHistory(await installOfJob(job), job.flags));
}
