import { type Json, mapConcurrently, objectsAt, stringAt, stringsAt, valueAt } from '../base/index.ts';
import { isCustomResource } from '../manifest/index.ts';
import type { ResourceType } from './api.ts';
import { ApiError } from './api-error.ts';
import { apiVersionOf } from './paths.ts';
import type { Requester } from './requester.ts';

/** What lies under `/api` or `/apis`. Within a group, the types of preferred versions come first. */
export interface Catalog {
  etag?: string;
  types: ResourceType[];
  unavailable: string[];
}

interface GroupVersion {
  group: string;
  version: string;
}

const aggregated = ['v2', 'v2beta1'].map(
  (version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`,
);
const accept = [...aggregated, 'application/json'].join(',');

export async function readCatalog(
  requester: Requester,
  root: '/api' | '/apis',
  earlier: Catalog | undefined,
  signal: AbortSignal,
): Promise<Catalog> {
  const call = { method: 'GET', path: root, accept, ifNoneMatch: earlier?.etag, signal };
  const { status, headers, value } = await requester.json(call);
  if (status === 304 && earlier) return earlier;
  if (stringAt(value, 'kind') === 'APIGroupDiscoveryList') return { etag: headers.etag, ...fromAggregated(value) };

  const catalogs = await mapConcurrently(versionsIn(value), 32, (at) => readVersion(requester, root, at, signal));
  return { types: catalogs.flatMap(({ types }) => types), unavailable: catalogs.flatMap((one) => one.unavailable) };
}

function fromAggregated(document: Json): Catalog {
  const catalog: Catalog = { types: [], unavailable: [] };
  for (const item of objectsAt(document, 'items')) {
    for (const served of objectsAt(item, 'versions')) {
      const at = { group: stringAt(item, 'metadata', 'name') ?? '', version: stringAt(served, 'version') ?? '' };
      if (served.freshness === 'Stale') {
        catalog.unavailable.push(apiVersionOf(at));
        continue;
      }
      for (const resource of objectsAt(served, 'resources')) {
        const kind = stringAt(resource, 'responseKind', 'kind');
        const plural = stringAt(resource, 'resource');
        const namespaced = resource.scope === 'Namespaced';
        if (!kind || !plural) continue;
        const hasStatus = objectsAt(resource, 'subresources').some(({ subresource }) => subresource === 'status');
        catalog.types.push(
          noteStatus({ ...at, kind, plural, namespaced, verbs: stringsAt(resource, 'verbs') }, hasStatus),
        );
      }
    }
  }
  return catalog;
}

function noteStatus(type: ResourceType, hasSubresource: boolean): ResourceType {
  return isCustomResource(type) && !hasSubresource ? { ...type, plainStatus: true } : type;
}

/** Before Kubernetes 1.27, and behind some proxies, the roots only name the versions. */
function versionsIn(document: Json): GroupVersion[] {
  const core = stringsAt(document, 'versions').map((version) => ({ group: '', version }));
  const named = objectsAt(document, 'groups').flatMap((group) => {
    const versions = [valueAt(group, 'preferredVersion'), ...objectsAt(group, 'versions')];
    const names = new Set(versions.flatMap((version) => stringAt(version, 'version') ?? []));
    return [...names].map((version) => ({ group: stringAt(group, 'name') ?? '', version }));
  });
  return [...core, ...named];
}

async function readVersion(
  requester: Requester,
  root: string,
  at: GroupVersion,
  signal: AbortSignal,
): Promise<Catalog> {
  const path = `${root}/${apiVersionOf(at)}`;
  try {
    const { value } = await requester.json({
      method: 'GET',
      path,
      signal,
      patienceMs: requester.timing.firstContactMs,
    });
    const types = objectsAt(value, 'resources').map((resource) => ({
      ...at,
      kind: stringAt(resource, 'kind') ?? '',
      plural: stringAt(resource, 'name') ?? '',
      namespaced: resource.namespaced === true,
      verbs: stringsAt(resource, 'verbs'),
    }));
    const plurals = new Set(types.map(({ plural }) => plural));
    const kinds = types.filter(({ plural }) => !plural.includes('/'));
    return { types: kinds.map((type) => noteStatus(type, plurals.has(`${type.plural}/status`))), unavailable: [] };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { types: [], unavailable: [apiVersionOf(at)] };
  }
}
