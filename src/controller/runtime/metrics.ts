import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { RequestRecord } from '../../kube/index.ts';

export type RunOutcome = 'succeeded' | 'failed' | 'canceled';

/** The gauges, which the runtime gives their values. */
export const gauges = {
  objects: { help: 'Objects that this replica serves.', labelNames: ['kind', 'condition', 'health'] },
  queue_depth: { help: 'Runs that wait for their turn.', labelNames: [] },
  replicas: { help: 'Replicas that share the work.', labelNames: [] },
};

/** What `/metrics` serves. No label names an object, so the number of series does not grow with the cluster. */
export class Metrics {
  readonly registry = new Registry();
  readonly renders = this.counter('renders', 'Renders of templates. One that is reused does not count.');
  readonly #runs = this.counter('reconciles', 'Runs of a reconciler.', ['kind', 'outcome']);
  readonly #requests = this.counter('api_requests', 'Requests to API servers.', ['method', 'code']);
  readonly #durations = new Histogram({
    name: 'strake_reconcile_duration_seconds',
    help: 'How long runs took, waiting for health included.',
    labelNames: ['kind'],
    buckets: [0.01, 0.1, 0.5, 1, 5, 15, 60, 300],
    registers: [this.registry],
  });

  /** Costs a timer and a hook on garbage collection, so it is left off where nobody asks for metrics. */
  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 500 });
  }

  counter<Label extends string>(name: string, help: string, labelNames: readonly Label[] = []): Counter<Label> {
    return new Counter({ name: `strake_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  /** `read` is called on each scrape, and gives each series' labels and value. */
  gauge(name: keyof typeof gauges, read: () => [Record<string, string>, number][]): void {
    new Gauge<string>({
      name: `strake_${name}`,
      ...gauges[name],
      registers: [this.registry],
      collect() {
        this.reset();
        for (const [labels, value] of read()) this.inc(labels, value);
      },
    });
  }

  noteRun(kind: string, outcome: RunOutcome, ms: number): void {
    this.#runs.inc({ kind, outcome });
    this.#durations.observe({ kind }, ms / 1000);
  }

  readonly noteRequest = ({ method, status }: RequestRecord): void => {
    this.#requests.inc({ method, code: status ?? 'none' });
  };
}
