import { groupBy, mapConcurrently } from '../base/index.ts';
import {
  builtin,
  type Discovery,
  hasStatus,
  type KubeClient,
  type ResourceType,
  unlessForbidden,
} from '../kube/index.ts';
import {
  type GroupKind,
  groupKindOf,
  identityOf,
  type Key,
  keyOf,
  type LiveObject,
  parseKey,
  splitApiVersion,
} from '../manifest/index.ts';
import { isCustomResource, isNamespace } from './kinds.ts';
import type { Entry } from './record/record.ts';
import { appLabel } from './stamp.ts';

export interface Lookup {
  key: Key;
  /** A type that the server serves now. */
  type: ResourceType;
  /** It should carry the app's label. */
  labelled: boolean;
  needsBody: boolean;
}

/** What the cluster held at one moment. An object that was looked for and is in none of these maps does not exist. */
export class Observation {
  readonly objects = new Map<Key, LiveObject>();
  /** The objects of which more than the metadata was read. */
  readonly whole = new Set<Key>();
  readonly types = new Map<Key, ResourceType>();
  /** Those that this identity may not read. */
  readonly forbidden = new Set<Key>();
  /** Those whose API does not answer, and why. They may well exist. */
  readonly unreachable = new Map<Key, string>();
}

const parallelReads = 16;
/** Up to this many objects of a kind, single reads cost less than a list, which goes through the whole namespace. */
const fewObjects = 10;
/** From this many on, it pays to try one short page of the namespace first, which is all of it in most. */
const handfulOfObjects = 5;
const shortPageSize = 30;
const fewNamespaces = 3;
const pageSize = 500;
/** A page of a list costs about as much as this many single reads. */
const readsPerPage = 10;

/** Reads the targets into `into` with as few requests as their number allows, and with no body that is not needed. */
export async function observe(
  client: KubeClient,
  appId: string,
  lookups: readonly Lookup[],
  into: Observation,
  signal?: AbortSignal,
): Promise<void> {
  // A namespace that is absent holds nothing, so one that new objects would go into is read before them.
  const homes = new Set(lookups.flatMap(({ key, labelled }) => (labelled ? [] : parseKey(key).namespace)));
  const first = new Set(lookups.filter(({ key, type }) => isNamespace(type) && homes.has(parseKey(key).name)));
  await readAll(client, appId, [...first], into, signal);
  const absent = [...first].filter(({ key }) => !into.objects.has(key) && !into.forbidden.has(key));
  const empty = new Set(absent.map(({ key }) => parseKey(key).name));
  for (const { key, type } of lookups) into.types.set(key, type);
  const rest = lookups.filter((one) => !first.has(one) && (one.labelled || !empty.has(parseKey(one.key).namespace)));
  await readAll(client, appId, rest, into, signal);
}

async function readAll(
  client: KubeClient,
  appId: string,
  lookups: readonly Lookup[],
  into: Observation,
  signal?: AbortSignal,
): Promise<void> {
  const note = (key: Key, object: LiveObject, whole: boolean) => {
    into.objects.set(key, object);
    if (whole) into.whole.add(key);
  };

  /** Lists, and returns the targets that are left to look for. */
  const scan = async (group: readonly Lookup[], namespace: string, labelled: boolean): Promise<readonly Lookup[]> => {
    const sought = new Map(group.map((lookup) => [lookup.key, lookup]));
    const [first] = group;
    const isFew = group.length <= fewObjects;
    // A server searches on until a page is full, so only a page without the label has a bound on its cost.
    const triesShortPage =
      !labelled && namespace !== '' && group.length >= handfulOfObjects && !group.some(({ needsBody }) => needsBody);
    if (!first || (isFew && !triesShortPage)) return group;
    const limit = isFew ? shortPageSize : pageSize;
    // Without the label, the list holds other people's objects, whose bodies are none of our business.
    const whole = labelled && group.some(({ needsBody }) => needsBody);
    const options = {
      namespace,
      labels: labelled ? { [appLabel]: appId } : undefined,
      metadataOnly: !whole,
      pageSize: limit,
      signal,
    };
    let pagesLeft = labelled ? Number.POSITIVE_INFINITY : Math.ceil(group.length / readsPerPage);
    try {
      for await (const page of client.pages(first.type, options)) {
        for (const object of page) {
          const key = keyOf(identityOf(object));
          if (sought.delete(key)) note(key, object, whole);
        }
        // The namespace is too full to search for so few.
        if (page.length >= limit && --pagesLeft <= 0) return [...sought.values()];
      }
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      return group;
    }
    return labelled ? [...sought.values()] : [];
  };

  const search = async (group: readonly Lookup[], namespace: string) => {
    const missed = await scan(
      group.filter(({ labelled }) => labelled),
      namespace,
      true,
    );
    return scan([...missed, ...group.filter(({ labelled }) => !labelled)], namespace, false);
  };

  const byType = groupBy(lookups, ({ type }) => `${groupKindOf(type)}/${type.version}`);
  const left = await mapConcurrently([...byType.values()], parallelReads, async (group) => {
    const namespaceOf = ({ key }: Lookup) => parseKey(key).namespace;
    const widespread = new Set(group.map(namespaceOf)).size > fewNamespaces;
    const rest = widespread ? await search(group, '') : group;
    return (
      await mapConcurrently([...groupBy(rest, namespaceOf)], 4, ([namespace, local]) => search(local, namespace))
    ).flat();
  });

  const bodiless = lookups.filter(({ key, needsBody }) => needsBody && into.objects.has(key) && !into.whole.has(key));
  await mapConcurrently([...left.flat(), ...bodiless], parallelReads, async ({ key, type, needsBody }) => {
    try {
      const object = await client.get(type, parseKey(key), { metadataOnly: !needsBody, signal });
      if (object) note(key, object, needsBody);
      else into.objects.delete(key);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      into.forbidden.add(key);
    }
  });
}

/** The type to read an entry through, if its kind is still served. The version that it was written in may be gone. */
export function servedType(discovery: Discovery, entry: Entry): ResourceType | undefined {
  return inAnyVersion(discovery, parseKey(entry.key), entry.version);
}

/** A kind in the version that is asked for, else in the one that the server prefers. */
export function inAnyVersion(discovery: Discovery, kind: GroupKind, version: string): ResourceType | undefined {
  return discovery.find(kind, version) ?? discovery.find(kind);
}

/**
 * Notes which entries of kinds that are not served may exist all the same. The rest are gone, along with their CRD.
 * `discovery` must be fresh.
 */
export async function noteUnreachable(
  client: KubeClient,
  discovery: Discovery,
  entries: readonly Entry[],
  into: Observation,
  signal?: AbortSignal,
): Promise<void> {
  const byResource = groupBy(entries, ({ key, plural }) => `${plural}.${parseKey(key).group}`);
  await mapConcurrently([...byResource], parallelReads, async ([name, group]) => {
    const identity = parseKey(group[0]?.key ?? '');
    const down = discovery.unavailable.find((apiVersion) => splitApiVersion(apiVersion).group === identity.group);
    let reason = down && `${down} is registered but does not answer`;
    if (!reason && isCustomResource(identity)) {
      const crd = await client
        .get(builtin.customResourceDefinition, { name }, { metadataOnly: true, signal })
        .catch(unlessForbidden);
      if (crd && !crd.metadata.deletionTimestamp) reason = `the CRD ${name} exists but serves no version`;
    }
    if (reason) for (const { key } of group) into.unreachable.set(key, reason);
  });
}

/**
 * Runs `read` on cached discovery, and once more on fresh discovery if that turns out to be out of date: if it lacks a
 * kind (`isEnough` says), or if it lists one whose path is no longer served.
 */
export async function withDiscovery<Result>(
  client: KubeClient,
  isEnough: (discovery: Discovery) => boolean,
  read: (discovery: Discovery) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const cached = await client.discover({ signal });
  if (cached.fresh || isEnough(cached)) {
    try {
      return await read(cached);
    } catch (error) {
      if (!hasStatus(error, 404) && !hasStatus(error, 503)) throw error;
    }
  }
  return read(await client.discover({ fresh: true, signal }));
}
