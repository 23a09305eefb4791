import { devNull } from 'node:os';
import { findProgram, type JsonObject, StrakeError } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { type Program, type ProgramContext, withProgramAt } from '../programs/program.ts';
import { type Chart, pathOf } from './chart.ts';
import { type ClusterReader, withRelay } from './relay.ts';
import { findOutwardSchema, schemasSkipped } from './schemas.ts';
import { withUpcoming } from './upcoming.ts';
import { type ChartValues, valuesFlags } from './values.ts';

export interface ChartRequest extends ChartValues {
  chart: Chart;
  /** The release's. */
  name: string;
  namespace: string;
  /** The revision that an upgrade makes. An install has none. */
  upgradeTo?: number;
  /** For `Capabilities` and `lookup`. */
  cluster: ClusterReader;
  /** CRDs that will be there before the objects are. */
  crds?: readonly Resource[];
}

/** A hook as Helm's records have it. */
export type ChartHook = {
  name: string;
  kind: string;
  path: string;
  manifest: string;
  events?: string[];
  weight?: number;
  delete_policies?: string[];
  last_run?: { started_at?: string; completed_at?: string; phase: string };
};

/** The parts of Helm's record of a release that come of rendering. */
export type RenderedChart = {
  chart: { metadata: JsonObject; values?: JsonObject; templates?: JsonObject[]; files?: JsonObject[] };
  /** The values that were given, merged. */
  config?: JsonObject;
  manifest?: string;
  hooks?: ChartHook[];
  info: { notes?: string };
};

/** Has Helm's own program render a release for a cluster. It writes nothing, there or anywhere. */
export async function renderChart(
  request: ChartRequest,
  context: ProgramContext,
): Promise<RenderedChart & { warnings: string[] }> {
  const { chart, name, namespace, upgradeTo, cluster, crds = [] } = request;
  const { tenantGuard, signal } = context.sources;
  const path = await pathOf(chart);
  const outward = tenantGuard && (await findOutwardSchema(path, signal));
  const render = (helm: Program, kubeconfig: string) => {
    const args = [
      ...(upgradeTo ? ['upgrade', '--reset-values'] : ['install']),
      ...['--dry-run=server', '--output=json', `--namespace=${namespace}`],
      ...(outward ? ['--skip-schema-validation'] : []),
      ...valuesFlags(helm, request),
    ];
    return helm.output([...args, '--', name, path], undefined, {
      KUBECONFIG: helm.privateFile('kubeconfig', kubeconfig),
      // A cache that lasts for one run would only cost the time to write it.
      KUBECACHEDIR: devNull,
      // Helm runs so briefly that collecting garbage at Go's usual pace would take a good part of its time.
      GOGC: '400',
      // With this driver Helm takes its history from a file, and neither reads nor judges the release's objects.
      HELM_DRIVER: 'memory',
      HELM_MEMORY_DRIVER_DATA: helm.privateFile('history', JSON.stringify(historyBefore(request))),
    });
  };
  try {
    const output = await withProgramAt(findProgram('helm'), 'helm', context, (helm) =>
      withRelay(withUpcoming(cluster, crds), context.sources.mask, (kubeconfig) => render(helm, kubeconfig)),
    );
    return { ...parseRelease(output), warnings: outward ? [schemasSkipped(outward)] : [] };
  } catch (error) {
    signal.throwIfAborted();
    throw withoutHelmsVerb(error);
  }
}

function historyBefore({ name, namespace, upgradeTo }: ChartRequest): JsonObject[] {
  if (!upgradeTo) return [];
  const chart = { metadata: { name, version: '0.0.0' } };
  return [{ name, namespace, version: upgradeTo - 1, info: { status: 'deployed' }, chart }];
}

function parseRelease(output: string): RenderedChart {
  try {
    const { chart, config, manifest, hooks, info } = JSON.parse(output.slice(output.search(/^\{/m))) as RenderedChart;
    const { metadata, values, templates, files } = chart;
    return { chart: { metadata, values, templates, files }, config, manifest, hooks, info: { notes: info.notes } };
  } catch {
    throw new StrakeError('helm gave no release as JSON', {
      code: 'unsupported',
      waysOn: ['use Helm 3.13 or later; helm version tells which is on PATH'],
    });
  }
}

/** Takes "INSTALLATION FAILED" off Helm's message, since the chart was only being rendered. */
function withoutHelmsVerb(error: unknown): unknown {
  const verb = /^(?:INSTALLATION|UPGRADE) FAILED: /;
  if (!(error instanceof StrakeError) || !verb.test(error.message)) return error;
  const { message, code, details } = error;
  return new StrakeError(`the chart cannot be rendered: ${message.replace(verb, '')}`, { code, details });
}
