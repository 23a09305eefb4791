import type { Command } from 'commander';
import { annotations, type Package } from '../../api/index.ts';
import { groupBy } from '../../base/index.ts';
import { type CatalogChart, type CatalogEntry, mergeCatalog, readCatalog, readShelf } from '../../catalog/index.ts';
import { explainUnserved } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { NamespaceFlags } from '../app-flags.ts';
import { connect } from '../connect.ts';
import { interruptSignal } from '../interrupt.ts';
import { formatTable, print, printJson } from '../output.ts';
import { addScopeFlags } from '../reconciled/flags.ts';
import { cell } from '../views/reconciled.ts';
import { readCharts } from './available-chart.ts';
import { noSuchPackage } from './available-get.ts';

interface Flags extends NamespaceFlags {
  package?: string;
  allNamespaces?: boolean;
  summary: boolean;
  wide?: boolean;
}

type Offer = CatalogEntry & { namespace: string };
type Row = Record<string, string | undefined>;

export function define(command: Command): void {
  addScopeFlags(command)
    .option('-p, --package <name>', "list this package's versions")
    .option('-A, --all-namespaces', 'list the packages of all namespaces, each where it lies')
    .option('--summary', 'one line for each package; --summary=false gives one for each version', true)
    .option('--wide', 'also show descriptions and where each came from')
    .action(() => list(command.optsWithGlobals<Flags>()));
}

async function list(flags: Flags): Promise<void> {
  const signal = interruptSignal();
  const client = await connect(flags);
  const namespace = flags.allNamespaces ? undefined : flags.namespace || client.namespace;
  const [offers, charts] = await Promise.all([
    readOffers(client, namespace, { refName: flags.package, signal }).catch(explainUnserved),
    readCharts(client, namespace, flags.package, signal),
  ]);
  if (flags.package && offers.length + charts.length === 0)
    throw await noSuchPackage(client, namespace, flags.package, signal);

  const wide = Boolean(flags.wide || flags.json);
  const summarizes = flags.summary && !flags.package;
  const placed = (home: string | undefined, rows: Row[]) =>
    rows.map((row) => (namespace && !flags.json ? row : { namespace: home, ...row }));
  const rows = [
    ...offers.flatMap((offer) =>
      placed(
        offer.namespace,
        summarizes ? [summaryRow(offer, wide)] : offer.versions.map((one) => versionRow(one, wide)),
      ),
    ),
    ...charts.flatMap((chart) =>
      placed(namespace ?? chart.repository.metadata.namespace, chartRows(chart, summarizes, wide)),
    ),
  ];
  if (flags.json) return printJson({ packages: rows });
  if (!rows[0])
    return print(
      `No package is on offer${namespace ? ` in ${namespace}` : ''}; strake package repository add brings some.`,
    );
  const header = Object.keys(rows[0]).map((key) => key.replace(/[A-Z]/g, ' $&').toUpperCase());
  print(
    formatTable(
      header,
      rows.map((row) => Object.values(row).map((text) => cell(text, 100))),
    ),
  );
}

async function readOffers(
  client: KubeClient,
  namespace: string | undefined,
  options: { refName?: string; signal: AbortSignal },
): Promise<Offer[]> {
  if (namespace) return (await readCatalog(client, namespace, options)).map((entry) => ({ ...entry, namespace }));
  const all = await readShelf(client, undefined, options);
  const homeOf = ({ metadata }: { metadata: { namespace?: string } }) => metadata.namespace ?? '';
  const [packages, metadata] = [groupBy(all.packages, homeOf), groupBy(all.metadata, homeOf)];
  return [...new Set([...packages.keys(), ...metadata.keys()])].sort().flatMap((home) => {
    const shelf = { packages: packages.get(home) ?? [], metadata: metadata.get(home) ?? [] };
    return mergeCatalog([shelf]).map((entry) => ({ ...entry, namespace: home }));
  });
}

function summaryRow({ refName, metadata, versions: [latest] }: CatalogEntry, wide: boolean): Row {
  const { displayName, shortDescription } = metadata?.spec ?? {};
  const row = { name: refName, displayName, latest: latest?.spec.version };
  return wide ? { ...row, repository: repositoryOf(latest), description: shortDescription } : row;
}

function versionRow(one: Package, wide: boolean): Row {
  const { refName, version, releasedAt } = one.spec;
  const row = { name: refName, version, releasedAt: releasedAt ?? undefined };
  return wide ? { ...row, repository: repositoryOf(one) } : row;
}

function chartRows(
  { refName: name, name: displayName, versions, description, repository }: CatalogChart,
  summarizes: boolean,
  wide: boolean,
): Row[] {
  const origin = wide && { repository: `${repository.metadata.namespace}/${repository.metadata.name}` };
  if (summarizes) return [{ name, displayName, latest: versions[0], ...origin, ...(wide && { description }) }];
  return versions.map((version) => ({ name, version, releasedAt: undefined, ...origin }));
}

function repositoryOf(one: Package | undefined): string | undefined {
  return one?.metadata.annotations?.[annotations.repositoryRef];
}
