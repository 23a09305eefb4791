import type { Command } from 'commander';
import { annotations, type Package } from '../../api/index.ts';
import { nearest, printable, StrakeError, writeUserFile } from '../../base/index.ts';
import { type CatalogEntry, defaultValuesFile, readCatalog } from '../../catalog/index.ts';
import { explainUnserved } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { NamespaceFlags } from '../app-flags.ts';
import { connect } from '../connect.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson, printNotice } from '../output.ts';
import { addScopeFlags } from '../reconciled/flags.ts';
import { type Fact, formatFacts } from '../views/reconciled.ts';
import { findChart, showChart } from './available-chart.ts';
import { formatValues } from './values-table.ts';

interface Flags extends NamespaceFlags {
  package: string;
  valuesSchema?: boolean;
  readme?: boolean;
  defaultValuesFileOutput?: string;
}

export function define(command: Command): void {
  addScopeFlags(command)
    .requiredOption('-p, --package <name[/version]>', 'the package or REPOSITORY/CHART, or one version of it')
    .option('--readme', "print a chart's README")
    .option('--values-schema', 'list the values that it takes')
    .option('--default-values-file-output <file>', 'write a values file with its defaults; - prints it')
    .action(() => get(command.optsWithGlobals<Flags>()));
}

async function get(flags: Flags): Promise<void> {
  const signal = interruptSignal();
  const client = await connect(flags);
  const namespace = flags.namespace || client.namespace;
  const found = await findChart(client, namespace, flags.package, signal);
  if (found) return showChart(client, found, flags, signal);
  const [refName = '', version] = flags.package.split(/\/(.*)/s);
  const [entry] = await readCatalog(client, namespace, { refName, signal }).catch(explainUnserved);
  if (!entry) throw await noSuchPackage(client, namespace, refName, signal);

  const asksForValues = flags.valuesSchema || flags.defaultValuesFileOutput;
  const chosen = version || asksForValues ? versionOf(entry, version) : undefined;
  if (chosen && asksForValues) {
    if (!version) printNotice('notice', `these are the values of the highest version, ${chosen.spec.version}`);
    return showValues(chosen, flags);
  }
  const versions = entry.versions.map(({ spec }) => spec.version);
  if (flags.json) return printJson({ name: refName, metadata: entry.metadata?.spec, versions, package: chosen?.spec });
  const facts: Fact[] = [
    ...metadataFacts(entry),
    ...(chosen ? versionFacts(chosen) : [['Versions', versions.join('\n')] as Fact]),
  ];
  print(formatFacts(facts.map(([label, text]) => [label, text && printable(text)])));
}

export async function noSuchPackage(
  client: KubeClient,
  namespace: string | undefined,
  refName: string,
  signal: AbortSignal,
): Promise<StrakeError> {
  const names = namespace ? (await readCatalog(client, namespace, { signal })).map((entry) => entry.refName) : [];
  const meant = names.find((name) => name.startsWith(`${refName}.`)) ?? nearest(refName, names);
  return new StrakeError(`no package ${refName} is on offer${namespace ? ` in ${namespace}` : ''}`, {
    code: 'not-found',
    waysOn: [meant ? `did you mean ${meant}?` : 'strake package available list shows what is'],
  });
}

function versionOf({ refName, versions }: CatalogEntry, version: string | undefined): Package {
  const found = version ? versions.find(({ spec }) => spec.version === version) : versions[0];
  if (found) return found;
  throw new StrakeError(`${refName} has no version ${version ?? 'at all'}`, {
    code: 'not-found',
    waysOn: [`strake package available list -p ${refName} shows its versions`],
  });
}

function metadataFacts({ refName, metadata }: CatalogEntry): Fact[] {
  const spec = metadata?.spec ?? {};
  return [
    ['Name', refName],
    ['Display name', spec.displayName],
    ['Summary', spec.shortDescription],
    ['Description', spec.longDescription],
    ['Categories', spec.categories?.join(', ')],
    ['Provider', spec.providerName],
    ['Maintainers', spec.maintainers?.map(({ name }) => name).join(', ')],
    ['Support', spec.supportDescription],
  ];
}

function versionFacts({ metadata, spec }: Package): Fact[] {
  return [
    ['Version', spec.version],
    ['Released at', spec.releasedAt ?? undefined],
    ['Repository', metadata.annotations?.[annotations.repositoryRef]],
    ['Licenses', spec.licenses?.join(', ')],
    ['Kubernetes', spec.kubernetesVersionSelection?.constraints],
    ['Capacity', spec.capacityRequirementsDescription],
    [
      'Includes',
      spec.includedSoftware?.map(({ displayName = '', version = '' }) => `${displayName} ${version}`).join('\n'),
    ],
    ['Release notes', spec.releaseNotes],
  ];
}

async function showValues({ spec }: Package, flags: Flags): Promise<void> {
  const schema = spec.valuesSchema?.openAPIv3;
  if (!schema)
    throw new StrakeError(`${spec.refName} ${spec.version} does not describe its values`, { code: 'not-found' });
  const file = flags.defaultValuesFileOutput;
  if (file && file !== '-') await writeUserFile(file, defaultValuesFile(schema));
  if (flags.json) return printJson({ name: spec.refName, version: spec.version, valuesSchema: schema, file });
  if (flags.valuesSchema) print(formatValues(schema));
  if (file) print(file === '-' ? printable(defaultValuesFile(schema)).trimEnd() : `Wrote ${file}.`);
}
