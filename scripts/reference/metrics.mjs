import { gauges, Metrics } from '../../src/controller/runtime/metrics.ts';
import { code, generatedNote, page, plain, table } from './markdown.mjs';

export function metricsPage() {
  const metrics = new Metrics();
  for (const name of Object.keys(gauges)) metrics.gauge(name, () => []);
  const rows = metrics.registry
    .getMetricsAsArray()
    .map(({ name, type, labelNames, help }) => [code(name), type, labelNames.map(code).join(', '), plain(help)]);
  return page(
    '# Metrics',
    `${generatedNote} The controller serves these at \`/metrics\`, with Node's own process metrics. [Operating the controller](../guides/operations.md#monitor-it) says what to watch.`,
    table(['metric', 'type', 'labels', 'meaning'], rows.sort()),
  );
}
