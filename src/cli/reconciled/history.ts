import type { Command } from 'commander';
import type { Deployable } from '../../installs/index.ts';
import { printHistory } from '../commands/history.ts';
import { addTargetFlags, runJob } from './flags.ts';
import { locateTarget } from './locate.ts';

export function define(command: Command, kind: Deployable['kind']): void {
  runJob(addTargetFlags(command, kind), kind, async ({ client, target, flags, signal }) =>
    printHistory(await locateTarget(client, target, signal), flags),
  );
}
