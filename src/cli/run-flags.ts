import { type Command, Option } from 'commander';
import type { RunPolicy } from '../deploy/index.ts';
import { type AppFlags, addAppFlags, type FilterFlags, filterSpecOf } from './app-flags.ts';
import { duration, wholeNumber } from './flags.ts';
import { acceptWithNotice, addHidden, refuse } from './kapp-flags.ts';

/** The flags of the commands that change an app. */
export interface RunFlags extends AppFlags, FilterFlags {
  yes?: boolean;
  wait?: boolean;
  waitTimeout?: number;
  waitResourceTimeout?: number;
  applyTimeout?: number;
  applyConcurrency?: number;
  exitEarlyOnApplyError?: boolean;
  exitEarlyOnWaitError?: boolean;
  diffChanges?: boolean;
  diffChangesYaml?: boolean;
  diffRun?: boolean;
  diffExitStatus?: boolean;
  applyExitStatus?: boolean;
  logs?: boolean;
  logsAll?: boolean;
}

/** `diff` takes them too, so that it can be given a deploy's very flags, but does not show them. */
export function addWaitFlags(command: Command, { shown }: { shown: boolean }): Command {
  const options = [
    new Option('-y, --yes', 'do not ask for confirmation'),
    new Option('--wait', 'wait for the outcome; --wait=false does not (default: true)'),
    new Option('--wait-timeout <duration>', 'give up waiting after this long (default: 5m)').argParser(duration),
    new Option('--wait-resource-timeout <duration>', 'give up on any one object after this long').argParser(duration),
    new Option('-c, --diff-changes', 'show the diff even with --yes'),
    new Option('--diff-run', 'show what would change, and stop'),
    new Option(
      '--apply-concurrency <n>',
      'writes under way at once (default: 32, or fewer of large objects)',
    ).argParser(wholeNumber),
  ];
  for (const option of options) command.addOption(option.hideHelp(!shown));
  return command;
}

/** Those, the flags that name the app, and kapp's. */
export function addRunFlags(command: Command, { shown }: { shown: boolean }): Command {
  addAppFlags(addWaitFlags(command, { shown }));
  addHidden(command, new Option('--apply-timeout <duration>').argParser(duration), '--diff-changes-yaml');
  addHidden(
    command,
    '--exit-early-on-apply-error',
    '--exit-early-on-wait-error',
    '--diff-exit-status',
    '--apply-exit-status',
  );

  acceptWithNotice(
    command,
    'Strake watches instead of polling',
    '--apply-check-interval <d>',
    '--wait-check-interval <d>',
    '--wait-concurrency <n>',
    '--wait-ignored',
  );
  acceptWithNotice(command, "Secrets' values are always masked", '--diff-mask');
  acceptWithNotice(
    command,
    'the diff is by field, against the live object',
    ...[
      '--diff-against-last-applied',
      '--diff-context <n>',
      '--diff-line-numbers',
      '--diff-anchored',
      '--diff-summary',
    ],
  );
  refuse(command, 'choose objects with the --filter flags', '--diff-filter <json>');
  refuse(command, 'strake diff shows the changes', '--diff-ui-alpha');
  refuse(command, "Strake deletes only what is in the app's record", '--apply-ignored');
  return command;
}

export function runPolicyOf(flags: Omit<RunFlags, 'app'>): RunPolicy {
  return {
    filter: filterSpecOf(flags),
    wait: flags.wait,
    waitTimeoutMs: flags.waitTimeout,
    objectTimeoutMs: flags.waitResourceTimeout,
    writeTimeoutMs: flags.applyTimeout,
    concurrency: flags.applyConcurrency,
    keepGoingAfter: { write: flags.exitEarlyOnApplyError === false, wait: flags.exitEarlyOnWaitError === false },
  };
}
