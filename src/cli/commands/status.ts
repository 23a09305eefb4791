import type { Command } from 'commander';
import { formatDuration, printable, StrakeError, sleep } from '../../base/index.ts';
import { findInstall, type Install, type InstallSummary, noSuchInstall, withLiveHealth } from '../../installs/index.ts';
import { addAppFlags } from '../app-flags.ts';
import { evaluators } from '../evaluators.ts';
import { duration } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, readNamed } from '../named-install.ts';
import { colors, mask, print, printJson, printNotice } from '../output.ts';
import { formatHealthOf, summaryAsJson } from '../views/installs.ts';
import { cell, type Fact, formatFacts, formatPendingUpgrade } from '../views/reconciled.ts';
import { ago, paintStatus } from '../views/status.ts';

interface Flags extends InstallFlags {
  wait?: boolean;
  waitTimeout?: number;
}

const lookAgainMs = 1000;

export function define(command: Command): void {
  addKindFlag(addAppFlags(command))
    .option('--wait', 'wait while it is progressing, and exit with 1 unless it is then ready')
    .option('--wait-timeout <duration>', 'give up waiting after this long (default: 5m)', duration)
    .action(() => status(command.optsWithGlobals<Flags>()));
}

async function status(flags: Flags): Promise<void> {
  const { wait, waitTimeout = 5 * 60_000 } = flags;
  const [signal, deadline] = [interruptSignal(), Date.now() + waitTimeout];
  let install = await readNamed(flags, signal);
  let summary = await withLiveHealth(install, evaluators);
  let told: string | undefined;
  while (wait && (summary.state === 'progressing' || summary.state === 'deleting') && Date.now() < deadline) {
    if (summary.cause !== told) printNotice('notice', `waiting: ${summary.cause ?? summary.state}`);
    told = summary.cause;
    await sleep(lookAgainMs, signal);
    const next = await findInstall(install.caller, summary);
    if (!next) throw noSuchInstall(summary);
    [install, summary] = [next, await withLiveHealth(next, evaluators)];
  }

  await printStatus(install, summary, flags);
  if (!wait || summary.state === 'ready') return;
  const isLate = summary.state === 'progressing' || summary.state === 'deleting';
  const message = `the ${install.title} is not ready${isLate ? ` after ${formatDuration(waitTimeout)}` : ''}`;
  throw new StrakeError(message, { code: isLate ? 'timeout' : 'unhealthy' });
}

async function printStatus(install: Install, summary: InstallSummary, flags: Flags): Promise<void> {
  const { facts, failure, pendingUpgrade } = await install.describe();
  const { title, keptBy, hidden, record, client } = install;
  if (summary.state !== 'ready') await mask.complete();
  const by = summary.changedByHelm ? 'Helm' : record?.head.revisions.at(-1)?.by;
  if (flags.json) return printJson({ ...summaryAsJson(summary), by, keptBy, hidden, failure, pendingUpgrade, facts });

  const { name, namespace, source, version, latest, heldAt, rollingBackTo, state } = summary;
  const deployed =
    latest && `${latest.revision}, ${paintStatus(latest.status)} ${ago(latest.startedAt, client.serverTime())}`;
  print(colors.bold(printable(title)));
  print(
    formatFacts([
      ['Health', formatHealthOf(summary, 200)],
      ['Source', cell(source, 200)],
      ['Version', cell(version)],
      ['Revision', deployed && deployed + (by ? `, by ${cell(by)}` : '')],
      ['Held at', heldAt !== undefined && `revision ${heldAt}, by a rollback`],
      ['Rollback', rollingBackTo !== undefined && `to revision ${rollingBackTo} is asked for, and is not done`],
      ['Upgrade', pendingUpgrade && formatPendingUpgrade(pendingUpgrade)],
      ['Kept by', cell(keptBy?.title)],
      ['Out of sight', cell(hidden, 200)],
      ...Object.entries(facts)
        .filter(([, value]) => value !== source)
        .map(([label, value]): Fact => [label, value?.split('\n').map(printable).join('\n')]),
    ]),
  );
  if (state === 'failed' || state === 'unhealthy' || state === 'stuck' || state === 'progressing')
    print(colors.dim(`\nstrake why -a ${name} -n ${namespace} looks for the causes`));
}
