import { type HealthRules, loadLiveHealthRules } from '../health/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Key, LiveObject } from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import { type Config, recordedConfig } from './config/config.ts';
import type { Evaluators } from './config/evaluators.ts';
import { LiveFacts } from './inspect/cluster-facts.ts';
import { withDiscovery } from './observe.ts';
import { notOursBecause } from './plan/unwanted.ts';
import type { AppRecord, Entry } from './record/record.ts';
import { isPresumedDone } from './record/record.ts';
import { findRecord, noSuchApp } from './record/store.ts';
import { addHistory, addObjects } from './secrets.ts';
import { type AppRef, hasStampOf } from './stamp.ts';
import { knowsAll, survey } from './survey.ts';

export async function readApp(client: KubeClient, app: AppRef, signal?: AbortSignal): Promise<AppRecord> {
  const record = await findRecord(client, app, signal);
  if (!record) throw noSuchApp(app);
  return record;
}

/** One line of the inventory, and what the cluster has for it. */
export type Member = { key: Key; entry: Entry } & (
  | { state: 'present'; live: LiveObject }
  | { state: 'missing' }
  /** `foreign`: an object of that name exists and is not the app's. `unknown`: it cannot be read. */
  | { state: 'foreign' | 'unknown'; reason: string }
);

export interface ObservedApp {
  members: Member[];
  rules: HealthRules;
  config: Config;
}

/** Reads all of an app's objects whole, with the rules by which their health is judged. `mask` learns their secrets. */
export async function observeApp(
  client: KubeClient,
  record: AppRecord,
  { signal, evaluators, mask }: { signal?: AbortSignal; evaluators?: Evaluators; mask?: Mask } = {},
): Promise<ObservedApp> {
  const { observed } = await withDiscovery(
    client,
    (discovery) => knowsAll(discovery, record),
    (discovery) => survey(client, { record, discovery, needsBody: () => true, signal }),
    signal,
  );
  // A hook is not missed before its turn, nor after it. Nor is a Job that has finished and deleted itself.
  const expected = [...record.entries].filter(
    ([key, entry]) => observed.objects.has(key) || (!entry.hook && !isPresumedDone(entry, record.head)),
  );
  const members = expected.map(([key, entry]): Member => {
    const live = observed.objects.get(key);
    const unknown = observed.forbidden.has(key) ? 'this identity may not read it' : observed.unreachable.get(key);
    if (unknown) return { key, entry, state: 'unknown', reason: unknown };
    if (!live) return { key, entry, state: 'missing' };
    const belongs = entry.tenure === 'shared' || hasStampOf(live, record.head);
    return belongs
      ? { key, entry, state: 'present', live }
      : { key, entry, state: 'foreign', reason: notOursBecause(live) };
  });
  const config = recordedConfig(record.config, evaluators);
  const objects = [...observed.objects.values()];
  if (mask) {
    addObjects(mask, objects, config);
    addHistory(mask, client, record);
  }
  const rules = await loadLiveHealthRules(objects, config.waitRules, evaluators);
  return { members, config, rules: { ...rules, cluster: new LiveFacts(client) } };
}
