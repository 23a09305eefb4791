import { finalizers, type HelmRepository, type HelmRepositoryStatus, helmKinds } from '../../api/index.ts';
import { mapConcurrently, nearest, StrakeError } from '../../base/index.ts';
import { chartRepositoryOf, listingOf } from '../../catalog/index.ts';
import { listRegistryChartVersions, readChartIndex, type SourceContext } from '../../sources/index.ts';
import { servePipeline, succeeded, syncPeriodMs, tenantSources } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';

const defaultSyncMs = 10 * 60_000;

/** Keeps the list of each repository's charts in its status, where anyone who may read it can browse them. */
export function serveHelmRepositories(runtime: Runtime): void {
  servePipeline<HelmRepository, HelmRepositoryStatus>(runtime, {
    type: helmKinds.helmRepository,
    // Never added, since nothing is written that would outlast the object.
    finalizers: [finalizers.helmRepository],
    controls: ({ spec }) => ({
      pausedAs: spec.paused ? 'Paused' : undefined,
      syncMs: () => syncPeriodMs(spec.syncPeriod, defaultSyncMs),
    }),
    open: ({ report }) => ({
      async sync(run) {
        report.step('fetch');
        const sources = tenantSources(runtime, run, run.object.metadata.namespace ?? '');
        const { listing, unknown } = await run.aside(() => readListing(run.object, sources));
        // The other charts stay on offer.
        report.amend(listing);
        if (unknown) throw unknown;
        return succeeded;
      },
      remove: async () => succeeded,
    }),
  });
}

async function readListing(repository: HelmRepository, sources: SourceContext) {
  const address = chartRepositoryOf(repository);
  const { charts: names = [] } = repository.spec;
  if (!address.url.startsWith('oci://')) {
    const { digest, charts } = await readChartIndex(address, sources);
    const chosen = [...charts].filter(([name]) => names.length === 0 || names.includes(name));
    return { listing: listingOf(chosen, digest), unknown: unknownChartError(names, [...charts.keys()]) };
  }
  if (names.length === 0) {
    throw new StrakeError('a registry has no index of its charts', {
      code: 'invalid',
      waysOn: ['name them in spec.charts'],
    });
  }
  const charts = await mapConcurrently(names, 4, async (name) => {
    const versions = await listRegistryChartVersions(
      { ...address, url: `${address.url.replace(/(?<!\/)\/+$/, '')}/${name}` },
      sources,
    );
    return [name, versions.map((version) => ({ version }))] as const;
  });
  const found = charts.filter(([, versions]) => versions.length > 0).map(([name]) => name);
  return { listing: listingOf(charts), unknown: unknownChartError(names, found) };
}

function unknownChartError(wanted: readonly string[], found: readonly string[]): StrakeError | undefined {
  const unknown = wanted.filter((name) => !found.includes(name));
  if (unknown.length === 0) return undefined;
  const meant = unknown.flatMap((name) => nearest(name, found) ?? []);
  return new StrakeError(`the repository has no chart named ${unknown.join(' or ')}`, {
    code: 'not-found',
    waysOn: [...meant.map((name) => `did you mean ${name}?`), 'correct the list of its charts'],
  });
}
