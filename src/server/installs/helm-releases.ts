import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { decodeRecord, type HelmRevision, helmRevisionOf, type ReleaseName } from '../../helm/index.ts';
import { builtin } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';
import { type ChartSummary, chartSummaryOf } from './rows.ts';

export interface LatestRevision extends HelmRevision, ReleaseName {
  secret: Pick<LiveObject['metadata'], 'namespace' | 'name' | 'uid'>;
}

export function keyOfRelease({ namespace, name }: ReleaseName): string {
  return `${namespace}/${name}`;
}

/** Helm's releases, by the metadata of their Secrets. Only the latest revision of one that is shown is read whole. */
export class HelmReleases {
  readonly mirror: Mirror<LatestRevision>;
  readonly #viewer: Viewer;
  #charts = new Map<string, ChartSummary | undefined>();

  constructor(viewer: Viewer, scope: Scope) {
    this.#viewer = viewer;
    const labels = { owner: 'helm' };
    this.mirror = new Mirror(viewer, builtin.secret, { ...scope, labels, metadataOnly: true, project: revisionOf });
  }

  /** Those that are installed, by `keyOfRelease`. */
  get latest(): Map<string, LatestRevision> {
    const byVersion = this.mirror.items.sort((a, b) => a.version - b.version);
    const latest = new Map(byVersion.map((revision) => [keyOfRelease(revision), revision]));
    for (const [key, { status }] of latest) if (status === 'uninstalled') latest.delete(key);
    return latest;
  }

  chartOf({ secret }: LatestRevision): ChartSummary | undefined {
    return this.#charts.get(secret.uid);
  }

  /** Reads the charts of these in the background, and forgets all others. */
  learnCharts(revisions: readonly LatestRevision[]): void {
    const { onChange, onError, signal } = this.#viewer;
    const unknown = revisions.filter(({ secret }) => !this.#charts.has(secret.uid));
    this.#charts = new Map(revisions.map((revision) => [revision.secret.uid, this.chartOf(revision)]));
    mapConcurrently(unknown, 8, async ({ secret }) => {
      const chart = await this.#read(secret);
      this.#charts.set(secret.uid, chart);
      onChange();
    }).catch((error) => signal.aborted || onError(error));
  }

  async #read(name: LatestRevision['secret']): Promise<ChartSummary | undefined> {
    const { client, signal } = this.#viewer;
    try {
      const secret = await client.get(builtin.secret, name, { signal });
      return secret && chartSummaryOf(decodeRecord(secret));
    } catch (error) {
      // The row does without a version; the release's own page says what is wrong.
      if (error instanceof StrakeError) return undefined;
      throw error;
    }
  }
}

function revisionOf(secret: LiveObject): LatestRevision | undefined {
  const { namespace = '', name, uid, labels = {} } = secret.metadata;
  if (name !== `sh.helm.release.v1.${labels.name}.v${labels.version}`) return undefined;
  const revision = helmRevisionOf([Number(labels.version), secret]);
  return { ...revision, namespace, name: labels.name ?? '', secret: { namespace, name, uid } };
}
