import { carvel, helmKinds } from '../../api/index.ts';
import { groupBy, mapConcurrently, StrakeError } from '../../base/index.ts';
import {
  type AppRecord,
  type AppRef,
  appLabel,
  type Entry,
  findRecord,
  mayBeDeclaredElsewhere,
  type Owner,
  stampedBy,
} from '../../deploy/index.ts';
import { declaredInLabel, installServedBy } from '../../installs/index.ts';
import {
  builtin,
  type Discovery,
  type KubeClient,
  type ObjectName,
  type ResourceType,
  unlessForbidden,
} from '../../kube/index.ts';
import { groupKindOf, identityOf, type Key, keyOf } from '../../manifest/index.ts';
import { type OrphanNote, orphanLabel, parseNote } from './note.ts';

/** Objects that carry an app's stamp, where nothing looks after that app any more. */
export interface Orphan extends Owner {
  objects: Key[];
  /** Why it is not safe to delete along with the others. */
  doubt?: string;
  /** Set where the objects are in that other cluster, so that nothing can be done about them here. */
  server?: string;
  /** For an app whose own record is gone. */
  lastKnownRecord?: AppRecord;
  note?: ObjectName;
}

export interface OrphanSearch {
  /** Where objects are looked for; everywhere by default. */
  namespace?: string;
  /** Where the controller keeps its notes. */
  controllerNamespace: string;
  onUnlisted(kind: string): void;
  signal: AbortSignal;
}

type Stamped = { owner: Owner; entry: Entry };
type Note = OrphanNote & { name: ObjectName };

/** The kinds whose objects declare each kind of app. */
const declaringKinds: Partial<Record<AppRef['kind'], ResourceType[]>> = {
  app: [carvel.app],
  release: [helmKinds.release, helmKinds.clusterRelease],
};

export async function findOrphans(client: KubeClient, search: OrphanSearch): Promise<Orphan[]> {
  const { signal } = search;
  const discovery = await client.discover({ fresh: true, signal });
  const [stamped, notes] = await Promise.all([findStamped(client, discovery, search), readNotes(client, search)]);
  const byApp = groupBy(stamped, ({ owner }) => owner.id);
  const here = await mapConcurrently([...byApp], 16, ([id, members]) =>
    judge(client, discovery, members, notes.get(id), signal),
  );
  const elsewhere = [...notes.values()].flatMap(({ record: { head, entries }, server, name }): Orphan[] =>
    server && server !== client.server && !byApp.has(head.id)
      ? [{ id: head.id, app: head.app, objects: [...entries.keys()], server, note: name }]
      : [],
  );
  const sortKey = ({ app }: Orphan) => `${app.namespace}/${app.name}`;
  return [...here.flat(), ...elsewhere].sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
}

async function findStamped(client: KubeClient, discovery: Discovery, search: OrphanSearch): Promise<Stamped[]> {
  const { namespace, signal } = search;
  const types = discovery.types.filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'));
  const lists = await mapConcurrently(types, 16, async (type) => {
    if (namespace && !type.namespaced) return [];
    const selection = { namespace, labels: { [appLabel]: true as const }, metadataOnly: true, quiet: true, signal };
    const objects = await client.list(type, selection).catch((error) => {
      if (signal.aborted || !(error instanceof StrakeError)) throw error;
      search.onUnlisted(groupKindOf(type));
      return [];
    });
    return objects.flatMap((object): Stamped[] => {
      const owner = stampedBy(object);
      const { version, plural } = type;
      return owner ? [{ owner, entry: { key: keyOf(identityOf(object)), version, plural, tenure: 'created' } }] : [];
    });
  });
  return lists.flat();
}

async function readNotes(
  client: KubeClient,
  { controllerNamespace, signal }: OrphanSearch,
): Promise<Map<string, Note>> {
  const selection = { namespace: controllerNamespace, labels: { [orphanLabel]: true as const }, signal };
  const objects = (await client.list(builtin.configMap, selection).catch(unlessForbidden)) ?? [];
  return new Map(
    objects.flatMap((object) => {
      const note = parseNote(object);
      return note ? [[note.record.head.id, { ...note, name: object.metadata }] as const] : [];
    }),
  );
}

async function judge(
  client: KubeClient,
  discovery: Discovery,
  members: readonly Stamped[],
  note: Note | undefined,
  signal: AbortSignal,
): Promise<Orphan[]> {
  const [first] = members;
  if (!first) return [];
  const { id, app } = first.owner;
  const orphan = { id, app, objects: members.map(({ entry }) => entry.key), note: note?.name };
  const served = (types: readonly ResourceType[]) => types.flatMap((type) => discovery.find(type) ?? []);
  // An app is no orphan if its record or its App cannot be read, since they may well exist.
  try {
    const record = await findRecord(client, app, signal);
    if (record?.head.id !== id) {
      if (note) return [{ ...orphan, lastKnownRecord: note.record }];
      const entries = new Map(members.map(({ entry }) => [entry.key, entry]));
      const lastKnownRecord = { head: { id, app, revisions: [], run: '' }, entries, config: [] };
      return [
        { ...orphan, lastKnownRecord, doubt: 'its record is gone, so nothing says which of these it made itself' },
      ];
    }
    const install = installServedBy(record.head);
    if (install) {
      // An install's App needs the account too, while it is there. The dashboard makes one for a Release as well.
      const users = [carvel.packageInstall, carvel.app, ...served([helmKinds.release])];
      return (await existsAsAny(client, users, { namespace: app.namespace, name: install }, signal)) ? [] : [orphan];
    }
    const declaredIn = record.object.metadata.labels?.[declaredInLabel];
    if (app.kind !== 'app' && !note && !mayBeDeclaredElsewhere(record)) return [];
    const place = { namespace: declaredIn || app.namespace, name: app.name };
    if (await existsAsAny(client, served(declaringKinds[app.kind] ?? []), place, signal)) return [];
    return [
      declaredIn && !note ? { ...orphan, doubt: 'a controller in another cluster may still look after it' } : orphan,
    ];
  } catch (error) {
    if (signal.aborted || !(error instanceof StrakeError)) throw error;
    return [];
  }
}

async function existsAsAny(
  client: KubeClient,
  types: readonly ResourceType[],
  name: ObjectName,
  signal: AbortSignal,
): Promise<boolean> {
  const found = await Promise.all(types.map((type) => client.get(type, name, { metadataOnly: true, signal })));
  return found.some(Boolean);
}
