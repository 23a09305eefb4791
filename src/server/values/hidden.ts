// Values that lie in Secrets stay on the server. The browser gets their file with a placeholder for each, and a
// placeholder that comes back stands for the value again, wherever it has been moved to.
import { createHash } from 'node:crypto';
import { isAlias, isMap, isNode, isScalar, isSeq, parseAllDocuments, type Scalar } from 'yaml';
import { canonicalJson, type Json, type JsonObject, type JsonPath } from '../../base/index.ts';
import { mergeValues, type ValuesFile } from '../../catalog/index.ts';
import { parseYaml, toYaml } from '../../manifest/index.ts';
import { isCredentialKey } from '../../mask/index.ts';
import { cleaned, errorAt, fileOf, unlessInvalid } from './text.ts';
import type { RevealedValues } from './wire.ts';

/** The values that an install has now. */
export interface StoredValues {
  /** The file that the form edits. */
  text: string;
  /** Whether that file lies in a Secret. */
  secret: boolean;
  /** Its other files, which lie between the package's defaults and the form's. */
  inherited: readonly (ValuesFile & { secret?: boolean })[];
}

export const nothingStored: StoredValues = { text: '', secret: false, inherited: [] };

/** A stretch of a file that can hold a secret. A file that cannot be taken apart is one piece. */
interface Piece {
  kind: 'value' | 'comment' | 'file';
  from: number;
  source: string;
  /** Of a value. For a comment, its number. */
  path: JsonPath;
  /** A value's text, without quotes or escapes. */
  text?: string;
}

/** What is left of a placeholder counts too: stored as text, it would replace a password. */
const placeholders = /\(hidden-[\da-f]*\)?|hidden-[\da-f]{6}\)/g;

/** The stored file as the browser gets it. */
export function concealed({ text, secret }: StoredValues): string {
  return secret ? withPlaceholders(text, '') : cleaned(text);
}

/** What the inherited files come to, as the browser gets it. */
export function concealedInherited({ inherited }: StoredValues): JsonObject {
  return mergeValues(
    inherited.map((file) => (file.secret ? fileOf(withPlaceholders(plainText(file), file.name)) : file)),
  );
}

/** A file for reading only: its keys, switches and short numbers. */
export function outlineOf(text: string): string {
  const file = cleaned(text);
  const blank = ({ kind }: Piece) => (kind === 'comment' ? '# (hidden)' : '(hidden)');
  return spliced(file, piecesOf(file).filter(isSecret), blank);
}

export function revealed(stored: StoredValues): RevealedValues {
  const values = [...hiddenIn(stored)].flatMap(([placeholder, piece]): [string, Json][] => {
    const value = piece.kind === 'value' ? unlessInvalid(() => parseYaml(onOneLine(piece), 'values')[0]) : undefined;
    return value === undefined ? [] : [[placeholder, value]];
  });
  return { text: cleaned(stored.text), values: Object.fromEntries(values) };
}

/** The file that the browser's text stands for. Throws for a placeholder that stands for nothing. */
export function restored(sent: string, stored: StoredValues): string {
  const text = cleaned(sent);
  if (text === concealed(stored)) return stored.text;
  const mentions = [...text.matchAll(placeholders)];
  if (mentions.length === 0) return text;

  const hidden = hiddenIn(stored);
  const pieces = piecesOf(text);
  const originalOf = ({ kind, source, text }: Piece) => {
    const original = hidden.get(text ?? source.replace(/^#/, '').trim());
    return original?.kind === kind ? original : undefined;
  };
  const standing = pieces.filter((piece) => piece.kind === 'comment' || originalOf(piece));
  const unexplained = spliced(text, standing, ({ source }) => source.replace(/./g, ' ')).search(placeholders);
  if (unexplained >= 0) {
    throw errorAt(text, unexplained, 'this stands for no stored value', [
      'a placeholder must be the whole value; type the value itself, or take the line out',
    ]);
  }
  const spelt = (spell: (original: Piece) => string) =>
    spliced(text, standing, (piece) => {
      const original = originalOf(piece);
      return original ? spell(original) : withinComment(piece.source, hidden);
    });
  // A value's own spelling may mean something else in its new place, as a block does at another indentation.
  const [asWritten, safe] = [spelt(({ source }) => source), spelt(onOneLine)];
  return meaningOf(asWritten) === meaningOf(safe) ? asWritten : safe;
}

/** A line that is commented out keeps its value. */
function withinComment(comment: string, hidden: Map<string, Piece>): string {
  return comment.replace(placeholders, (placeholder) => {
    const piece = hidden.get(placeholder);
    return piece && piece.kind !== 'file' ? onOneLine(piece).replace(/^# ?/, '') : placeholder;
  });
}

function meaningOf(text: string): string | undefined {
  return unlessInvalid(() => canonicalJson(parseYaml(text, 'values', { roundIntegers: true, aliasGrowth: 100 })));
}

/** A spelling that means the same in any place. Whatever YAML takes for other than text is a bare word. */
function onOneLine({ source, text }: Piece): string {
  if (text === undefined || /^-?[\w.+][\w.+-]*$/.test(source)) return source;
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff]/g, escaped);
}

const plainText = (file: ValuesFile) => toYaml(mergeValues([file]));

function hiddenIn({ text, secret, inherited }: StoredValues): Map<string, Piece> {
  const others = inherited.flatMap((file) => (file.secret ? [...secretsOf(plainText(file), file.name)] : []));
  return new Map([...others, ...(secret ? secretsOf(cleaned(text), '') : [])]);
}

function withPlaceholders(text: string, fileName: string): string {
  const file = cleaned(text);
  const names = new Map(Array.from(secretsOf(file, fileName), ([placeholder, piece]) => [piece, placeholder]));
  return spliced(file, [...names.keys()], (piece) => `${piece.kind === 'comment' ? '# ' : ''}${names.get(piece)}`);
}

/** A placeholder is made of its place alone. So it tells nothing of the value, and follows a password that is rotated. */
function secretsOf(text: string, fileName: string): Map<string, Piece> {
  const secrets = new Map<string, Piece>();
  for (const piece of piecesOf(text).filter(isSecret)) {
    let hash = JSON.stringify([fileName, piece.kind, piece.path]);
    const placeholder = () => `(hidden-${hash.slice(0, 6)})`;
    do hash = createHash('sha256').update(hash).digest('hex');
    while (secrets.has(placeholder()));
    secrets.set(placeholder(), piece);
  }
  return secrets;
}

/** No switch is a secret, nor is a count or a port. In a list of variables, `value` can be any of them, or a PIN. */
function isSecret({ kind, source, path }: Piece): boolean {
  if (kind !== 'value') return /[^#\s]/.test(source);
  if (/^(~|null|true|false|""|'')$/i.test(source)) return false;
  const key = String(path.findLast((step) => typeof step === 'string'));
  return isCredentialKey(key) || key === 'value' || !/^(yes|no|on|off|-?\d{1,5}|\d\.\d{1,2})$/i.test(source);
}

/** In the order of the file. */
function piecesOf(text: string): Piece[] {
  const values: Piece[] = [];
  const scalars: Piece[] = [];
  const anchors = new Set<string>();
  let isOdd = false;

  function walk(node: unknown, path: JsonPath, isKey = false): void {
    if (!isNode(node)) return;
    // A password that begins with !, & or * and has no quotes reads as a tag, an anchor or an alias.
    if (isAlias(node)) isOdd ||= !anchors.has(node.source);
    else isOdd ||= Boolean(node.tag && !node.tag.startsWith('tag:yaml.org,2002:'));
    if (!isAlias(node) && node.anchor) anchors.add(node.anchor);
    if (isSeq(node)) for (const [index, item] of node.items.entries()) walk(item, [...path, index]);
    for (const { key, value } of isMap(node) ? node.items : []) {
      walk(key, path, true);
      walk(value, [...path, isScalar(key) ? String(key.value) : '']);
    }
    if (!isScalar(node)) return;
    const piece = pieceOf(node, path);
    isOdd ||= Boolean(node.anchor) && !piece.source;
    scalars.push(piece);
    if (!isKey && piece.source) values.push(piece);
  }

  function pieceOf({ range, value }: Scalar, path: JsonPath): Piece {
    const [from = 0, to = 0] = range ?? [];
    return { kind: 'value', from, source: text.slice(from, to).replace(/\n$/, ''), path, text: String(value) };
  }

  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  for (const { errors, contents } of parseAllDocuments(text, options)) {
    isOdd ||= errors.length > 0;
    walk(contents, []);
  }
  if (isOdd) return [{ kind: 'file', from: 0, source: text, path: [] }];

  const between = spliced(text, scalars, ({ source }) => source.replaceAll('#', '-'));
  const comments = Array.from(between.matchAll(/(?<!\S)#[^\n]*/g), ({ 0: source, index: from }, number) => ({
    ...({ kind: 'comment', from, source } as const),
    path: [number],
  }));
  return [...values, ...comments].sort((a, b) => a.from - b.from);
}

function spliced(text: string, pieces: readonly Piece[], replacementOf: (piece: Piece) => string): string {
  let [result, at] = ['', 0];
  for (const piece of pieces) {
    if (!piece.source) continue;
    result += text.slice(at, piece.from) + replacementOf(piece);
    at = piece.from + piece.source.length;
  }
  return result + text.slice(at);
}
