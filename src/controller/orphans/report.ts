import { clippedLines, counted } from '../../base/index.ts';
import { type AppRecord, type AppRef, describeApp, findRecord } from '../../deploy/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';
import type { ObjectRun } from '../pipeline/index.ts';
import type { Runtime, Served } from '../runtime/index.ts';
import { noteOrphan } from './note.ts';

/** An app that is let go without being deleted. */
interface AbandonedApp {
  app: AppRef;
  /** It runs as a service account, so the controller can see its record and its namespaces. */
  isLocal: boolean;
  /** What this process knows of it from before. */
  known: AppRecord | undefined;
  server: string | undefined;
}

/** Notes and reports what stays behind. Nothing is deleted, and the controller's own rights only read. */
export async function reportOrphan(
  runtime: Runtime,
  { object, signal, log }: ObjectRun<Served>,
  { app, isLocal, known, server }: AbandonedApp,
  why: string,
): Promise<void> {
  const { client, events } = runtime;
  const stored = isLocal ? await findRecord(client, app, signal).catch(() => undefined) : undefined;
  const record = stored ?? known;
  const owned = record && ownedIn(record);
  const left = owned && isLocal ? await outlasting(client, owned, signal) : owned;
  if (left?.length === 0) return;
  if (record) await noteOrphan(runtime, { record, server: isLocal ? undefined : server }, signal);

  const message = `${describeApp(app)} is let go with ${describeLeft(left)}. Cause: ${why}. strake list --orphaned shows and deletes what was left`;
  log.warn(message);
  await events.emit(object, 'Warning', 'Orphaned', message);
  // A namespace that is being deleted takes no more Events.
  const home = await readNamespace(client, app.namespace, signal);
  if (home?.metadata.deletionTimestamp) await events.emit(home, 'Warning', 'Orphaned', message);
}

/** Whether the namespace is being deleted or gone. False for no namespace. */
export async function isGoing(client: KubeClient, name: string | undefined, signal: AbortSignal): Promise<boolean> {
  if (!name) return false;
  const namespace = await readNamespace(client, name, signal);
  return !namespace || namespace.metadata.deletionTimestamp !== undefined;
}

async function readNamespace(client: KubeClient, name: string, signal: AbortSignal) {
  return name ? client.get(builtin.namespace, { name }, { metadataOnly: true, signal }) : undefined;
}

function ownedIn({ entries }: AppRecord): Key[] {
  return [...entries.values()]
    .filter(({ tenure }) => tenure === 'created' || tenure === 'adopted')
    .map(({ key }) => key);
}

/** The objects that do not go with a namespace anyway. */
async function outlasting(client: KubeClient, keys: readonly Key[], signal: AbortSignal): Promise<Key[]> {
  const going = new Set<string>();
  for (const namespace of new Set(keys.map(namespaceOf))) {
    if (await isGoing(client, namespace, signal)) going.add(namespace);
  }
  return keys.filter((key) => !going.has(namespaceOf(key)));
}

/** A Namespace counts as lying in itself. */
function namespaceOf(key: Key): string {
  const { group, kind, namespace, name } = parseKey(key);
  return !group && kind === 'Namespace' ? name : namespace;
}

function describeLeft(left: readonly Key[] | undefined): string {
  if (!left) return 'anything that it deployed left standing';
  const names = left.map((key) => nameOf(parseKey(key)));
  return `${counted(left.length, 'object')} left standing: ${clippedLines(names, 10).join(', ')}`;
}
