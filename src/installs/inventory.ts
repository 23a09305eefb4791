// Which objects are an install's, and how they are.
import { StrakeError } from '../base/index.ts';
import {
  type AppRecord,
  type AppRef,
  type Entry,
  type Evaluators,
  hasStampOf,
  isMarkedBy,
  observeApp,
  type Predecessor,
  predecessorObjectsOf,
  reportHealth,
  withDiscovery,
} from '../deploy/index.ts';
import { predecessorOf } from '../helm/index.ts';
import type { Discovery } from '../kube/index.ts';
import { identityOf, type LiveObject } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import type { Caller, Install } from './install.ts';
import { failedInWaiting, helmHistoryOf } from './kinds/helm-records.ts';
import { addNamedSecrets } from './objects/named-secrets.ts';
import { healthOfObjects, type LiveHealth, withHealth } from './standing.ts';
import type { InstallSummary } from './summary.ts';

export interface Inventory {
  record: AppRecord;
  /** Set where the list is Helm's. */
  predecessor?: Predecessor;
  isOwn(object: LiveObject): boolean;
  /** The last run wrote all that it had to, though it may then have given up waiting. */
  isApplied: boolean;
  isRunning: boolean;
}

/**
 * Strake's record, unless Helm has made a later revision. Then it is one made up from Helm's, whose objects are only
 * looked at. Undefined where nothing has been deployed, or it is out of sight.
 */
export async function inventoryOf(install: Install): Promise<Inventory | undefined> {
  const {
    caller: { signal },
    client,
    record,
    hidden,
    app,
  } = install;
  if (hidden) return undefined;
  const history = await helmHistoryOf(install);
  const latest = history?.living.at(-1)?.version ?? 0;
  const helm = latest > (record?.head.revisions.at(-1)?.number ?? 0) && (await history?.load(latest, signal));
  if (!helm) return record && inventoryOfRecord(record);

  const predecessor = predecessorOf([helm], helm);
  return {
    record: await recordMadeUpFrom({ client, signal }, app, predecessor),
    predecessor,
    isOwn: (live) => isMarkedBy(predecessor, live),
    isApplied: helm.info.status === 'deployed' || failedInWaiting(helm),
    isRunning: helm.info.status.startsWith('pending'),
  };
}

/** It names the objects that Helm has deployed, and has no id. */
export async function recordMadeUpFrom({ client, signal }: Caller, app: AppRef, helm: Predecessor): Promise<AppRecord> {
  const knowsAll = (discovery: Discovery) => helm.resources.every((resource) => discovery.find(identityOf(resource)));
  const objects = await withDiscovery(client, knowsAll, async (known) => predecessorObjectsOf(helm, known), signal);
  const entries = [...objects].map(([key, { type }]): [string, Entry] => [
    key,
    { key, version: type.version, plural: type.plural, tenure: 'shared' },
  ]);
  return { head: { id: '', app, revisions: [], run: '' }, entries: new Map(entries), config: [] };
}

function inventoryOfRecord(record: AppRecord): Inventory {
  const { head } = record;
  // Claims that were spared may be all that is left of a first deploy that was undone.
  const entries = [...record.entries.values()].filter(({ spared }) => !spared);
  return {
    record,
    isOwn: (object) => hasStampOf(object, head),
    isApplied: entries.length > 0 && entries.every(({ hash, hook, tenure }) => !hook && (hash || tenure === 'shared')),
    isRunning: head.revisions.at(-1)?.status === 'pending',
  };
}

export async function readInventory(install: Install): Promise<Inventory> {
  const inventory = await inventoryOf(install);
  if (inventory) return inventory;
  const { title, hidden, controlled } = install;
  if (hidden) throw new StrakeError(`the objects of the ${title} are out of sight: ${hidden}`, { code: 'unsupported' });
  throw new StrakeError(`the ${title} has deployed nothing yet`, {
    code: 'not-found',
    details: controlled?.obstacle && [controlled.obstacle.message],
    waysOn: controlled?.obstacle?.waysOn,
  });
}

/** Teaches the mask the Secrets that an install's spec names, as far as the caller may read them. */
export async function addSpecSecrets(mask: Mask, { caller, controlled }: Install): Promise<void> {
  if (controlled) await addNamedSecrets(mask, caller.client, controlled.object, caller.signal);
}

/** Undefined where nothing has been deployed, or it is out of sight. */
export async function readLiveHealth(install: Install, evaluators: Evaluators): Promise<LiveHealth | undefined> {
  const { caller, client, summary } = install;
  const { signal } = caller;
  const inventory = summary.state !== 'deleting' && summary.state !== 'stuck' && (await inventoryOf(install));
  if (!inventory) return undefined;
  const { record, isApplied, isRunning } = inventory;
  const mask = new Mask();
  const { members, rules } = await observeApp(client, record, { signal, evaluators, mask });
  const reports = await reportHealth(client, members, rules, signal);
  const { state, cause } = healthOfObjects(reports, { isRunning, now: client.serverTime() });
  if (cause === undefined) return { state, isApplied };
  await addSpecSecrets(mask, install);
  await mask.complete();
  return { state, cause: mask.text(cause), isApplied };
}

export async function withLiveHealth(install: Install, evaluators: Evaluators): Promise<InstallSummary> {
  return withHealth(install, await readLiveHealth(install, evaluators));
}
