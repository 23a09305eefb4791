import type { Command } from 'commander';
import { stackSchema } from '../../stacks/index.ts';
import { printUnmasked } from '../output.ts';

export function define(command: Command): void {
  command.action(() => {
    const header = { $schema: 'http://json-schema.org/draft-07/schema#', title: 'Strake stack' };
    printUnmasked(JSON.stringify({ ...header, ...stackSchema }, undefined, 2));
  });
}
