import { type UseQueryResult, useQueries } from '@tanstack/react-query';
import type { SourceCheck } from '../../../src/server/fleet/wire.ts';
import { api, scopeOf } from '../api/index.ts';
import type { Row } from '../installs/list/listing.ts';
import { useFallback } from '../installs/list/rights.ts';
import { compareVersions } from './matrix.ts';

const freshMs = 10 * 60_000;

/** One cluster at a time: a source may be slow, and a browser has only six connections to the dashboard. */
let turn: Promise<unknown> = Promise.resolve();

/** What installs' own repositories and registries have. The catalog's offers come live, with the rows. */
export function useSourceChecks(clusters: readonly string[]) {
  const fallback = useFallback();
  return useQueries({
    queries: clusters.map((cluster) => {
      const path = scopeOf(cluster, undefined).api('outdated', { fallback });
      return {
        queryKey: ['api', path, 'source checks'],
        async queryFn({ signal }: { signal: AbortSignal }) {
          const asking = turn.then(() => api<SourceCheck[]>(path, { signal }));
          turn = asking.catch(() => {});
          return (await asking).map((check) => [`${cluster}/${check.id}`, check] as const);
        },
        staleTime: freshMs,
        refetchInterval: freshMs,
      };
    }),
    combine,
  });
}

function combine(results: UseQueryResult<(readonly [string, SourceCheck])[]>[]) {
  const times = results.flatMap(({ dataUpdatedAt }) => dataUpdatedAt || []);
  return {
    /** By the key of an install's cell. */
    checks: new Map(results.flatMap(({ data = [] }) => data)),
    error: results.find(({ error }) => error)?.error,
    isAsking: results.some(({ isFetching }) => isFetching),
    askedAt: times.length > 0 ? new Date(Math.min(...times)).toISOString() : undefined,
    askAgain: () => Promise.all(results.map(({ refetch }) => refetch())),
  };
}

/** A check outlives the deploys that follow it, so what it found may since have been installed. */
export function withSourceCheck(row: Row, { present, newest }: Partial<SourceCheck> = {}): Row {
  const { version = '', upgrade } = row;
  if (!newest || !present || upgrade?.awaitsApproval) return row;
  const isNewer = compareVersions(present, version) <= 0 && compareVersions(upgrade?.version ?? version, newest) < 0;
  return isNewer ? { ...row, upgrade: { version: newest } } : row;
}
