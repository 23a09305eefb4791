// Two installs against each other, as a rule one app in two clusters: their values, and their objects as they run now.
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  leavesOf,
  mapConcurrently,
  StrakeError,
  setKey,
  stringAt,
  valueAt,
} from '../base/index.ts';
import {
  addObjects,
  diffManifests,
  diffObjects,
  type FieldChange,
  maskChanges,
  type ObjectDiff,
} from '../deploy/index.ts';
import { identityOf, type Key, keyOf, parseKey, parseYaml, type Resource } from '../manifest/index.ts';
import { isCredentialKey, Mask } from '../mask/index.ts';
import type { Install, ValuesSource } from './install.ts';
import { inventoryOf } from './inventory.ts';

/** What the caller may read of one install. A part that is out of reach is absent, and `gaps` says why, or what is in doubt. */
export interface Comparable {
  namespace: string;
  values?: readonly ValuesSource[];
  objects?: readonly Resource[];
  /** The objects that the caller may not read. They are left out on both sides. */
  unread: readonly Key[];
  /** Its kapp Config, whose rules may mask more. */
  config: readonly Resource[];
  gaps: string[];
}

/** A part is absent unless both sides have it. Secret values are masked. */
export interface Differences {
  values?: { fields: FieldChange[]; isEmpty: boolean };
  /** `delete` is an object that only the first has, and `create` one that only the second has. */
  objects?: { diffs: ObjectDiff[]; alike: number };
}

/** Each is a request. */
const mostObjects = 2000;

export async function readComparable(install: Install): Promise<Comparable> {
  const gaps: string[] = [];
  const asGap = (part: string) => (error: unknown) => {
    if (!(error instanceof StrakeError) || ['unauthorized', 'unavailable', 'canceled'].includes(error.code))
      throw error;
    gaps.push(`its ${part} cannot be read: ${error.message}`);
    return undefined;
  };
  const values = await install.values(true).catch(asGap('values'));
  const { lastRun, summary } = install;
  const mayLag = lastRun && lastRun.state !== 'deployed' && summary.heldAt === undefined;
  if (values?.length && mayLag) gaps.push('its values are those that its spec asks for, and may not be running yet');
  const { objects, unread = [] } = (await readObjects(install).catch(asGap('objects'))) ?? {};
  const kinds = [...new Set(unread.map((key) => parseKey(key).kind))];
  if (kinds.length > 0) gaps.push(`you may not read its objects of these kinds: ${kinds.join(', ')}`);
  const config = (install.record?.config ?? []) as Resource[];
  return { namespace: install.app.namespace, values, objects, unread, config, gaps };
}

async function readObjects(install: Install): Promise<{ objects: Resource[]; unread: Key[] }> {
  const { client, caller, hidden } = install;
  const { signal } = caller;
  if (hidden) throw new StrakeError(hidden, { code: 'unsupported' });
  const keys = [...((await inventoryOf(install))?.record.entries.keys() ?? [])];
  if (keys.length > mostObjects) throw new StrakeError(`it has more than ${mostObjects}`, { code: 'limit' });
  // An object of a kind that has come since the last discovery would otherwise count as missing.
  const discovery = await client.discover({ fresh: true, signal });
  const unread: Key[] = [];
  const found = await mapConcurrently(keys, 8, async (key) => {
    const identity = parseKey(key);
    const type = discovery.find(identity);
    if (!type) return undefined;
    return client.get(type, identity, { signal }).catch((error) => {
      if (!(error instanceof StrakeError) || error.code !== 'forbidden') throw error;
      return void unread.push(key);
    });
  });
  return { objects: found.filter((object) => object !== undefined), unread };
}

/** `known` has the secrets of both installs' inputs and revisions. */
export async function compareInstalls(first: Comparable, second: Comparable, known: Mask): Promise<Differences> {
  const mask = new Mask().include(known);
  const values = [first, second].map((side) => mergedValues(side.values ?? []));
  const settings = values.flatMap((all) => settingsIn(all));
  for (const { key, value } of settings) if (isCredentialKey(key)) mask.add(value, key);
  const all = [first, second].flatMap(({ objects = [] }) => objects);
  addObjects(mask, all);

  const objects = first.objects && second.objects && (await compareObjects(first, second, mask));
  if (!first.values || !second.values) return { objects };

  // Values lie in Secrets, with nothing to say which are secret. Those that an ordinary object shows are not.
  const inClear = all.flatMap((object) => (object.kind === 'Secret' ? [] : leavesOf(object))).join('\n');
  // By their places, since a mask lets a password pass that is short or a common word.
  const secret = settings.filter((setting) => !mayBeShown(setting, inClear)).map(({ path }) => ['data', ...path]);
  const [before, after] = values.map((data) => ({ apiVersion: 'v1', kind: 'Values', metadata: {}, data }));
  const changes = maskChanges(diffObjects(before, after, secret), mask);
  const fields = changes.map((change) => ({ ...change, path: change.path.slice(1) }));
  return { objects, values: { fields, isEmpty: settings.length === 0 } };
}

function mayBeShown({ key, value }: Setting, inClear: string): boolean {
  if (typeof value === 'boolean' || value === '') return true;
  if (isCredentialKey(key)) return false;
  return (typeof value === 'number' && String(value).length < 6) || inClear.includes(String(value));
}

/** Objects are matched as if both installs were in the first one's namespace. */
async function compareObjects(first: Comparable, second: Comparable, mask: Mask): Promise<Differences['objects']> {
  const aligned = <Name extends { kind: string; namespace?: string; name?: string }>(name: Name, side: Comparable) => ({
    ...name,
    namespace: name.namespace === side.namespace ? first.namespace : name.namespace,
    name: name.kind === 'Namespace' && name.name === side.namespace ? first.namespace : name.name,
  });
  const unread = new Set(
    [first, second].flatMap((side) => side.unread.map((key) => keyOf(aligned(parseKey(key), side)))),
  );
  const [before = [], after = []] = [first, second].map((side) =>
    (side.objects ?? [])
      .map((object): Resource => {
        const { namespace, name } = aligned({ kind: object.kind, ...object.metadata }, side);
        const portable = withoutAssignedFields(object);
        return { ...portable, metadata: { ...portable.metadata, namespace, name } };
      })
      .filter((object) => !unread.has(keyOf(identityOf(object)))),
  );
  const diffs = await diffManifests([...first.config, ...before], [...second.config, ...after], mask);
  const keys = new Set([...before, ...after].map((object) => keyOf(identityOf(object))));
  return { diffs, alike: keys.size - diffs.length };
}

/** Each cluster fills these in for itself. */
const assigned =
  /^(?:ownerReferences|finalizers|volumeName|caBundle|(?:batch\.kubernetes\.io\/)?controller-uid|kubernetes\.io\/metadata\.name|meta\.helm\.sh\/release-namespace|deployment\.kubernetes\.io\/revision|deprecated\.daemonset\.template\.generation|(?:pv|volume|volume\.beta)\.kubernetes\.io\/.+)$/;
/** The same, unless a manifest has set them. */
const allocated = ['clusterIP', 'clusterIPs', 'nodePort', 'healthCheckNodePort', 'nodeName'];

function withoutAssignedFields(object: Resource): Resource {
  const managed = JSON.stringify(object.metadata.managedFields ?? []);
  const unset = allocated.filter((field) => !managed.includes(`"f:${field}"`));
  const strip = (value: Json | undefined): Json | undefined => {
    if (Array.isArray(value)) return value.map((item) => strip(item) ?? null);
    if (!isObject(value)) return value;
    const kept = Object.entries(value).filter(([key]) => !assigned.test(key) && !unset.includes(key));
    return Object.fromEntries(kept.map(([key, member]) => [key, key === 'data' ? member : strip(member)]));
  };
  return strip(object) as Resource;
}

/** The later wins, and maps merge. What is not a map of values stands whole under its source's name. */
function mergedValues(sources: readonly ValuesSource[]): JsonObject {
  const documents = sources
    .filter(({ isSetAside }) => !isSetAside)
    .flatMap(({ name, text = '' }) =>
      documentsOf(text, name).map((document) => (isObject(document) ? document : { [name]: document })),
    );
  return documents.reduce(merged, {});
}

function documentsOf(text: string, name: string): Json[] {
  try {
    const documents = parseYaml(text, name).filter((document) => document !== null);
    // YAML would fold the lines of a plain text into one.
    return documents.some((document) => typeof document === 'string') ? [text] : documents;
  } catch (error) {
    if (error instanceof StrakeError) return [text];
    throw error;
  }
}

function merged(base: JsonObject, over: JsonObject): JsonObject {
  const result = { ...base };
  for (const [key, value = null] of Object.entries(over)) {
    const old = valueAt(base, key);
    setKey(result, key, isObject(old) && isObject(value) ? merged(old, value) : value);
  }
  return result;
}

/** One scalar among the values. */
interface Setting {
  path: JsonPath;
  /** In a list of variables, the name beside a value is its key. */
  key: string;
  value: Json;
}

function settingsIn(value: Json | undefined, key = '', path: JsonPath = []): Setting[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => settingsIn(item, key, [...path, index]));
  if (!isObject(value)) return [{ path, key, value }];
  return Object.entries(value).flatMap(([name, member]) =>
    settingsIn(member, name === 'value' ? (stringAt(value, 'name') ?? key) : name, [...path, name]),
  );
}
