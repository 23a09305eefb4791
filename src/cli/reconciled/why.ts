import type { Command } from 'commander';
import type { Deployable } from '../../installs/index.ts';
import { addFilterFlags, type FilterFlags } from '../app-flags.ts';
import { printCauses } from '../commands/why.ts';
import { addTargetFlags, runJob, type TargetFlags } from './flags.ts';
import { locateTarget } from './locate.ts';

export function define(command: Command, kind: Deployable['kind']): void {
  addFilterFlags(addTargetFlags(command, kind));
  runJob<Deployable['kind'], TargetFlags & FilterFlags>(command, kind, async ({ client, target, flags, signal }) =>
    printCauses(await locateTarget(client, target, signal), flags, signal),
  );
}
