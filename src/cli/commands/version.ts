import type { Command } from 'commander';
import { strakeVersion } from '../../base/index.ts';
import type { GlobalFlags } from '../flags.ts';
import { addHidden } from '../kapp-flags.ts';
import { print, printJson } from '../output.ts';

export function define(command: Command): void {
  // Scripts give these to Helm and kubectl, to get no more than this prints.
  addHidden(command, '--short', '--client').action(() => {
    if (command.optsWithGlobals<GlobalFlags>().json) printJson({ version: strakeVersion });
    else print(strakeVersion);
  });
}
