import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { counted, printable, StrakeError } from '../../base/index.ts';
import { type InputOptions, outdatedInstalls, type VersionCheck } from '../../installs/index.ts';
import { Cache } from '../../sources/index.ts';
import { defaultStackFile, outdatedInStack } from '../../stacks/index.ts';
import { addNamespaceFlag, type NamespaceFlags } from '../app-flags.ts';
import { connect } from '../connect.ts';
import { usage } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { callerOf } from '../named-install.ts';
import { formatTable, print, printJson, printNotice } from '../output.ts';
import { addStackFlags, type StackFlags, selectionOf, stackOf } from '../stack/flags.ts';

interface Flags extends NamespaceFlags, StackFlags {
  allNamespaces?: boolean;
  all?: boolean;
}

interface Report {
  /** The headings of the columns that say whose source it is. */
  header: string[];
  rows: { owner: string[]; label: string; check: VersionCheck }[];
  /** How to move to a newer version. */
  advice?: string;
}

export function define(command: Command): void {
  addNamespaceFlag(addStackFlags(command))
    .option('-A, --all-namespaces', 'look at the installs of all namespaces')
    .option('--all', 'list what is up to date too')
    .action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      const namesStack = flags.file || flags.target || flags.var;
      const namesCluster = flags.allNamespaces || command.getOptionValueSource('namespace') === 'cli';
      if (namesStack && namesCluster)
        throw usage('-f, --target and --var are for a stack, and -n and -A for a cluster', 'give one or the other');
      // Several sources are asked at once, and a terminal can show the progress of one.
      const options = { ...inputOptions(flags, interruptSignal()), withProgress: undefined, cache: new Cache() };
      const isStack = namesStack || (!namesCluster && existsSync(defaultStackFile));
      show(await (isStack ? inStack : inCluster)(flags, options), flags);
    });
}

async function inStack(flags: Flags, options: InputOptions): Promise<Report> {
  const checks = await outdatedInStack(await stackOf(flags), selectionOf(flags), options);
  return {
    header: ['APP', 'TARGETS'],
    rows: checks.map((check) => ({ owner: [check.app, check.targets.join(',')], label: check.app, check })),
    advice:
      'strake stack lock --update moves the pins to ALLOWED. To go further, change the version in the stack file.',
  };
}

async function inCluster(flags: Flags, options: InputOptions): Promise<Report> {
  const client = await connect(flags);
  const namespace = flags.allNamespaces ? undefined : flags.namespace || client.namespace;
  const caller = callerOf(client, options.signal);
  const { checks, forbidden } = await outdatedInstalls(caller, { namespace, names: flags.app }, options);
  if (forbidden.length > 0) printNotice('notice', `you may not list installs of these kinds: ${forbidden.join(', ')}`);
  const rows = checks.map((check) => {
    const { namespace, name, kind } = check;
    return { owner: [namespace, name, kind], label: `${namespace}/${name}`, check };
  });
  return { header: ['NAMESPACE', 'NAME', 'KIND'], rows };
}

function show({ header, rows, advice }: Report, flags: Flags): void {
  const having = (...states: VersionCheck['state'][]) => rows.filter(({ check }) => states.includes(check.state));
  const explained = ({ label, check }: Report['rows'][number]) => `${label}, ${check.source}: ${check.reason}`;
  const [outdated, checked, failed] = [having('outdated'), having('outdated', 'current'), having('failed')];
  if (flags.json) printJson({ sources: rows.map(({ check }) => check) });
  else {
    const table = (flags.all ? checked : outdated).map(({ owner, check }) => {
      const { source, constraint, present, allowed, newest } = check;
      return [...owner, source, constraint, present, allowed, newest].map((cell) => printable(cell ?? '-'));
    });
    if (table.length > 0)
      print(`${formatTable([...header, 'SOURCE', 'CONSTRAINT', 'PRESENT', 'ALLOWED', 'NEWEST'], table)}\n`);
    for (const row of having('unknown')) print(printable(`Not checked: ${explained(row)}`));
    for (const row of outdated) if (row.check.reason) printNotice('warning', explained(row));
    if (rows.length === 0) print('Nothing here comes from a chart repository, a registry, git or the catalog.');
    else print(`Checked ${checked.length} of ${counted(rows.length, 'source')}: ${outdated.length} outdated.`);
    if (advice && outdated.length > 0) print(advice);
  }
  if (failed.length === 0) return;
  throw new StrakeError(`${counted(failed.length, 'source')} could not be checked`, {
    code: 'unavailable',
    details: failed.map(explained),
  });
}
