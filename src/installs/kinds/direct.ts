// An app that no controller runs: plain manifests, or a Helm release. Its record says which.
import { StrakeError } from '../../base/index.ts';
import {
  deleteApp,
  deployApp,
  describeApp,
  findRecord,
  parseFilter,
  type RunPolicy,
  recallRevision,
  type StoredRecord,
} from '../../deploy/index.ts';
import {
  deleteRelease,
  planReleaseRollback,
  type ReleaseName,
  type ReleasePolicy,
  releaseOf,
  rollbackRelease,
} from '../../helm/index.ts';
import type { Caller, Install, Kind, Location } from '../install.ts';
import { catalogKindOf, packageNotes, readDirectPackage } from './from-catalog.ts';
import { chartSummaryOf, findHelmRecord, helmNotes, helmValues, unlessSecretsHidden } from './helm-records.ts';
import { listingOfRecord, records } from './records.ts';

export const direct: Kind = {
  noun: 'app',
  source: records,
  async find(caller, { namespace, name }) {
    const record = await findRecord(caller.client, { kind: 'cli', namespace, name }, caller.signal);
    return record && installOfRecord(caller, record);
  },
};

export async function installOfRecord(caller: Caller, record: StoredRecord): Promise<Install | undefined> {
  const { head, object } = record;
  const listing = listingOfRecord(object, head);
  if (!listing) return undefined;
  const [release, location] = [releaseOf(record), { client: caller.client, app: head.app, record }];
  const isPackage = catalogKindOf(record) === 'carvel';
  const [found, fromPackage] = await Promise.all([
    release && findHelmRecord(caller, release).catch(unlessSecretsHidden),
    isPackage ? readDirectPackage(caller, record) : undefined,
  ]);
  const summary = {
    ...((found && listing.withHelm?.(found.latest, () => chartSummaryOf(found.helm))) ?? listing.summary),
    ...(fromPackage && { source: fromPackage.refName, version: fromPackage.version }),
  };
  const last = head.revisions.at(-1);
  return {
    ...listing,
    ...location,
    ...ownRuns(caller, location, release),
    caller,
    summary,
    release,
    // The summary has all that Helm's record can add.
    withHelm: listing.withHelm && (() => summary),
    origin: fromPackage ? { package: fromPackage.refName } : listing.origin,
    title: describeApp(head.app),
    uid: head.id,
    describe: async () => ({
      facts: {
        Chart: release && summary.source,
        'Last deploy': summary.changedByHelm ? 'by Helm' : last?.description,
        Stack: head.stack?.name,
      },
    }),
    async values(reveal) {
      if (isPackage)
        return [{ name: 'The latest revision', secret: true, text: reveal ? fromPackage?.values : undefined }];
      return release ? helmValues(caller, release, reveal) : [];
    },
    notes: () => (fromPackage ? packageNotes(caller, head.app.namespace, fromPackage) : helmNotes(caller, release)),
  };
}

/** Rolling back and deleting with the caller's own rights. */
export function ownRuns(
  { signal }: Caller,
  { client, app }: Location,
  release: ReleaseName | undefined,
): Pick<Install, 'rollbackOptions' | 'rollBack' | 'delete'> {
  const recall = async (to: number | undefined) => {
    const { input, policy, revision } = await recallRevision(client, app, to, signal);
    return { app, policy, input: { ...input, rollback: true, description: `rollback to ${revision.number}` } };
  };
  return {
    rollbackOptions: async (to) =>
      release ? (await planReleaseRollback(client, { app, release, policy: {}, to, signal })).options : recall(to),
    async rollBack({ to, policy = {}, onPlan, resume: _, ...callbacks }) {
      const options = { signal, ...callbacks, app };
      if (release) return rollbackRelease(client, { ...options, release, policy: wholeOnly(policy), to, onPlan });
      const stored = await recall(to);
      return deployApp(client, { ...options, input: stored.input, policy: { ...policy, ...stored.policy } });
    },
    delete({ policy = {}, ownRights: _, onProgress: __, ...callbacks }) {
      const options = { signal, ...callbacks, app, policy };
      return release
        ? deleteRelease(client, { ...options, release, policy: wholeOnly(policy) })
        : deleteApp(client, options);
    },
  };
}

function wholeOnly({ filter, keepGoingAfter: _, ...policy }: RunPolicy & ReleasePolicy): ReleasePolicy {
  if (!parseFilter(filter)) return policy;
  throw new StrakeError('a filter cannot be used on a Helm release, which is deployed and deleted as a whole', {
    code: 'usage',
    waysOn: ['leave it out; values and patches change what a chart makes'],
  });
}
