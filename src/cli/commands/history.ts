import type { Command } from 'commander';
import { printable } from '../../base/index.ts';
import { type Install, readHistory, readInventory, versionOf } from '../../installs/index.ts';
import { addAppFlags } from '../app-flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, readNamed } from '../named-install.ts';
import { formatTable, print, printJson } from '../output.ts';
import { cell } from '../views/reconciled.ts';
import { ago, paintStatus } from '../views/status.ts';

export function define(command: Command): void {
  addKindFlag(addAppFlags(command)).action(async () => {
    const flags = command.optsWithGlobals<InstallFlags>();
    await printHistory(await readNamed(flags, interruptSignal()), flags);
  });
}

export async function printHistory(install: Install, flags: { json?: boolean }): Promise<void> {
  const history = await readHistory(install);
  // It says why there is none.
  if (history.length === 0) await readInventory(install);
  if (flags.json) {
    const revisions = history.map(({ number, isKept, ...rest }) => ({
      revision: number,
      ...rest,
      canRollBack: isKept,
    }));
    return printJson({ app: install.app, revisions });
  }
  const rows = history.map(({ number, status, startedAt, source, by, description, isKept }) => [
    String(number),
    paintStatus(status),
    startedAt ? cell(`${startedAt.replace(/\.\d+/, '')} (${ago(startedAt, install.client.serverTime())})`) : '',
    [cell(source?.name), cell(versionOf(source)), source?.version && cell(source.commit?.slice(0, 12))]
      .filter(Boolean)
      .join(' '),
    cell(by),
    printable(description) + (isKept ? '' : ' (manifests not kept)'),
  ]);
  print(formatTable(['REVISION', 'STATUS', 'STARTED', 'SOURCE', 'BY', 'DESCRIPTION'], rows));
}
