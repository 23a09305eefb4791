import { findProgram } from '../../base/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import { type ProgramContext, withProgramAt } from '../programs/program.ts';
import { type Chart, pathOf } from './chart.ts';
import { readChartCrds } from './crds.ts';
import { applyPatches } from './patches.ts';
import { parseSections, resourcesIn } from './sections.ts';
import { addSecretValues, type ChartValues, type ValuesFile, valuesFlags } from './values.ts';

export interface TemplateRequest extends ChartValues {
  chart: Chart;
  /** The release's. */
  name: string;
  namespace: string;
  patches?: readonly ValuesFile[];
  skipCRDs?: boolean;
  skipHooks?: boolean;
  /** By default, what is built into Helm. */
  kubernetesVersion?: string;
  apiVersions?: readonly string[];
}

/** What a first install of a chart would make, CRDs first, with no cluster: `lookup` finds nothing. */
export async function templateChart(request: TemplateRequest, context: ProgramContext): Promise<Manifest[]> {
  const { chart, name, namespace, kubernetesVersion, apiVersions = [] } = request;
  addSecretValues(context.sources.mask, request);
  const path = await pathOf(chart);
  const manifest = await withProgramAt(findProgram('helm'), 'helm', context, (helm) => {
    const flags = [
      `--namespace=${namespace}`,
      ...(request.skipHooks ? ['--no-hooks'] : []),
      ...(kubernetesVersion ? [`--kube-version=${kubernetesVersion}`] : []),
      ...apiVersions.map((api) => `--api-versions=${api}`),
      ...valuesFlags(helm, request),
    ];
    return helm.output(['template', ...flags, '--', name, path]);
  });
  const patched = await applyPatches({ chart: { metadata: {} }, info: {}, manifest }, request.patches, context);
  const crds = request.skipCRDs ? [] : await readChartCrds(chart, request, context);
  return [...crds, ...parseSections(patched.manifest).flatMap(resourcesIn)];
}
