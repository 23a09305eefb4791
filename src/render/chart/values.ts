import { decodeText, isObject, type Json, type JsonObject, StrakeError, setKey, valueAt } from '../../base/index.ts';
import { parseYaml, refuseEncryptedValues } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { Program } from '../programs/program.ts';
import { type Assignment, assignmentFlags, splitAssignment } from './assignments.ts';

export interface ValuesFile {
  /** What messages call it. */
  name: string;
  /** YAML or JSON. */
  content: Uint8Array | string;
  /** Its values are masked. */
  secret?: boolean;
}

/** The later wins, and assignments come after all files. The two stay apart because Helm types their numbers differently. */
export interface ChartValues {
  values?: readonly ValuesFile[];
  set?: readonly Assignment[];
}

/** The files as one map: maps merge key by key, and anything else, `null` too, replaces what was there. */
export function mergeValues(files: readonly ValuesFile[] = []): JsonObject {
  const documentsOf = (file: ValuesFile) =>
    parseYaml(decodeText(file.content, file.name), file.name, { roundIntegers: true, aliasGrowth: 100 }).map(
      (document) => {
        if (isObject(document)) return document;
        throw new StrakeError('values must be a map', { code: 'invalid', at: { file: file.name } });
      },
    );
  for (const { content, name } of files) refuseEncryptedValues(content, name);
  return files.flatMap(documentsOf).reduce(merged, {});
}

function merged(base: JsonObject, top: JsonObject): JsonObject {
  const result = { ...base };
  for (const [key, value = null] of Object.entries(top)) {
    const below: Json | undefined = valueAt(base, key);
    setKey(result, key, isObject(below) && isObject(value) ? merged(below, value) : value);
  }
  return result;
}

export function addSecretValues(mask: Mask, { values = [], set = [] }: ChartValues): void {
  for (const { content, secret } of values) if (secret) mask.addFile(content);
  for (const assignment of set) {
    if (!assignment.secret) continue;
    const [name, value] = splitAssignment(assignment);
    mask.add([value, value.replaceAll('\\,', ',')], name);
  }
}

export function valuesFlags(helm: Program, { values = [], set = [] }: ChartValues): string[] {
  const handOver = (name: string, content: Uint8Array | string) => helm.privateFile(name, content);
  const files = values.map(({ name, content }) => `--values=${handOver(name, decodeText(content, name))}`);
  return [...files, ...assignmentFlags(set, handOver)];
}
