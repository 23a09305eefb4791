import type { Discovery, KubeClient } from '../kube/index.ts';
import type { Key } from '../manifest/index.ts';
import { type Lookup, noteUnreachable, Observation, observe, servedType } from './observe.ts';
import { findKappMembers, type KappApp } from './ownership/kapp.ts';
import { inherit, type Predecessor, type PredecessorObject, predecessorObjectsOf } from './ownership/predecessor.ts';
import type { AppRecord, Entry } from './record/record.ts';
import { hasStampOf } from './stamp.ts';

/** What an app has in the cluster. */
export interface Survey {
  /** The inventory, with the objects that are being taken over. */
  entries: Map<Key, Entry>;
  observed: Observation;
  takenFrom: Map<Key, string>;
  /** What the predecessor applied. */
  predecessorObjects: Map<Key, PredecessorObject>;
}

export interface SurveyOptions {
  record: AppRecord;
  discovery: Discovery;
  kapp?: KappApp;
  predecessor?: Predecessor;
  /** Objects to look for besides the inventory's, or in another way. */
  wanted?: readonly Omit<Lookup, 'labelled'>[];
  needsBody?(entry: Entry): boolean;
  /** What a survey has just seen. It is added to, and not read again. */
  earlier?: Observation;
  signal?: AbortSignal;
}

/** Whether a cached discovery will do for a survey. */
export function knowsAll(discovery: Discovery, { entries }: AppRecord): boolean {
  return [...entries.values()].every((entry) => servedType(discovery, entry));
}

export async function survey(client: KubeClient, options: SurveyOptions): Promise<Survey> {
  const { record, discovery, kapp, predecessor, wanted = [], signal } = options;
  const entries = new Map(record.entries);
  const observed = options.earlier ?? new Observation();
  const members = kapp ? await findKappMembers(client, discovery, kapp, signal) : [];
  for (const { entry, live, type } of members) {
    if (!entries.has(entry.key)) entries.set(entry.key, entry);
    observed.objects.set(entry.key, live);
    observed.types.set(entry.key, type);
    observed.whole.add(entry.key);
  }

  const isLabelled = (key: Key) => (entries.get(key)?.tenure ?? 'shared') !== 'shared';
  const lookups = new Map<Key, Lookup>();
  for (const { key, type, needsBody } of wanted) lookups.set(key, { key, type, labelled: isLabelled(key), needsBody });
  const unserved: Entry[] = [];
  for (const entry of entries.values()) {
    const { key } = entry;
    if (lookups.has(key)) continue;
    const type = servedType(discovery, entry);
    if (type)
      lookups.set(key, { key, type, labelled: isLabelled(key), needsBody: options.needsBody?.(entry) ?? false });
    else unserved.push(entry);
  }
  const predecessorObjects = predecessorObjectsOf(predecessor, discovery);
  for (const [key, { type }] of predecessorObjects)
    if (!lookups.has(key)) lookups.set(key, { key, type, labelled: false, needsBody: false });
  const unseen = [...lookups.values()].filter(({ key, needsBody }) =>
    observed.objects.has(key) ? needsBody && !observed.whole.has(key) : !observed.types.has(key),
  );
  await Promise.all([
    observe(client, record.head.id, unseen, observed, signal),
    noteUnreachable(client, discovery, unserved, observed, signal),
  ]);

  const takenFrom = new Map(members.map(({ entry }) => [entry.key, 'kapp']));
  for (const [key, left] of predecessorObjects) {
    const live = observed.objects.get(key);
    const entry = predecessor && live && inherit(live, left, predecessor, record.head);
    if (!entry || (entries.has(key) && hasStampOf(live, record.head))) continue;
    entries.set(key, entry);
    takenFrom.set(key, predecessor.tool);
  }
  return { entries, observed, takenFrom, predecessorObjects };
}
