import type { Command } from 'commander';
import { type Json, type JsonObject, valueAt } from '../../base/index.ts';
import { type Branch, type Config, filterTrees, growTrees, maskedObject } from '../../deploy/index.ts';
import { type LiveObject, parseKey, toYaml } from '../../manifest/index.ts';
import { addAppFlags, addFilterFlags, type FilterFlags, filterOf } from '../app-flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, observeInstall, readNamed } from '../named-install.ts';
import { colors, mask, print, printJson, printNotice, write } from '../output.ts';
import { formatStanding, formatTally, formatTrees } from '../views/health.ts';
import { objectName } from '../views/object-name.ts';

interface Flags extends InstallFlags, FilterFlags {
  tree?: boolean;
  raw?: boolean;
  status?: boolean;
  managedFields?: boolean;
}

export function define(command: Command): void {
  addKindFlag(addAppFlags(command))
    .option('-t, --tree', 'show what an object made beneath it; --tree=false gives a flat list', true)
    .option('--status', "print each object's status")
    .option('--raw', 'print the objects as YAML, with the values of Secrets masked')
    .option('--managed-fields', 'with --raw, keep metadata.managedFields');
  addFilterFlags(command).action(() => inspect(command.optsWithGlobals<Flags>()));
}

async function inspect(flags: Flags): Promise<void> {
  const filter = filterOf(flags);
  const signal = interruptSignal();
  const install = await readNamed(flags, signal);
  const { client, app } = install;
  const { members, rules, config } = await observeInstall(install);
  const grown = await growTrees(client, members, rules, signal);
  const filtered = filter ? filterTrees(grown.trees, filter) : grown.trees;
  const trees = flags.tree ? filtered : flatten(filtered);
  const show = (object: LiveObject) => shownForm(object, config, flags);

  if (flags.json) return printJson({ app, objects: trees.map((tree) => jsonOf(tree, show, flags)), gaps: grown.gaps });
  for (const gap of grown.gaps) printNotice('warning', gap);
  if (flags.raw) {
    for (const { object } of flatten(trees)) if (object) write(`---\n${toYaml(show(object))}`);
    return;
  }
  if (flags.status) for (const branch of flatten(trees)) printStatus(branch, show);
  else print(`${formatTrees(trees, client.serverTime())}\n`);
  print(formatTally(trees.map(({ health }) => health.state)));
  if (trees.some(({ health }) => health.state !== 'ready')) {
    print(colors.dim(`strake why -a ${install.summary.name} -n ${install.summary.namespace} looks for the causes`));
  }
}

type Show = (object: LiveObject) => Json;

function flatten(trees: readonly Branch[]): Branch[] {
  return trees.flatMap((branch) => [{ ...branch, children: [] }, ...flatten(branch.children)]);
}

function shownForm(object: LiveObject, config: Config, flags: Flags): Json {
  const { apiVersion, kind, metadata, ...body } = object;
  const managedFields = flags.managedFields ? metadata.managedFields : undefined;
  return maskedObject({ apiVersion, kind, metadata: { ...metadata, managedFields }, ...body }, config, mask);
}

function printStatus({ key, object, health }: Branch, show: Show): void {
  print(`${colors.bold(objectName(key))}  ${formatStanding(health)}`);
  const status = object && valueAt(show(object), 'status');
  print(status ? toYaml(status).replace(/^(?=.)/gm, '  ') : '');
}

function jsonOf({ key, object, health, children }: Branch, show: Show, flags: Flags): JsonObject {
  return {
    key,
    ...parseKey(key),
    ...health,
    createdAt: object?.metadata.creationTimestamp,
    status: flags.status && object ? valueAt(show(object), 'status') : undefined,
    object: flags.raw && object ? show(object) : undefined,
    children: children.map((child) => jsonOf(child, show, flags)),
  };
}
