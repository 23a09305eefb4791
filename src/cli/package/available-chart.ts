// The charts of HelmRepositories, for `strake package available`.
import { printable, StrakeError, writeUserFile } from '../../base/index.ts';
import { type CatalogChart, chartsOf, readChartDetails, readHelmRepositories } from '../../catalog/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { userSourceContext } from '../input-options.ts';
import { print, printJson, printNotice } from '../output.ts';
import { type Fact, formatFacts } from '../views/reconciled.ts';
import { formatValues } from './values-table.ts';

interface Flags {
  json?: boolean;
  debug?: boolean;
  readme?: boolean;
  valuesSchema?: boolean;
  defaultValuesFileOutput?: string;
}

type Choice = { chart: CatalogChart; version: string | undefined };

/** All charts on offer, or the one of a name. A repository that fails is pointed out, and hides no other. */
export async function readCharts(
  client: KubeClient,
  namespace: string | undefined,
  refName: string | undefined,
  signal: AbortSignal,
): Promise<CatalogChart[]> {
  if (refName && !refName.includes('/')) return [];
  const all = await readHelmRepositories(client, namespace, signal);
  const repositories = all.filter(({ metadata }) => !refName || refName.startsWith(`${metadata.name}/`));
  for (const { metadata, status } of repositories) {
    if (!status?.failure) continue;
    printNotice(
      'warning',
      `the HelmRepository ${metadata.namespace}/${metadata.name} cannot be read: ${printable(status.failure.message)}`,
    );
  }
  return chartsOf(repositories).filter((chart) => !refName || chart.refName === refName);
}

/** For `REPOSITORY/CHART` or `REPOSITORY/CHART/VERSION`. */
export async function findChart(
  client: KubeClient,
  namespace: string,
  given: string,
  signal: AbortSignal,
): Promise<Choice | undefined> {
  const steps = given.split('/');
  const [chart] = await readCharts(client, namespace, steps.slice(0, 2).join('/'), signal);
  return chart && { chart, version: steps[2] || undefined };
}

export async function showChart(client: KubeClient, choice: Choice, flags: Flags, signal: AbortSignal): Promise<void> {
  const { chart, version = chart.versions[0] ?? '' } = choice;
  const file = flags.defaultValuesFileOutput;
  const asksForFiles = flags.readme || flags.valuesSchema || file;
  if (!asksForFiles && !choice.version) return showSummary(chart, flags);
  const {
    readme,
    values = '',
    schema,
  } = await readChartDetails(client, chart, version, userSourceContext(flags, signal));
  if (!asksForFiles) return showSummary({ ...chart, versions: [version], appVersion: undefined }, flags);
  if (!choice.version) printNotice('notice', `this is the highest version, ${version}`);
  if (file && file !== '-') await writeUserFile(file, values);
  if (flags.json) return printJson({ name: chart.refName, version, readme, values, valuesSchema: schema, file });
  const need = <Part>(part: Part | undefined, what: string) => {
    if (part !== undefined) return part;
    throw new StrakeError(`${chart.refName} ${version} has no ${what}`, { code: 'not-found' });
  };
  if (flags.readme) print(printable(need(readme, 'README')).trimEnd());
  if (flags.valuesSchema) print(formatValues(need(schema, 'values')));
  if (file) print(file === '-' ? printable(values).trimEnd() : `Wrote ${file}.`);
}

function showSummary({ refName, repository, ...chart }: CatalogChart, { json }: Flags): void {
  const facts: Fact[] = [
    ['Name', refName],
    ['Summary', chart.description],
    ['Categories', chart.category],
    ['App version', chart.appVersion],
    ['Deprecated', chart.deprecated ? 'yes' : undefined],
    ['Repository', `${repository.metadata.namespace}/${repository.metadata.name}`],
    ['Versions', chart.versions.join('\n')],
  ];
  if (json) printJson({ ...chart, name: refName });
  else print(formatFacts(facts.map(([label, text]) => [label, text && printable(text)])));
}
