import { decodeText, isObject, type JsonObject, StrakeError, setKey, valueAt } from '../../base/index.ts';
import { parseYaml, refuseEncryptedValues } from '../../manifest/index.ts';

export interface ValuesFile {
  name: string;
  bytes: Uint8Array;
}

/** What values files come to, as ytt and Helm read them: maps merge, and anything else that comes later replaces. */
export function mergeValues(files: readonly ValuesFile[]): JsonObject {
  return files.flatMap(documentsOf).reduce(merged, {});
}

function documentsOf({ name, bytes }: ValuesFile): JsonObject[] {
  refuseEncryptedValues(bytes, name);
  const documents = parseYaml(decodeText(bytes, name), name, { aliasGrowth: 100 });
  if (documents.every(isObject)) return documents;
  throw new StrakeError('values must be a map, such as "replicas: 2"', { code: 'invalid', at: { file: name } });
}

/** Changes `base`, which is ours alone. A map is copied into it, since a YAML alias may share that map. */
function merged(base: JsonObject, top: JsonObject): JsonObject {
  for (const [key, value = null] of Object.entries(top)) {
    const under = valueAt(base, key);
    setKey(base, key, isObject(value) ? merged(isObject(under) ? under : {}, value) : value);
  }
  return base;
}
