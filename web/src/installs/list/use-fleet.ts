import { useEffect, useEffectEvent, useMemo } from 'react';
import type { FleetUpdate } from '../../../../src/server/installs/wire.ts';
import type { Outage, Problem } from '../../../../src/server/wire.ts';
import { type Stream, useSession, useStream } from '../../api/index.ts';
import { renewSession } from '../../api/session.ts';
import { type Listing, withUpdate } from './listing.ts';
import { useFallback } from './rights.ts';

export interface ClusterNews {
  /** The last that was known, if there is an outage. */
  listing?: Listing;
  /** Why the cluster is not being followed. */
  problem?: Problem;
  outage?: Outage;
}

export type Fleet = ReadonlyMap<string, ClusterNews>;

function withNews(fleet: Fleet | undefined, news: FleetUpdate, shown: Fleet | undefined): Fleet {
  const { cluster } = news;
  const clusters = new Map(fleet ?? shown);
  const before = clusters.get(cluster);
  if ('update' in news) {
    const listing = withUpdate(before?.listing, news.update, cluster);
    return clusters.set(cluster, { listing, outage: listing.status.unreachable });
  }
  const outage = { cause: news.problem.message, since: before?.outage?.since ?? new Date().toISOString() };
  return clusters.set(cluster, { listing: before?.listing, problem: news.problem, outage });
}

/** The installs of every cluster, live. A cluster is missing until it has answered, or has failed to. */
export function useFleet(): Stream<Fleet> {
  const { clusters, stamp, unrenewed } = useSession();
  const stream = useStream(`/installs?${new URLSearchParams({ fallback: useFallback() })}`, withNews);
  const { data } = stream;

  // A stream has the tokens that it began with. Where those have run out, it takes a new one to bring the renewed.
  const lapsed = clusters
    .filter(({ name, signedIn }) => signedIn && data?.get(name)?.problem?.code === 'unauthorized')
    .map(({ name }) => name)
    .join();
  const reconnect = useEffectEvent(stream.refetch);
  useEffect(() => {
    if (lapsed) reconnect();
  }, [lapsed, stamp]);
  useEffect(() => {
    // The shell asks again by itself if this fails.
    if (lapsed) renewSession().catch(() => {});
  }, [lapsed]);

  const fleet = useMemo(() => {
    const entries = clusters.flatMap(({ name, login, signedIn }): [string, ClusterNews][] => {
      const news = data?.get(name);
      if (!news?.problem || !news.outage) return news ? [[name, news]] : [];
      if (!signedIn) return [[name, { problem: news.problem }]];
      if (!unrenewed || login !== 'oidc') return [[name, news]];
      return [[name, { ...news, problem: unrenewed, outage: { ...news.outage, cause: unrenewed.message } }]];
    });
    return data && new Map(entries);
  }, [clusters, data, unrenewed]);
  return { ...stream, data: fleet };
}
