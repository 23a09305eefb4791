import type { AppRef } from '../deploy/index.ts';
import {
  type DesiredState,
  type InputOptions,
  loadChart,
  readValuesFiles,
  recordedOriginOf,
} from '../installs/index.ts';
import type { ChartInput } from './input.ts';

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
