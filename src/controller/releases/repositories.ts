import { finalizers, type HelmRepository, type HelmRepositoryStatus, helmKinds } from '../../api/index.ts';
import { mapConcurrently, StrakeError } from '../../base/index.ts';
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
        report.amend(await run.aside(() => readListing(run.object, sources)));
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
    return listingOf(
      [...charts].filter(([name]) => names.length === 0 || names.includes(name)),
      digest,
    );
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
  return listingOf(charts);
}
