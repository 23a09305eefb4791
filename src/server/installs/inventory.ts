import { type AppRecord, type Entry, hasStampOf, isMarkedBy, legacyOf, type Predecessor } from '../../deploy/index.ts';
import { predecessorOf } from '../../helm/index.ts';
import { unlessForbidden } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { type Call, findHelmRecord, type Install } from './locate.ts';

/** The list of an install's objects. */
export interface Inventory {
  record: AppRecord;
  /** Set where the list is Helm's. */
  predecessor?: Predecessor;
  isOwn(object: LiveObject): boolean;
}

/** Strake's record; for a release that is Helm's to keep, one made up from Helm's, whose objects are only looked at. */
export async function inventoryOf(call: Call, install: Install): Promise<Inventory | undefined> {
  const { record, release, hidden, app } = install;
  if (record && install.kind !== 'helm') return { record, isOwn: (object) => hasStampOf(object, record.head) };
  if (!release || hidden) return undefined;
  const found = install.kind === 'helm' ? install : await findHelmRecord(call, release).catch(unlessForbidden);
  if (!found) return undefined;
  const predecessor = predecessorOf([found.helm], release);
  const discovery = await call.client.discover({ signal: call.signal });
  const entries = [...legacyOf(predecessor, discovery)].map(([key, { type }]): [string, Entry] => [
    key,
    { key, version: type.version, plural: type.plural, tenure: 'shared' },
  ]);
  return {
    record: { head: { id: '', app, revisions: [], run: '' }, entries: new Map(entries), config: [] },
    predecessor,
    isOwn: (live) => isMarkedBy(predecessor, live),
  };
}
