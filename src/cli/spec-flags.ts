import { type Command, Option } from 'commander';
import { commaList } from './flags.ts';

/** A change to an App, a PackageInstall or a Release that has not been made yet. */
export interface SpecFlags {
  spec?: string[];
  ref?: string;
  from?: string;
  controllerNamespace?: string;
}

/** `strake diff` has another use for -f, and so goes without that short name. */
export function addSpecFlags(command: Command, { asFile }: { asFile: boolean }): Command {
  const options = [
    new Option(
      `${asFile ? '-f, ' : ''}--spec <path>`,
      'its changed App, PackageInstall or Release, and the Secrets, ConfigMaps and Packages that change with it',
    ).argParser(commaList),
    new Option('--ref <git-ref>', 'a branch, tag or commit in place of the one that it fetches').conflicts('from'),
    new Option('--from <folder>', 'a local folder in place of what it fetches, or of its chart'),
    new Option('--controller-namespace <name>', "where the controller's configuration is (default: strake-system)"),
  ];
  for (const option of options) command.addOption(option.helpGroup('Comparing an install that the controller runs:'));
  if (asFile)
    command.addOption(
      new Option('--file <path>').hideHelp().argParser((path) => {
        command.setOptionValue('spec', commaList(path, command.getOptionValue('spec')));
      }),
    );
  return command;
}
