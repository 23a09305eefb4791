// A release that only Helm knows.
import { stringAt } from '../../base/index.ts';
import { type AppRef, describeApp } from '../../deploy/index.ts';
import { type HelmRevision, helmRevisionOf, isReleaseName, type ReleaseName } from '../../helm/index.ts';
import { builtin } from '../../kube/index.ts';
import type { Caller, Install, Kind, Location } from '../install.ts';
import { type ChartSummary, idOf, type Listing } from '../summary.ts';
import { ownRuns } from './direct.ts';
import {
  chartSummaryOf,
  describeRevision,
  findHelmRecord,
  helmNotes,
  helmSummary,
  helmValues,
} from './helm-records.ts';
import { guardOf } from './record.ts';
import { locate } from './records.ts';

export const helm: Kind = {
  noun: 'Helm release',
  source: {
    type: builtin.secret,
    labels: { owner: 'helm' },
    metadataOnly: true,
    select: ({ name }) => ({ labels: { owner: 'helm', name } }),
    listingOf(secret) {
      const { namespace = '', name, uid, labels = {} } = secret.metadata;
      if (name !== `sh.helm.release.v1.${labels.name}.v${labels.version}`) return undefined;
      return listingOf(
        { namespace, name: labels.name ?? '' },
        { ...helmRevisionOf([Number(labels.version), secret]), uid },
      );
    },
  },
  async find(caller, { namespace, name }) {
    const release = { namespace, name };
    const found = isReleaseName(name) && (await findHelmRecord(caller, release));
    if (!found) return undefined;
    const { latest, helm } = found;
    const location = await locateRelease(caller, release, latest.keptBy);
    const uid = helm.info.first_deployed ?? name;
    const listing = listingOf(release, { ...latest, uid }, chartSummaryOf(helm));
    return {
      ...listing,
      ...location,
      ...ownRuns(caller, location, release),
      caller,
      uid,
      title: `Helm release ${namespace}/${name}`,
      ...(latest.keptBy && (await guardOfKeeper(caller, location))),
      describe: async () => ({
        facts: { Chart: listing.summary.source, 'App version': stringAt(helm.chart.metadata, 'appVersion') },
        failure: latest.status === 'failed' ? { message: describeRevision(helm), faulty: true } : undefined,
      }),
      values: (reveal) => helmValues(caller, release, reveal),
      notes: () => helmNotes(caller, release),
    };
  },
};

function listingOf(release: ReleaseName, helmRevision: HelmRevision & { uid: string }, known?: ChartSummary): Listing {
  const ref = { kind: 'helm', ...release } as const;
  const summaryWith = (chart: ChartSummary | undefined) => ({
    ...ref,
    id: idOf(ref),
    ...helmSummary(helmRevision, chart),
  });
  return { summary: summaryWith(known), release, helmRevision, withHelm: (_, chart) => summaryWith(known ?? chart()) };
}

/** A release that no app keeps is acted on as the direct app of its name, unless that name is taken by another app. */
async function locateRelease(caller: Caller, release: ReleaseName, keeper: AppRef | undefined): Promise<Location> {
  // A keeper in another namespace has the original of which this release is a copy.
  if (keeper?.namespace === release.namespace) return { ...(await locate(caller, keeper)), hidden: undefined };
  const { client, app, record, hidden } = await locate(caller, { kind: 'cli', ...release });
  return { client, app: record || hidden ? { ...app, name: `${app.name}.helm` } : app };
}

async function guardOfKeeper(caller: Caller, { app, record }: Location): Promise<Partial<Install>> {
  if (!record) return {};
  return app.kind === 'cli' ? { keptBy: { ...app, kind: 'cli', title: describeApp(app) } } : guardOf(caller, record);
}
