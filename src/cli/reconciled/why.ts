import type { Command } from 'commander';
import type { Deployable } from '../../installs/index.ts';
import { addFilterFlags, type FilterFlags } from '../app-flags.ts';
import { printCauses } from '../commands/why.ts';
import { addTargetFlags, installOfJob, runJob, type TargetFlags } from './flags.ts';

export function define(command: Command, kind: Deployable['kind']): void {
  addFilterFlags(addTargetFlags(command, kind));
  runJob<Deployable['kind'], TargetFlags & FilterFlags>(command, kind, async (job) =>
    printCauses(await installOfJob(job), job.flags),
  );
}
