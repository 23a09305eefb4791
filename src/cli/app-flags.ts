import { type Command, Option } from 'commander';
import { StrakeError } from '../base/index.ts';
import { type AppRef, type FilterSpec, parseFilter } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Resource } from '../manifest/index.ts';
import type { ClusterFlags } from './connect.ts';
import { commaList } from './flags.ts';
import { addKappBasics } from './kapp-flags.ts';

export interface NamespaceFlags extends ClusterFlags {
  namespace?: string;
}

export interface AppFlags extends NamespaceFlags {
  app: string;
  appNamespace?: string;
}

export function addNamespaceFlag(command: Command): Command {
  addKappBasics(command);
  return command.addOption(
    new Option('-n, --namespace <name>', "the namespace (default: the context's)").env('KAPP_NAMESPACE'),
  );
}

/** `-a` and `-n`, and the flags that every command of kapp has. */
export function addAppFlags(command: Command): Command {
  command.requiredOption('-a, --app <name>', "the app's name");
  return addNamespaceFlag(command).option('--app-namespace <name>', "where the app's record is, if not in --namespace");
}

export function appOf({ app, appNamespace, namespace }: AppFlags, client: KubeClient): AppRef {
  if (app.startsWith('label:')) {
    throw new StrakeError('an app cannot be named by a label: a label alone does not prove that an object is its own', {
      code: 'unsupported',
      waysOn: ['give the app a name, and take its objects over once with --existing adopt'],
    });
  }
  return { kind: 'cli', namespace: appNamespace || namespace || client.namespace, name: app };
}

export interface FilterFlags {
  filter?: string;
  filterAge?: string;
  filterKind?: string[];
  filterKindName?: string[];
  filterKindNs?: string[];
  filterKindNsName?: string[];
  filterLabels?: string[];
  filterName?: string[];
  filterNs?: string[];
}

export function addFilterFlags(command: Command): Command {
  return command
    .optionsGroup('Acting on a part of the app (% is a wildcard at either end):')
    .option('--filter-kind <kind>', 'only these kinds', commaList)
    .option('--filter-ns <namespace>', 'only in these namespaces', commaList)
    .option('--filter-name <name>', 'only with these names', commaList)
    .option('--filter-kind-name <kind/name>', 'only these', commaList)
    .option('--filter-kind-ns <kind/namespace>', 'only these', commaList)
    .option('--filter-kind-ns-name <kind/ns/name>', 'only these', commaList)
    .option('--filter-labels <selector>', 'only those that match', commaList)
    .option('--filter-age <age>', 'only younger (5m-) or older (24h+) ones')
    .option('--filter <json>', 'filters combined with and, or, not')
    .optionsGroup('Options:');
}

export function filterOf(flags: FilterFlags): ((object: Resource) => boolean) | undefined {
  return parseFilter(filterSpecOf(flags));
}

/** Undefined where nothing is filtered. Throws if the flags cannot be read. */
export function filterSpecOf(flags: FilterFlags): FilterSpec | undefined {
  const spec = {
    kinds: flags.filterKind,
    namespaces: flags.filterNs,
    names: flags.filterName,
    kindNames: flags.filterKindName,
    kindNamespaces: flags.filterKindNs,
    kindNsNames: flags.filterKindNsName,
    labels: flags.filterLabels,
    age: flags.filterAge,
    expression: flags.filter,
  };
  return parseFilter(spec) && spec;
}
