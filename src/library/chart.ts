import type { JsonObject } from '../base/index.ts';
import type { AppRef } from '../deploy/index.ts';
import {
  type DesiredState,
  type InputOptions,
  loadChart,
  readValuesFiles,
  recordedOriginOf,
} from '../installs/index.ts';

/** A chart to deploy as a Helm release of the app's name. It needs the `helm` program, as the command line does. */
export interface ChartInput {
  /** What `--chart` takes: a folder, an archive, a URL, `oci://…`, a path in git, or a name in `repository`. */
  chart: string;
  repository?: string;
  /** A version or a range; by default the highest. */
  version?: string;
  /** Values, and paths of files of values, which sops may have encrypted. The later wins. */
  values?: JsonObject | readonly (JsonObject | string)[];
  username?: string;
  password?: string;
}

export async function chartInputOf(
  { name, namespace }: AppRef,
  { chart: reference, values = [], ...address }: ChartInput,
  options: InputOptions,
): Promise<Extract<DesiredState, { format: 'chart' }>['input']> {
  const files = [values]
    .flat()
    .map(async (item, index) =>
      typeof item === 'string'
        ? readValuesFiles([item], options)
        : { name: `values ${index + 1}`, content: JSON.stringify(item) },
    );
  const [{ chart, source }, ...read] = await Promise.all([loadChart({ ...address, reference }, options), ...files]);
  return {
    release: { name, namespace },
    chart,
    values: read.flat(),
    source: recordedOriginOf(source),
  };
}
