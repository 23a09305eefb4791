// The flags that hold a deploy to a reviewed plan, and that guard its outcome.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { usage } from './flags.ts';

export interface PlanFlags {
  plan?: string;
  expect?: string;
  rollbackOnFailure?: boolean;
  test?: boolean;
}

/** `diff` takes them too, so that it can be given a deploy's very flags, but does not show them. */
export function addSafetyFlags(command: Command, { shown }: { shown: boolean }): Command {
  const options = [
    new Option('--rollback-on-failure', 'undo what a failed run has changed; also --atomic'),
    new Option('--test', "run the chart's tests afterwards, and fail if one does"),
  ];
  for (const option of options) command.addOption(option.hideHelp(!shown));
  return command;
}

/** Whoever names a plan has reviewed it. As under Helm, a rollback on failure implies --wait. */
export function withSafetyImplied<Flags extends PlanFlags & { yes?: boolean; wait?: boolean }>(given: Flags): Flags {
  const { yes, wait, plan, expect, rollbackOnFailure, test } = given;
  if (wait === false && (rollbackOnFailure || test))
    throw usage(`${test ? '--test' : '--rollback-on-failure'} has to wait for the outcome`, 'leave --wait=false out');
  return { ...given, yes: yes || plan !== undefined || expect !== undefined, wait: rollbackOnFailure || wait };
}

export function addExpectFlag(command: Command): Command {
  return command.option('--expect <digest>', 'go on only if the plan has the digest that diff printed', digest);
}

/** An empty variable in a script must not switch the check off. */
function digest(text: string): string {
  if (!/^[\da-f]{32}$/i.test(text.trim())) throw new InvalidArgumentError('A digest has 32 hexadecimal digits.');
  return text.trim().toLowerCase();
}

/** Adds the flags that say what to deploy. A saved plan says that itself, and names its app. */
export function refuseBesidePlan(command: Command, addInputFlags: () => void, tolerated: readonly string[] = []): void {
  const others = new Set(command.options);
  addInputFlags();
  const harmless = ['logs', 'logsAll', 'dangerousAllowDataLoss', ...tolerated];
  const inputs = command.options.filter((option) => !others.has(option) && !harmless.includes(option.attributeName()));
  command.on('option:plan', () => command.options.find(({ long }) => long === '--app')?.makeOptionMandatory(false));
  command.hook('preAction', () => {
    const stray = inputs.find((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
    if (stray && command.getOptionValue('plan') !== undefined)
      throw usage(`${stray.long} cannot be used with --plan, which says what is deployed`, 'give it to diff --save');
  });
}
