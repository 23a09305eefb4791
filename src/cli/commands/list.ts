import type { Command } from 'commander';
import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { type InstallKind, listInstalls, liveSummaryOf } from '../../installs/index.ts';
import { addNamespaceFlag, type FilterFlags, filterOf, type NamespaceFlags } from '../app-flags.ts';
import { connect } from '../connect.ts';
import { evaluators } from '../evaluators.ts';
import { commaList } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, callerOf } from '../named-install.ts';
import type { OrphanFlags } from '../orphans.ts';
import { formatTable, print, printJson, printNotice } from '../output.ts';
import { formatHealthOf, summaryAsJson } from '../views/installs.ts';
import { cell } from '../views/reconciled.ts';
import { ago, paintStatus } from '../views/status.ts';

interface Flags extends NamespaceFlags, FilterFlags, OrphanFlags {
  kind?: InstallKind;
  allNamespaces?: boolean;
  orphaned?: boolean;
  health?: boolean;
}

export function define(command: Command): void {
  addKindFlag(addNamespaceFlag(command), 'only installs of this kind')
    .option('-A, --all-namespaces', 'list the apps of all namespaces')
    .option(
      '--health',
      'look at the objects of apps that no controller watches; --health=false is faster (default: true)',
    )
    .option('--filter-labels <selector>', 'only apps whose record or object has these labels', commaList)
    .option('--filter-age <age>', 'only younger (5m-) or older (24h+) apps')
    .option('--orphaned', 'list what apps that are gone have left behind, in all namespaces')
    .option('--delete', 'with --orphaned: delete it, with your own rights')
    .option('-a, --app <name>', "with --orphaned: only this app's")
    .action(() => list(command.optsWithGlobals<Flags>()));
}

async function list(flags: Flags): Promise<void> {
  if (!flags.orphaned && (flags.delete || flags.app)) {
    throw new StrakeError('--delete and --app go with --orphaned', { code: 'usage', waysOn: ['add --orphaned'] });
  }
  const [client, signal, filter] = [await connect(flags), interruptSignal(), filterOf(flags)];
  if (flags.orphaned) return (await import('../orphans.ts')).listOrphans(client, flags, signal);

  const caller = callerOf(client, signal);
  const namespace = flags.allNamespaces ? undefined : flags.namespace || client.namespace;
  const { listings, forbidden } = await listInstalls(caller, namespace);
  if (forbidden.length > 0) printNotice('notice', `you may not list installs of these kinds: ${forbidden.join(', ')}`);
  const chosen = listings
    .filter(({ summary, object }) => (!flags.kind || summary.kind === flags.kind) && (filter?.(object) ?? true))
    .map(({ summary }) => summary);
  const apps =
    flags.health === false ? chosen : await mapConcurrently(chosen, 8, (one) => liveSummaryOf(caller, one, evaluators));

  if (flags.json) return printJson({ apps: apps.map(summaryAsJson) });
  if (apps.length === 0)
    return print(namespace ? `There are no apps in ${namespace}; -A looks in all namespaces.` : 'There are no apps.');
  const rows = apps.map((app) => [
    app.namespace,
    cell(app.name, 253),
    app.kind,
    cell(app.source, 50),
    cell(app.version, 30),
    String(app.latest?.revision ?? '') + (app.changedByHelm ? ' (by Helm)' : ''),
    app.latest ? paintStatus(app.latest.status) : '',
    ago(app.latest?.startedAt, client.serverTime()),
    formatHealthOf(app, 100),
  ]);
  print(
    formatTable(['NAMESPACE', 'NAME', 'KIND', 'SOURCE', 'VERSION', 'REVISION', 'STATUS', 'DEPLOYED', 'HEALTH'], rows),
  );
}
