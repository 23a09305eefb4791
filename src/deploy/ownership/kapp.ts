// Taking over an app that kapp deployed. kapp keeps no inventory: an object is its own if it has the app's label and an
// identity annotation that names that very object.
import {
  asText,
  isObject,
  type Json,
  type JsonPath,
  mapConcurrently,
  objectsAt,
  parseJson,
  StrakeError,
  stringAt,
  stringsAt,
  timestamp,
} from '../../base/index.ts';
import { builtin, type Discovery, type KubeClient, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf, type LiveObject } from '../../manifest/index.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import type { CarriedLabels, Entry } from '../record/record.ts';
import { stampedBy } from '../stamp.ts';
import { isProtected } from './policy.ts';

export const kappRecordLabel = 'kapp.k14s.io/is-app';
export const kappAppLabel = 'kapp.k14s.io/app';
const injectedLabels = [kappAppLabel, 'kapp.k14s.io/association'];
const qualifiedSuffix = '.apps.k14s.io';

export interface KappApp {
  namespace: string;
  name: string;
  /** The value of its objects' label. */
  label: string;
  record: LiveObject;
  spec: Json;
}

export interface KappMember {
  live: LiveObject;
  type: ResourceType;
  entry: Entry;
}

export function kappAppOf(record: LiveObject): KappApp | undefined {
  const { namespace = '', name, labels } = record.metadata;
  const spec = parseJson(stringAt(record, 'data', 'spec') ?? '') ?? null;
  const label = stringAt(spec, 'labelValue');
  if (!label || labels?.[kappRecordLabel] === undefined || stringAt(spec, 'labelKey') !== kappAppLabel)
    return undefined;
  const plainName = name.endsWith(qualifiedSuffix) ? name.slice(0, -qualifiedSuffix.length) : name;
  return { namespace, name: plainName, label, record, spec };
}

/** The label of the kapp app that made this very object. Pods and Endpoints merely inherit it. */
export function kappLabelOf(object: LiveObject): string | undefined {
  const { group, kind, namespace, name } = identityOf(object);
  const named = kappAnnotation(object, 'identity')?.startsWith(`v1;${namespace}/${group}/${kind}/${name};`);
  return named ? object.metadata.labels?.[kappAppLabel] : undefined;
}

/** The first of these names that there is an app of. */
export async function findKappApp(
  client: KubeClient,
  namespace: string,
  appNames: readonly (string | undefined)[],
  signal?: AbortSignal,
): Promise<KappApp | undefined> {
  const names = appNames
    .flatMap((name) => (name ? [name + qualifiedSuffix, name] : []))
    .filter(({ length }) => length <= 253);
  const records = await mapConcurrently(names, 4, (candidate) =>
    client.get(builtin.configMap, { namespace, name: candidate }, { signal }).catch(unlessForbidden),
  );
  const app = records.map((record) => (record ? kappAppOf(record) : undefined)).find(Boolean);
  return app && !(await isCopy(client, app, signal)) ? app : undefined;
}

/**
 * A record that was copied into another namespace has the original's label, and would find the original's objects by it.
 * Of two such twins, the original lies where the app has objects, or else is the older.
 */
async function isCopy(client: KubeClient, app: KappApp, signal?: AbortSignal): Promise<boolean> {
  const { name } = app.record.metadata;
  const get = (namespace: string) =>
    client.get(builtin.configMap, { namespace, name }, { signal }).catch(unlessForbidden);
  const namesakes =
    (await client.list(builtin.configMap, { fieldSelector: `metadata.name=${name}`, signal }).catch(unlessForbidden)) ??
    (await mapConcurrently(namespacesOf(app), 4, get));
  const isAtHome = (one: KappApp) => namespacesOf(one).includes(one.namespace);
  const madeAt = ({ record }: KappApp) => record.metadata.creationTimestamp ?? '';
  return namesakes
    .flatMap((record) => (record && kappAppOf(record)) ?? [])
    .filter((twin) => twin.label === app.label && twin.namespace !== app.namespace)
    .some((twin) => (isAtHome(twin) === isAtHome(app) ? madeAt(twin) <= madeAt(app) : isAtHome(twin)));
}

function namespacesOf({ spec }: KappApp): string[] {
  return stringsAt(spec, 'lastChange', 'namespaces').filter((name) => name !== '(cluster)');
}

/** The kapp app's objects that Strake has not stamped yet. `discovery` must be fresh. */
export async function findKappMembers(
  client: KubeClient,
  discovery: Discovery,
  app: KappApp,
  signal?: AbortSignal,
): Promise<KappMember[]> {
  const used = objectsAt(app.spec, 'usedGKs').map(({ Group, Kind }) => ({ group: asText(Group), kind: asText(Kind) }));
  const down = discovery.unavailable.find((apiVersion) =>
    used.some((kind) => !discovery.find(kind) && apiVersion.startsWith(`${kind.group}/`)),
  );
  if (down)
    throw new StrakeError(`the kapp app ${app.name} uses ${down}, which does not answer`, { code: 'unavailable' });
  const types = used.length > 0 ? used.flatMap((kind) => discovery.find(kind) ?? []) : discovery.types;
  const list = (type: ResourceType, namespace?: string) =>
    client.list(type, { namespace, labels: { [kappAppLabel]: app.label }, signal }).catch(unlessForbidden);

  const found = await mapConcurrently(
    types.filter(({ verbs }) => verbs.includes('list')),
    8,
    async (type) => {
      // An identity that is confined to some namespaces could have made objects only there.
      const namespaces = type.namespaced ? [...new Set([app.namespace, ...namespacesOf(app)])] : [];
      const objects =
        (await list(type)) ??
        (await mapConcurrently(namespaces, 4, (name) => list(type, name))).flatMap((part) => part ?? []);
      const own = objects.filter((live) => kappLabelOf(live) === app.label && !stampedBy(live));
      return own.map((live) => ({ live, type, entry: entryFor(live, type, app) }));
    },
  );
  return found.flat();
}

function entryFor(live: LiveObject, { version, plural }: ResourceType, app: KappApp): Entry {
  const older = predates(live, app);
  const versioned = kappAnnotation(live, 'versioned') !== undefined;
  return {
    key: keyOf(identityOf(live)),
    version,
    plural,
    tenure: older && isProtected(live) ? 'shared' : older ? 'inherited' : 'created',
    versionOf: versioned ? /^(.+)-ver-\d+$/.exec(live.metadata.name)?.[1] : undefined,
    carried: carriedLabelsOf(live),
  };
}

/** Whether the object is older than the kapp app, which records no adoption. Within one second, its first manager decides. */
function predates({ metadata }: LiveObject, app: KappApp): boolean {
  const created = metadata.creationTimestamp ?? '';
  const began = beginningOf(app);
  if (created !== began) return created < began;
  const writers = metadata.managedFields?.filter(({ subresource, time }) => !subresource && time === created) ?? [];
  return writers.some(({ manager = '' }) => !/^(kapp|kube-|clusterrole-aggregation)/.test(manager));
}

/**
 * kapp-controller makes a record anew when it renames it to `<name>.app`. The label stays, and is the time at which the
 * first one was made. Only there is it trusted: anywhere else it may come from the clock of someone's laptop.
 */
function beginningOf({ name, label, record }: KappApp): string {
  const recorded = record.metadata.creationTimestamp ?? '';
  if (!name.endsWith('.app') || !/^\d{19}$/.test(label)) return recorded;
  const earliest = Math.min(Number(label.slice(0, 10)) * 1000, Date.parse(recorded));
  return timestamp(earliest);
}

/** Every place in an object that holds kapp's labels. */
export function carriedLabelsOf(live: LiveObject): CarriedLabels[] | undefined {
  const places: CarriedLabels[] = [];
  const search = (value: Json | undefined, path: JsonPath) => {
    if (typeof value !== 'object' || value === null) return;
    const present = isObject(value) ? injectedLabels.filter((name) => typeof value[name] === 'string') : [];
    if (present.length > 0)
      places.push({ path, labels: Object.fromEntries(present.map((name) => [name, stringAt(value, name) ?? ''])) });
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value))
      search(member, [...path, key]);
  };
  search({ metadata: { labels: live.metadata.labels }, spec: live.spec }, []);
  return places.length > 0 ? places : undefined;
}

/** Ends the kapp app, once all of its objects are Strake's or gone: its record and its change log. */
export async function removeKappRecord(
  client: KubeClient,
  { namespace, name, label, record }: KappApp,
  signal: AbortSignal,
): Promise<void> {
  const labels = { 'kapp.k14s.io/is-app-change': true } as const;
  const changes = await client.list(builtin.configMap, { namespace, labels, metadataOnly: true, signal });
  const own = changes.filter(({ metadata: { labels = {} } }) => {
    const byLabel = labels['kapp.k14s.io/app-change-app-label'];
    return byLabel ? byLabel === label : labels['kapp.k14s.io/app-change-app'] === name;
  });
  const remove = ({ metadata }: LiveObject) =>
    client.delete(builtin.configMap, metadata, { preconditions: { uid: metadata.uid }, signal });
  await mapConcurrently(own, 8, remove);
  await remove(record);
}
