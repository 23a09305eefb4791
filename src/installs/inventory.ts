// Which objects are an install's, and how they are.
import { StrakeError } from '../base/index.ts';
import {
  type AppRecord,
  type Entry,
  type Evaluators,
  hasStampOf,
  isMarkedBy,
  observeApp,
  type Predecessor,
  predecessorObjectsOf,
  reportHealth,
} from '../deploy/index.ts';
import { predecessorOf } from '../helm/index.ts';
import { type LiveObject, parseKey } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import type { Install } from './install.ts';
import { helmHistoryOf } from './kinds/helm-records.ts';
import { addNamedSecrets } from './objects/named-secrets.ts';
import { type InstallSummary, lineOf } from './summary.ts';

export interface Inventory {
  record: AppRecord;
  /** Set where the list is Helm's. */
  predecessor?: Predecessor;
  isOwn(object: LiveObject): boolean;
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
  if (!helm) return record && { record, isOwn: (object) => hasStampOf(object, record.head) };

  const predecessor = predecessorOf([helm], helm);
  const entries = [...predecessorObjectsOf(predecessor, await client.discover({ signal }))].map(
    ([key, { type }]): [string, Entry] => [key, { key, version: type.version, plural: type.plural, tenure: 'shared' }],
  );
  return {
    record: { head: { id: '', app, revisions: [], run: '' }, entries: new Map(entries), config: [] },
    predecessor,
    isOwn: (live) => isMarkedBy(predecessor, live),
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

/** The summary with the health of the live objects, where no controller reports on them. */
export async function withLiveHealth(install: Install, evaluators: Evaluators): Promise<InstallSummary> {
  const {
    caller: { signal },
    client,
    summary,
    controlled,
  } = install;
  const inventory = !controlled && summary.state !== 'deleting' && (await inventoryOf(install));
  if (!inventory) return summary;
  const mask = new Mask();
  const { members, rules } = await observeApp(client, inventory.record, { signal, evaluators, mask });
  const unready = (await reportHealth(client, members, rules, signal)).filter(
    ({ health }) => health.state !== 'ready' && health.state !== 'idle',
  );
  const faulty = unready.find(
    ({ health: { state }, explanation }) => explanation?.faulty || (state !== 'waiting' && state !== 'unknown'),
  );
  const worst = faulty ?? unready.find(({ health }) => health.state === 'waiting') ?? unready[0];
  const isDeployed = summary.state === 'deployed';
  if (!worst || worst.health.state === 'ready') return isDeployed ? { ...summary, state: 'ready' } : summary;

  await mask.complete();
  const { kind, name } = parseKey(worst.key);
  const cause = lineOf(mask.text(`${kind} ${name}: ${worst.health.cause}`));
  if (worst.health.state === 'unknown') return isDeployed ? { ...summary, cause } : summary;
  return { ...summary, state: isDeployed ? (faulty ? 'unhealthy' : 'progressing') : summary.state, cause };
}
