import { keepsVersion, type Release, releaseNameOf } from '../../api/index.ts';
import { canonicalJson, StrakeError } from '../../base/index.ts';
import { standsAt } from '../../helm/index.ts';
import {
  type FetchedChart,
  fetchReleaseChart,
  keptVersionOf,
  type ResolvedRelease,
  resolveRelease,
  type SpecContext,
} from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { readChartName } from '../../render/index.ts';
import type { Destination } from '../clusters/index.ts';
import { type ObjectRun, specContextOf } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';

export function releaseContextOf(
  runtime: Runtime,
  release: Release,
  client: KubeClient,
  run: ReconcileRun,
): SpecContext {
  const { namespace, name } = release.metadata;
  const app = { kind: 'release', namespace: releaseNameOf(release).namespace, name } as const;
  return specContextOf(runtime, run, { namespace, client, app });
}

/** Resolves one Release again and again, with as few requests as an idle sync needs. */
export class ReleaseResolver {
  readonly #runtime: Runtime;
  readonly #polls: Polls;
  #previous: ResolvedRelease | undefined;
  #content: Pick<ResolvedRelease, 'mask'> | undefined;

  constructor(runtime: Runtime, polls: Polls) {
    this.#runtime = runtime;
    this.#polls = polls;
  }

  /** `release` has the latest status. `content` is the same object as last time if nothing has changed. */
  async resolve(release: Release, run: ObjectRun<Release>, destination: Destination) {
    const context = releaseContextOf(this.#runtime, release, destination.client, run);
    const previous = this.#previous;
    const chart = () => this.#chart(release, context, run.isIdle ? previous : undefined, run.dueAt);
    const resolved = await resolveRelease(release, context, { previous, chart });
    const isSame = previous?.id === resolved.id && !(await this.#changedByHelm(release, run, destination));
    this.#previous = resolved;
    this.#content = (isSame && this.#content) || { mask: resolved.mask };
    return { ...resolved, content: this.#content };
  }

  /** What the chart calls itself. If it cannot be had, as when its repository is gone, what the spec calls it. */
  async chartName(release: Release, client: KubeClient, run: ReconcileRun): Promise<string | undefined> {
    try {
      const context = { ...releaseContextOf(this.#runtime, release, client, run), aside: undefined };
      return await readChartName((await fetchReleaseChart(release, undefined, context)).files, run.signal);
    } catch (error) {
      run.signal.throwIfAborted();
      if (!(error instanceof StrakeError)) throw error;
      return release.spec.forProvider.chart.name;
    }
  }

  /** `known` is given on an idle sync, where neither the spec nor the installed version can have changed. */
  async #chart(release: Release, context: SpecContext, known: ResolvedRelease | undefined, dueAt: number) {
    const kept = known && keepsVersion(release) ? known.chart.version : await keptVersionOf(release, context);
    const recent = this.#polls.recent(release, kept);
    if (known && recent?.chart.files.digest === known.chart.files.digest) return known.chart;
    // A Release has to read a Secret or a ConfigMap itself, so that it is run again when that changes.
    const { pullSecretRef, configMapRef } = release.spec.forProvider.chart;
    if (recent && recent.askedAt > dueAt && !pullSecretRef && !configMapRef) return recent.chart;
    const askedAt = performance.now();
    const chart = await fetchReleaseChart(release, kept, context);
    this.#polls.note(release, kept, { chart, askedAt });
    return chart;
  }

  /** Helm may have made a revision that left every object as it was. In the controller's own cluster, a watch tells of that. */
  async #changedByHelm(release: Release, { isIdle, signal }: ObjectRun<Release>, destination: Destination) {
    if (!isIdle || destination.cluster.client === this.#runtime.client) return false;
    return !(await standsAt(destination.client, releaseNameOf(release), release.status?.atProvider?.revision, signal));
  }
}

/** Well within the shortest interval between two polls of one Release. */
const freshForMs = 4000;

/** What a source gave for a chart, and when it was asked, by `performance.now`. */
interface Poll {
  chart: FetchedChart;
  askedAt: number;
}

/** Lets Releases that ask at about the same time for the same chart, with the same login, share one answer. */
export class Polls {
  readonly #polls = new Map<string, Poll>();

  /** What the source has just given for this Release's chart, if anyone has asked. */
  recent(release: Release, keptVersion: string | undefined): Poll | undefined {
    return this.#polls.get(keyOf(release, keptVersion));
  }

  note(release: Release, keptVersion: string | undefined, poll: Poll): void {
    const key = keyOf(release, keptVersion);
    if (!this.#polls.has(key)) setTimeout(() => this.#polls.delete(key), freshForMs).unref();
    this.#polls.set(key, poll);
  }
}

function keyOf({ metadata, spec: { forProvider } }: Release, keptVersion: string | undefined): string {
  const { chart, insecureSkipTLSVerify, plainHTTP } = forProvider;
  return canonicalJson([metadata.namespace, chart, keptVersion, insecureSkipTLSVerify, plainHTTP]);
}
