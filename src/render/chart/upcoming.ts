// Helm creates `crds/` before it renders, so templates find them, and see their kinds as served. Strake writes nothing
// before the whole plan stands, and puts them into the cluster's answers instead.
import { asText, groupBy, isObject, type JsonObject, objectAt, objectsAt, stringAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { ClusterReader, ClusterReply } from './relay.ts';

interface Kind {
  group: string;
  version: string;
  kind: string;
  plural: string;
  scope: string;
}

const crdsPath = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const verbs = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** The cluster as it will be once these CRDs are established. */
export function withUpcoming(read: ClusterReader, crds: readonly Resource[]): ClusterReader {
  const kinds = crds.flatMap(kindsOf);
  if (kinds.length === 0) return read;
  return async (path, accept) => {
    const reply = await read(path, accept);
    const [place = ''] = path.split('?');
    const { status, body } = reply;
    if (status !== 200 && status !== 404) return reply;
    if (place.startsWith(crdsPath))
      return withDefinitions(
        reply,
        place,
        crds.filter((crd) => kindsOf(crd).length > 0),
      );
    const sought = status === 404 && kinds.find((kind) => isListOf(kind, place));
    if (sought) return { status: 200, body: emptyList(sought) };
    if (place === '/apis' && isObject(body) && body.kind === 'APIGroupDiscoveryList')
      return { status, body: { ...body, items: groupsWith(objectsAt(body, 'items'), kinds) } };

    const local = kinds.filter(({ group, version }) => place === `/apis/${group}/${version}`);
    if (local.length === 0) return reply;
    const resources = withMore(objectsAt(body, 'resources'), 'name', local.map(listed));
    const groupVersion = place.slice('/apis/'.length);
    return { status: 200, body: { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources } };
  };
}

/** The answer to a `lookup` of one CRD, or of all. */
function withDefinitions(reply: ClusterReply, place: string, crds: readonly Resource[]): ClusterReply {
  const upcoming = new Map(crds.map((crd) => [crd.metadata.name ?? '', established(crd)]));
  if (place !== crdsPath) {
    const crd = upcoming.get(place.slice(crdsPath.length + 1));
    return crd ? { status: 200, body: crd } : reply;
  }
  const nameOf = (crd: JsonObject) => stringAt(crd, 'metadata', 'name') ?? '';
  const others = objectsAt(reply.body, 'items').filter((crd) => !upcoming.has(nameOf(crd)));
  const items = [...others, ...upcoming.values()].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  return { ...reply, body: { ...objectAt(reply.body), items } };
}

function established(crd: Resource): JsonObject {
  const stored = objectsAt(crd, 'spec', 'versions').filter(({ storage }) => storage);
  const status = {
    acceptedNames: objectAt(crd, 'spec', 'names'),
    conditions: ['NamesAccepted', 'Established'].map((type) => ({ type, status: 'True' })),
    storedVersions: stored.map(({ name }) => asText(name)),
  };
  return { ...crd, status };
}

function isListOf({ group, version, plural }: Kind, place: string): boolean {
  return place.replace(/\/namespaces\/[^/]+(?=\/)/, '') === `/apis/${group}/${version}/${plural}`;
}

function emptyList({ group, version, kind }: Kind): JsonObject {
  return { apiVersion: `${group}/${version}`, kind: `${kind}List`, metadata: {}, items: [] };
}

function kindsOf(crd: Resource): Kind[] {
  const field = (...path: string[]) => stringAt(crd, 'spec', ...path) ?? '';
  const common = { group: field('group'), kind: field('names', 'kind'), plural: field('names', 'plural') };
  const served = objectsAt(crd, 'spec', 'versions').filter((version) => version.served !== false);
  return common.group ? served.map(({ name }) => ({ ...common, scope: field('scope'), version: asText(name) })) : [];
}

function groupsWith(present: JsonObject[], kinds: readonly Kind[]): JsonObject[] {
  const groups = new Map(present.map((group) => [stringAt(group, 'metadata', 'name'), group]));
  for (const [name, ofGroup] of groupBy(kinds, ({ group }) => group)) {
    const versions = new Map(objectsAt(groups.get(name), 'versions').map((entry) => [entry.version, entry]));
    for (const [version, ofVersion] of groupBy(ofGroup, (kind) => kind.version)) {
      const resources = withMore(objectsAt(versions.get(version), 'resources'), 'resource', ofVersion.map(aggregated));
      versions.set(version, { version, resources, freshness: 'Current' });
    }
    groups.set(name, { metadata: { name }, versions: [...versions.values()] });
  }
  return [...groups.values()];
}

function withMore(present: JsonObject[], key: string, more: JsonObject[]): JsonObject[] {
  return [...present, ...more.filter((item) => !present.some((other) => other[key] === item[key]))];
}

function listed({ plural, kind, scope }: Kind): JsonObject {
  return { name: plural, kind, namespaced: scope !== 'Cluster', verbs };
}

function aggregated({ group, version, kind, plural, scope }: Kind): JsonObject {
  return { resource: plural, responseKind: { group, version, kind }, scope, verbs };
}
