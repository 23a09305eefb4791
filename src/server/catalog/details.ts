import { objectsAt, StrakeError, stringAt, stringsAt } from '../../base/index.ts';
import { chartAddressOf } from '../../installs/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { showUrl } from '../../sources/index.ts';
import { expected } from '../expected.ts';
import { onValues } from '../values/index.ts';
import { readChartFiles } from './chart-files.ts';
import { findChart, findPackage } from './find.ts';
import { chartItem, packageItem, provenanceOf } from './items.ts';
import type { RequestScope } from './scope.ts';
import type { PackageDetails, PackageId } from './wire.ts';

/** Without a version, the one that the catalog shows. */
export function readDetails(scope: RequestScope, { kind, name }: PackageId, version?: string): Promise<PackageDetails> {
  return kind === 'carvel' ? packageDetails(scope, name, version) : chartDetails(scope, name, version);
}

async function packageDetails(scope: RequestScope, name: string, wanted?: string): Promise<PackageDetails> {
  const entry = await findPackage(scope, name);
  const item = packageItem(entry);
  const chosen = entry.versions.find(({ spec }) => spec.version === (wanted ?? item?.version));
  if (!item || !chosen) throw noSuchVersion(name, wanted);
  const { spec } = chosen;
  const about = entry.metadata?.spec ?? {};
  const model = { kind: 'carvel', schema: spec.valuesSchema?.openAPIv3 ?? undefined } as const;
  const form = await onValues('form', [model], scope).catch((error) => void expected(error));
  const sections = [
    about.longDescription,
    spec.capacityRequirementsDescription && `## Capacity\n\n${spec.capacityRequirementsDescription}`,
    about.supportDescription && `## Support\n\n${about.supportDescription}`,
  ];
  return {
    ...item,
    summary: about.shortDescription,
    version: spec.version,
    versions: entry.versions.map(({ spec }) => spec.version),
    provenance: provenanceOf(chosen),
    readme: sections.filter(Boolean).join('\n\n') || undefined,
    releaseNotes: spec.releaseNotes,
    defaultValues: form?.defaultsText || undefined,
    facts: given([
      ['Released', spec.releasedAt?.slice(0, 10)],
      ['Provider', about.providerName],
      ['Maintainers', about.maintainers?.map(({ name }) => name).join(', ')],
      ['Licenses', spec.licenses?.join(', ')],
      ['Includes', spec.includedSoftware?.map((one) => `${one.displayName} ${one.version ?? ''}`.trim()).join(', ')],
      ['Kubernetes', spec.kubernetesVersionSelection?.constraints],
    ]),
    links: [],
  };
}

async function chartDetails(scope: RequestScope, name: string, wanted?: string): Promise<PackageDetails> {
  const chart = await findChart(scope, name);
  const item = chartItem(chart);
  const version = wanted ?? item.version;
  if (!chart.versions.includes(version)) throw noSuchVersion(name, wanted);
  const { metadata, spec } = chart.repository;
  const provenance = { name: metadata.name, namespace: metadata.namespace ?? '', url: showUrl(spec.url) };
  const listed = { ...item, summary: chart.description, version, versions: chart.versions, provenance };
  const address = chartAddressOf(chart, scope.namespace);
  try {
    const files = await readChartFiles(scope, { ...address, chart: { ...address.chart, version } });
    return { ...listed, readme: files.readme, defaultValues: files.valuesYaml, ...describedBy(files.chartYaml) };
  } catch (error) {
    return { ...listed, facts: [], links: [], unreadable: expected(error) };
  }
}

function describedBy(chartYaml = ''): Pick<PackageDetails, 'facts' | 'links' | 'releaseNotes'> {
  const [chart] = parseYaml(chartYaml, 'Chart.yaml');
  const namesOf = (key: string) => objectsAt(chart, key).flatMap((one) => stringAt(one, 'name') ?? []);
  const marked = (key: string) => stringAt(chart, 'annotations', key);
  const links = given([
    ['Home', stringAt(chart, 'home')],
    ...stringsAt(chart, 'sources').map((url) => ['Source', url] as const),
  ]);
  return {
    facts: given([
      ['App version', stringAt(chart, 'appVersion')],
      ['Maintainers', namesOf('maintainers').join(', ')],
      ['Licenses', marked('artifacthub.io/license') ?? marked('licenses')],
      ['Includes', namesOf('dependencies').join(', ')],
      ['Kubernetes', stringAt(chart, 'kubeVersion')],
    ]),
    links: links.filter(([, url]) => /^https?:\/\//i.test(url)),
    releaseNotes: changesIn(marked('artifacthub.io/changes')),
  };
}

/** Artifact Hub's annotation is a YAML list, of sentences or of maps with a `description`. */
function changesIn(annotation: string | undefined): string | undefined {
  try {
    const [changes] = parseYaml(annotation ?? '', 'the changes');
    if (!Array.isArray(changes)) return annotation;
    return changes.map((change) => `- ${stringAt(change, 'description') ?? stringAt(change) ?? ''}`).join('\n');
  } catch {
    return annotation;
  }
}

function given(pairs: readonly (readonly [string, string | undefined])[]): [string, string][] {
  return pairs.flatMap(([label, value]) => (value ? [[label, value] satisfies [string, string]] : []));
}

function noSuchVersion(name: string, version: string | undefined): StrakeError {
  return new StrakeError(`this catalog has no version ${version} of ${name}`, {
    code: 'not-found',
    waysOn: ['choose another version, or refresh its repository'],
  });
}
