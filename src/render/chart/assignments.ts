// Helm's `--set` flags, with the text of Secrets kept out of the program's arguments.
import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { StrakeError } from '../../base/index.ts';

export type Assignment = TextAssignment | FileAssignment;

/** One of Helm's `--set` flags. */
export interface TextAssignment {
  /** `set` by default. */
  flag?: 'set' | 'set-string' | 'set-json' | 'set-literal';
  /** `image.tag=1.2,replicas=3` */
  text: string;
  /**
   * All that follows the first `=` is one value, which the chart gets exactly. It is kept out of errors and, unless it
   * is a whole number or a boolean, out of the program's arguments.
   */
  secret?: boolean;
}

/** One key of a `--set-file`, with the content of its file, or of those in its `{list}`. */
interface FileAssignment {
  flag: 'set-file';
  key: string;
  files: Uint8Array[];
  isList: boolean;
  secret?: undefined;
}

/** A key, with its escapes, and its value or the items of its list. */
interface Pair {
  key: string;
  items: string[];
  isList: boolean;
}

/** Puts content into a file, and gives its path. */
type HandOver = (name: string, content: Uint8Array | string) => string;

const pairPattern = /((?:\\.|[^\\=,])+)=(?:\{((?:\\.|[^\\}])*)\},?|(?!\{)((?:\\.|[^\\,])*)(?:,|\\?$))/gsy;
const itemPattern = /((?:\\.|[^\\,])*),/gs;

/** Reads `a=1,b={2,3}` as Helm does. Undefined for a text that Helm refuses. */
export function parsePairs(text: string): Pair[] | undefined {
  const matches = [...text.matchAll(pairPattern)];
  if (matches.map(([whole]) => whole).join('') !== text) return undefined;
  return matches.map(([, key = '', list, value = '']) => {
    const items = list === undefined ? [value] : [...`${list},`.matchAll(itemPattern)].map(([, item = '']) => item);
    return { key, items: items.map((item) => item.replace(/\\(.)/gs, '$1')), isList: list !== undefined };
  });
}

/** Splits an assignment into its first key and the rest of its text, as written. */
export function splitAssignment({ text }: TextAssignment): [name: string, value: string] {
  const [, name = text, value = ''] = /^((?:\\.|[^\\=])*)=(.*)$/s.exec(text) ?? [];
  return [name, value];
}

/** A secret value is taken as it stands, except that `\,` is a comma. One that may have been meant otherwise is refused. */
function secretOf(assignment: TextAssignment): { key: string; value: string } {
  const [key, written] = splitAssignment(assignment);
  const refusal = (problem: string) =>
    new StrakeError(`the secret value for ${key} cannot be set exactly: ${problem}`, {
      code: 'invalid',
      waysOn: ['give it in a values file instead, where quotes say what is meant'],
    });
  if (parsePairs(`${key}=`)?.length !== 1 || hasOpenIndex(key)) throw refusal('that is not the path of one value');
  if (/^(?:null|true|false)$/i.test(written) && !hasType(written)) throw refusal('Helm would not take it for text');
  if (/^\\?\{(?!\s*").*\}$/s.test(written)) throw refusal('Helm would take its braces for a list');
  if (!/\\[,\\]/.test(written)) return { key, value: written };
  if (/[,\\]/.test(written.replaceAll('\\,', ''))) throw refusal('its backslashes may or may not be escapes');
  return { key, value: written.replaceAll('\\,', ',') };
}

/** Whether a key has a `[` that is never closed. Helm would drop such an assignment without a word. */
function hasOpenIndex(key: string): boolean {
  const bare = key.replace(/\\./gs, '');
  return bare.lastIndexOf('[') > bare.lastIndexOf(']');
}

/** Whether the text can keep the type that Helm gives it: it prints the same again. Only an argument can give a type. */
function hasType(text: string): boolean {
  return /^(?:true|false)$/.test(text) || (Number.isSafeInteger(Number(text)) && String(Number(text)) === text);
}

/**
 * An assignment in Helm's notation, with files' content in place of their paths. Equivalent assignments give the same
 * text.
 */
export function spellOut(assignment: Assignment): string {
  if (assignment.flag === 'set-file') {
    const texts = assignment.files.map((bytes) =>
      isUtf8(bytes) ? Buffer.from(bytes).toString() : hash('sha256', bytes),
    );
    return `set-file ${assignment.key}=${assignment.isList ? JSON.stringify(texts) : texts[0]}`;
  }
  if (!assignment.secret) return `${assignment.flag ?? 'set'} ${assignment.text}`;
  const { key, value } = secretOf(assignment);
  return `set ${key}=${value.replace(/[,\\]|^\{/g, '\\$&')}`;
}

export function assignmentFlags(set: readonly Assignment[], handOver: HandOver): string[] {
  return set.flatMap((assignment, index) => {
    if (assignment.flag === 'set-file') {
      const { key, files, isList } = assignment;
      const paths = files.map((bytes) => handOver(key, bytes)).join(',');
      return `--set-file=${key}=${isList ? `{${paths}}` : paths}`;
    }
    if (!assignment.secret) return `--${assignment.flag ?? 'set'}=${assignment.text}`;
    const { key, value } = secretOf(assignment);
    if (hasType(value)) return `--set=${key}=${value}`;
    // A stand-in keeps the text's place. Helm reads files last, so a text that is overridden gets none.
    const overrides = (later: string) => key.startsWith(later) && /^(?:$|[.[])/.test(key.slice(later.length));
    const isOverridden = set
      .slice(index + 1)
      .flatMap(keysOf)
      .some(overrides);
    return [`--set=${key}=secret`, ...(isOverridden ? [] : [`--set-file=${key}=${handOver(key, value)}`])];
  });
}

/** The keys of an assignment that Helm applies before it reads the files of `--set-file`. */
function keysOf(assignment: Assignment): string[] {
  if (assignment.flag && assignment.flag !== 'set' && assignment.flag !== 'set-string') return [];
  if (assignment.secret) return [splitAssignment(assignment)[0]];
  return parsePairs(assignment.text)?.map(({ key }) => key) ?? [];
}
