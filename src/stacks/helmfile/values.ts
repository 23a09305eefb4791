// From a release's `values`, `secrets` and `set` to an app's, in the same order of precedence.
import { isUtf8 } from 'node:buffer';
import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import {
  isObject,
  type Json,
  type JsonObject,
  objectsAt,
  readUserFile,
  readUserText,
  stringAt,
} from '../../base/index.ts';
import { isEncrypted } from '../../manifest/index.ts';
import { holdsReference } from '../file/references.ts';
import type { PathWriter } from './chart.ts';
import { listAt, type State } from './evaluate.ts';
import type { Gap } from './fields.ts';
import { holdsStoreAddress, type SecretTest, splitSecrets } from './secrets.ts';

/** A file that stays where it is, or values that the import has to write: in the clear, or encrypted. */
export type Layer = { file: string } | { clear: JsonObject } | { secret: JsonObject; stateFile: string };

export interface AppValues {
  values: Layer[];
  set: string[];
  setString: string[];
}

export interface ValuesContext {
  state: State;
  pathOf: PathWriter;
  isSecret: SecretTest;
}

export function valuesOf(release: State['releases'][number], context: ValuesContext): AppValues & { gaps: Gap[] } {
  const { state, pathOf } = context;
  const gaps: Gap[] = [];
  const files = entriesOf(release, 'values', state).flatMap(({ path, content }): Layer[] => {
    const text = path && !path.endsWith('.gotmpl') ? readUserText(path) : undefined;
    const staysInPlace = path && text !== undefined && !holdsStoreAddress(text) && !holdsReference(text);
    return staysInPlace ? [{ file: pathOf(path) }] : layersOf(content, context);
  });
  const secrets = entriesOf(release, 'secrets', state).flatMap(({ path, content }): Layer[] => {
    if (path && !path.endsWith('.gotmpl') && isEncrypted(content)) return [{ file: pathOf(path) }];
    const which = path ? pathOf(path) : 'an entry';
    gaps.push({
      text: `${which} of its secrets is not a plain sops file: make it one, and add it to its values`,
      disables: true,
    });
    return [];
  });
  const assignments = assignmentsOf(release.written, context);
  const values = [...files, ...secrets, ...assignments.values];
  return { ...assignments, values, gaps: [...gaps, ...assignments.gaps] };
}

/** Each entry's content, with its file if it is one on this machine. helmfile may have skipped a file that is absent. */
function entriesOf({ written, embedded }: State['releases'][number], key: string, { file }: State) {
  const placeOf = (entry: string) => resolve(dirname(file), (stringAt(written, 'valuesPathPrefix') ?? '') + entry);
  const isLocal = (entry: Json): entry is string =>
    typeof entry === 'string' && existsSync(placeOf(entry)) && statSync(placeOf(entry)).isFile();
  const [all, contents] = [listAt(written, key), listAt(embedded, key)];
  const present = all.filter((entry) => typeof entry !== 'string' || isLocal(entry) || /[*?[]|::|:\/\//.test(entry));
  const entries = [all, present].find(({ length }) => length === contents.length) ?? [];
  return contents.map((content, index) => {
    const entry = entries[index] ?? null;
    return { path: isLocal(entry) ? placeOf(entry) : undefined, content: isObject(content) ? content : {} };
  });
}

function layersOf(values: JsonObject, { isSecret, state }: ValuesContext): Layer[] {
  const { clear, secret } = splitSecrets(values, isSecret);
  return [...(clear ? [{ clear }] : []), ...(secret ? [{ secret, stateFile: state.file }] : [])];
}

/** They stay assignments, since Helm types their numbers otherwise than a file's. A secret or a file's content cannot. */
function assignmentsOf(release: JsonObject, context: ValuesContext): AppValues & { gaps: Gap[] } {
  const result: AppValues & { gaps: Gap[] } = { values: [], set: [], setString: [], gaps: [] };
  const all = (['set', 'setString'] as const).flatMap((flag) =>
    objectsAt(release, flag).map((entry) => ({ flag, entry, name: stringAt(entry, 'name') ?? '' })),
  );
  for (const { flag, entry, name } of all) {
    const items = listAt(entry, 'values').map(String);
    const file = flag === 'set' && !entry.value ? stringAt(entry, 'file') : undefined;
    const bytes = file ? readUserFile(resolve(dirname(context.state.file), file)) : undefined;
    const value = bytes?.toString() ?? (stringAt(entry, 'value') || items);
    // helmfile passes over an entry whose value is empty.
    if (!file && value.length === 0) continue;
    const path = name.split(/(?<!\\)\./).map((key) => key.replace(/\\(.)/g, '$1'));
    if (!file && ![value].flat().some((item) => context.isSecret(item, path))) {
      const text = typeof value === 'string' ? escaped(value) : `{${value.map(escaped).join(',')}}`;
      result[flag].push(`${escaped(name)}=${text}`);
    } else if (bytes && !isUtf8(bytes)) {
      result.gaps.push({ text: `set gives ${name} a binary file, which values cannot hold`, disables: true });
    } else if (/(?<!\\)\[/.test(name)) {
      const text = `${flag} puts a secret or a file into the list item ${name}: add the whole list to its values`;
      result.gaps.push({ text, disables: true });
    } else {
      // Assignments win over values, so an earlier one for the same key has to go.
      for (const list of ['set', 'setString'] as const)
        result[list] = result[list].filter((text) => !text.startsWith(`${escaped(name)}=`));
      const read = (text: string) => (flag === 'set' && !file ? typed(text) : text);
      const leaf = typeof value === 'string' ? read(value) : value.map(read);
      const nested = path.reduceRight<Json>((inner, key) => ({ [key]: inner }), leaf);
      result.values.push(...layersOf(isObject(nested) ? nested : {}, context));
    }
  }
  return result;
}

/** As Helm types the text of a `--set`. */
function typed(text: string): Json {
  if (/^(?:true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  // From a file, a chart would print a larger number as 1e+06. As text it prints the same.
  return /^(?:0|-?[1-9]\d{0,5})$/.test(text) ? Number(text) : text;
}

/** As helmfile hands a text to `--set`. */
function escaped(text: string): string {
  return text.replace(/[{},]/g, '\\$&');
}
