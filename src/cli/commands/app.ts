import type { Command } from 'commander';
import { StrakeError } from '../../base/index.ts';
import type { CommandTable } from '../command-tree.ts';
import { commonCommands, deploymentCommands } from '../reconciled/tables.ts';

/** A command of kctrl's that Strake does not have. Whatever its flags, it says what does the job here. */
function pointer(name: string, ...waysOn: string[]) {
  const refuse = () => {
    throw new StrakeError(`kctrl's ${name} has no counterpart of that name`, { code: 'unsupported', waysOn });
  };
  return { define: (command: Command) => void command.allowUnknownOption().allowExcessArguments().action(refuse) };
}

const authoring = (verb: string) => ({
  summary: "kctrl's",
  hidden: true as const,
  load: async () =>
    pointer(
      `app ${verb}`,
      `strake package ${verb} does it for a package, whose spec.template.spec is an App's spec`,
      'strake bundle push -b REF -f FOLDER pushes files for an App to fetch',
    ),
});

export const dev = pointer(
  'dev',
  'render an App or a Package here, and deploy that: strake render -f app.yml | strake deploy -a NAME -f - -y',
  'strake render --from FOLDER takes local files in place of its sources',
);

export const commands: CommandTable = {
  ...commonCommands('app'),
  ...deploymentCommands('app'),
  init: authoring('init'),
  release: authoring('release'),
};
