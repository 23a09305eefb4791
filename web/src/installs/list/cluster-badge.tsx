import { HealthBadge } from '../../ui/index.ts';
import { isTroubled } from '../vocabulary.tsx';
import { mayListNothing } from './rights.ts';
import type { ClusterNews } from './use-fleet.ts';

/** How a cluster stands, in a word or three. */
export function ClusterBadge({ listing, problem, outage }: ClusterNews) {
  if (problem?.code === 'unauthorized') return <HealthBadge state="unknown">Not signed in</HealthBadge>;
  if (problem?.code === 'invalid') return <HealthBadge state="failed">Misconfigured</HealthBadge>;
  if (problem || outage) return <HealthBadge state="failed">Unreachable</HealthBadge>;
  if (!listing) return <HealthBadge state="waiting">Connecting</HealthBadge>;
  if (mayListNothing(listing.status)) return <HealthBadge state="unknown">No access</HealthBadge>;
  if (listing.status.isControllerStopped) return <HealthBadge state="warning">Controller stopped</HealthBadge>;
  const rows = [...listing.rows.values()];
  const troubled = rows.filter(isTroubled).length;
  const busy = rows.filter(({ state }) => state === 'progressing' || state === 'deleting').length;
  if (troubled > 0) return <HealthBadge state="failed">{troubled} in trouble</HealthBadge>;
  if (rows.length === 0) return <HealthBadge state="unknown">Empty</HealthBadge>;
  if (busy > 0) return <HealthBadge state="waiting">{busy} not ready yet</HealthBadge>;
  const unchecked = rows.filter(({ state }) => state === 'deployed').length;
  return unchecked > 0 ? (
    <HealthBadge state="unknown">{unchecked} not checked</HealthBadge>
  ) : (
    <HealthBadge state="ready" />
  );
}
