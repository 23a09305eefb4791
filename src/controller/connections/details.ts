import type { ConnectionDetail, Trouble } from '../../api/index.ts';
import { type JsonPath, parseFieldPath, StrakeError, valueAt } from '../../base/index.ts';
import type { KubeClient, ResourceType } from '../../kube/index.ts';
import { type Identity, type LiveObject, nameOf, splitApiVersion } from '../../manifest/index.ts';

export interface Detail {
  key: string;
  object: Identity;
  version: string;
  fieldPath: string;
  path: JsonPath;
  /** The object need not have been deployed with the rest. */
  foreign: boolean;
}

/** Which objects an install's details may be read from. */
export interface Scope {
  /** For a detail that names none. */
  namespace: string;
  /** Whatever namespace a detail names, it is read in that one. */
  confined?: boolean;
  isMember(object: LiveObject): boolean;
}

export function parseDetails(given: readonly ConnectionDetail[], { namespace, confined }: Scope): Detail[] {
  return given.map((detail, index) => {
    const invalid = (problem: string) =>
      new StrakeError(`spec.connectionDetails[${index}].${problem}`, { code: 'invalid' });
    const need = (field: Exclude<keyof ConnectionDetail, 'skipPartOfReleaseCheck'>) => {
      if (detail[field]) return detail[field];
      throw invalid(`${field} is missing`);
    };
    const [key, fieldPath] = [need('toConnectionSecretKey'), need('fieldPath')];
    if (!/^[-.\w]+$/.test(key)) throw invalid('toConnectionSecretKey may hold only letters, digits, -, _ and .');
    const path = parseFieldPath(fieldPath);
    if (!path) throw invalid('fieldPath is not a path such as status.loadBalancer.ingress[0].ip or data[tls.crt]');
    const { group, version } = splitApiVersion(need('apiVersion'));
    const object = {
      group,
      kind: need('kind'),
      namespace: (!confined && detail.namespace) || namespace,
      name: need('name'),
    };
    return { key, object, version, fieldPath, path, foreign: detail.skipPartOfReleaseCheck ?? false };
  });
}

export interface Lookup {
  type?: ResourceType;
  object: Identity;
  live?: LiveObject;
}

/** Reads an object, and ignores the namespace if its kind turns out to be cluster-scoped. */
export async function lookUp(
  client: KubeClient,
  { object, version }: Pick<Detail, 'object' | 'version'>,
  signal: AbortSignal,
): Promise<Lookup> {
  const find = async (fresh: boolean) => (await client.discover({ fresh, signal })).find(object, version);
  const type = (await find(false)) ?? (await find(true));
  if (!type) return { object };
  const placed = type.namespaced ? object : { ...object, namespace: '' };
  return { type, object: placed, live: await client.get(type, placed, { signal }) };
}

/** The value's bytes, or why there are none yet. */
export function extract(detail: Detail, { type, live }: Lookup, scope: Scope): Buffer | string {
  if (!live) return type ? 'the object does not exist' : 'the cluster does not serve this kind';
  if (!detail.foreign && !scope.isMember(live)) {
    return 'the object was not deployed with the rest; skipPartOfReleaseCheck reads it all the same';
  }
  const value = valueAt(live, ...detail.path) ?? '';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (/^(|\[\]|\{\})$/.test(text)) return 'it has no value yet';
  const [section] = detail.path;
  const encoded = { Secret: 'data', ConfigMap: 'binaryData' }[type?.group ? '' : live.kind];
  return Buffer.from(text, section === encoded && typeof value === 'string' ? 'base64' : 'utf8');
}

export function troubleWith({ fieldPath }: Detail, object: Identity, cause: string): Trouble {
  return { resource: nameOf(object), cause: `waiting for ${fieldPath}: ${cause}` };
}
