import type { Command } from 'commander';
import { counted, StrakeError } from '../../base/index.ts';
import { followLogs, type LogsOptions, matchesWildcard, readLogs } from '../../deploy/index.ts';
import { readInventory } from '../../installs/index.ts';
import { addAppFlags } from '../app-flags.ts';
import { commaList, wholeNumber } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, readNamed } from '../named-install.ts';
import { printNotice } from '../output.ts';
import { logPrinter } from '../views/log-lines.ts';

interface Flags extends InstallFlags {
  follow?: boolean;
  lines: number;
  podName?: string;
  containerName?: string[];
  containerTag: boolean;
}

export function define(command: Command): void {
  addKindFlag(addAppFlags(command))
    .option('-f, --follow', 'go on printing, with new pods and restarted containers, until Ctrl-C')
    .option(
      '--lines <n>',
      'earlier lines of each container; -1 for all',
      (text) => (text === '-1' ? -1 : wholeNumber(text)),
      10,
    )
    .option('-m, --pod-name <name>', 'only pods of this name; % is a wildcard at either end')
    .option('-c, --container-name <name>', 'only containers of these names, likewise', commaList)
    .option('--container-tag', 'name the container on each line; --container-tag=false names the pod alone', true)
    .action(() => logs(command.optsWithGlobals<Flags>()));
}

async function logs(flags: Flags): Promise<void> {
  // Once a reader such as `head` has gone, there is nobody to print for.
  const unread = new AbortController();
  process.stdout.once('error', () => unread.abort());
  const signal = AbortSignal.any([interruptSignal(), unread.signal]);
  const install = await readNamed(flags, signal);
  const { client, app, title } = install;
  const { record, isOwn } = await readInventory(install);
  const show = logPrinter(flags, app.namespace);
  let unreadable = 0;
  const options: LogsOptions = {
    record,
    isOwn,
    wantsPod: ({ metadata }) => !flags.podName || matchesWildcard(flags.podName, metadata.name),
    wantsContainer: (name) => flags.containerName?.some((pattern) => matchesWildcard(pattern, name)) ?? true,
    lines: flags.lines < 0 ? undefined : flags.lines,
    signal,
    emit(event) {
      if (event.type === 'unreadable') unreadable++;
      show(event);
    },
  };

  try {
    if (flags.follow) {
      printNotice('notice', `following the pods of the ${title}; Ctrl-C ends it`);
      await followLogs(client, {
        ...options,
        onInterrupted: (cause) => printNotice('warning', `trying again: ${cause}`),
      });
    } else if ((await readLogs(client, options)) === 0) {
      const which = flags.podName || flags.containerName ? 'no container of that name' : 'no container';
      printNotice('notice', `${which} of the ${title} has started`);
    }
  } catch (error) {
    if (unread.signal.aborted || (flags.follow && signal.aborted)) return;
    throw error;
  }
  if (unreadable > 0) throw new StrakeError(`${counted(unreadable, 'log')} could not be read`, { code: 'unavailable' });
}
