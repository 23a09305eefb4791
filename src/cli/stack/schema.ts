import type { Command } from 'commander';
import { schemaForEditors } from '../../stacks/index.ts';
import { printUnmasked } from '../output.ts';

export function define(command: Command): void {
  command.action(() => printUnmasked(schemaForEditors()));
}
