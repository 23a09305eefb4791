import { decodeText, findProgram } from '../../base/index.ts';
import { type Manifest, parseManifests } from '../../manifest/index.ts';
import { type ProgramContext, withProgramAt } from '../programs/program.ts';
import { type Chart, type ChartName, chartNameIn, readChartFiles } from './chart.ts';
import { parseSections, resourcesIn } from './sections.ts';
import { type ChartValues, valuesFlags } from './values.ts';

export interface ChartCrd extends Manifest {
  /** The chart that holds it, and those that hold that one in turn. */
  charts: ChartName[];
}

type Files = ReadonlyMap<string, Uint8Array>;

const crdFile = /^(?:charts\/[^/]+\/)*crds\/.+\.(?:ya?ml|json)$/i;
/** A chart without its templates: enough for Helm to tell which sub-charts the values switch on. */
const skeletonFile = /^(?:charts\/[^/]+\/)*(?:(?:Chart|values|requirements)\.yaml|crds\/.+)$/;

/** What is in `crds/` of a chart, and of the sub-charts that are enabled. */
export async function readChartCrds(chart: Chart, values: ChartValues, context: ProgramContext): Promise<ChartCrd[]> {
  // Charts keep a kustomization there for other tools. `helm package` leaves it out by .helmignore, and tar does not.
  const isObject = ({ resource }: Manifest) => !resource.apiVersion.startsWith('kustomize.config.k8s.io/');
  return (await readCrdFolders(chart, values, context)).filter(isObject);
}

async function readCrdFolders(chart: Chart, values: ChartValues, context: ProgramContext): Promise<ChartCrd[]> {
  const skeleton = await readChartFiles(chart, skeletonFile, context.sources.signal);
  const files = [...skeleton].filter(([name]) => crdFile.test(name));
  const from = (path: string, manifests: Manifest[]) => {
    const charts = chartsAround(path, skeleton);
    return manifests.map((manifest) => ({ ...manifest, charts }));
  };
  if (files.every(([name]) => name.startsWith('crds/')))
    return files.flatMap(([name, bytes]) =>
      from(
        name,
        parseManifests(bytes, name, () => {}),
      ),
    );

  const output = await withProgramAt(findProgram('helm'), 'helm', context, (helm) => {
    // No cluster is asked here. Its version is checked when the chart is rendered.
    const description = Buffer.from(skeleton.get('Chart.yaml') ?? '').toString();
    const folder = helm.privateFolder([...skeleton, ['Chart.yaml', description.replace(/^kubeVersion:.*$/m, '')]]);
    const flags = ['--include-crds', ...valuesFlags(helm, values)];
    return helm.output(['template', ...flags, '--', 'crds', folder]);
  });
  // Helm names a sub-chart by its alias, not by its folder, so each file is recognised by its content.
  const paths = new Map(files.map(([name, bytes]) => [decodeText(bytes, name).trim(), name]));
  return parseSections(output).flatMap((section) => from(paths.get(section.text.trim()) ?? '', resourcesIn(section)));
}

function chartsAround(path: string, skeleton: Files): ChartName[] {
  const [folder = ''] = /^(?:charts\/[^/]+\/)*/.exec(path) ?? [];
  const file = `${folder}Chart.yaml`;
  const outer = folder ? chartsAround(folder.replace(/charts\/[^/]+\/$/, ''), skeleton) : [];
  return [chartNameIn(skeleton.get(file), file), ...outer];
}
