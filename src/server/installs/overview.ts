import { approvalDigestOf, type Install, type Listing, type LiveHealth, withHealth } from '../../installs/index.ts';
import type { Offers } from './offers.ts';
import type { InstallRow, Overview } from './wire.ts';

/** `alone`: no other install will be asked about, so the rest of the catalog is not watched. */
export function rowOf({ summary, origin }: Listing, offers: Offers, { alone = false } = {}): InstallRow {
  const row = { ...summary, version: summary.version ?? (summary.latest && `revision ${summary.latest.revision}`) };
  if (!origin) return row;
  return 'chart' in origin ? offers.forChart(row, origin) : offers.forPackage(row, { alone });
}

export async function overviewOf(install: Install, offers: Offers, health: LiveHealth | undefined): Promise<Overview> {
  const { origin, uid, keptBy, isRunFromElsewhere } = install;
  // The resources say what this user may not read.
  const summary = withHealth(install, health?.state === 'unknown' ? undefined : health);
  const { facts, reported = [], revision = summary.latest?.revision, ...described } = await install.describe();
  const { pendingUpgrade: pending } = described;
  const listedAs = origin && ('chart' in origin ? offers.nameOfChart(summary, origin) : origin.package);
  return {
    ...rowOf({ summary, origin }, offers, { alone: true }),
    ...described,
    ...(summary.state === 'ready' && { failure: undefined }),
    ...{ uid, keptBy, isRunFromElsewhere, reported, revision },
    pendingUpgrade: pending && { ...pending, digest: approvalDigestOf(install, pending) },
    package: listedAs ? { kind: 'chart' in origin ? 'helm' : 'carvel', name: listedAs } : undefined,
    facts: Object.entries(facts).filter((fact): fact is [string, string] => Boolean(fact[1])),
  };
}
