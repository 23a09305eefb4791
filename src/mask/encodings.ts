// The forms in which a value comes back. Escapes vary too much to be listed, so they are undone in the text instead.
import type { BulkMatcher } from './bulk-matcher.ts';
import { Matcher, type Pattern, type Span } from './matcher.ts';
import { isDistinctive, type SecretValue } from './secret-values.ts';

/** In characters. The other forms are twenty times the size of a value, and a Secret can hold a megabyte. */
const budgetForForms = 32 * 1024;

export type Finder = (text: string) => Span[];

/** The shortest values, which passwords are among, get all their forms. For any others, the text's base64 is decoded. */
export function finderOf(values: readonly SecretValue[], bulk: BulkMatcher): Finder {
  let spent = 0;
  const patterns = values
    .toSorted((a, b) => a.text.length - b.text.length)
    .flatMap((value) => {
      spent += value.text.length;
      return spent > budgetForForms ? { text: value.text, insideWords: isDistinctive(value) } : formsOf(value);
    });
  const matcher = new Matcher(patterns);
  const find: Finder = (text) => (bulk.isEmpty ? matcher.find(text) : [...matcher.find(text), ...bulk.find(text)]);
  return spent > budgetForForms || !bulk.isEmpty ? (text) => [...find(text), ...findInBase64(text, find)] : find;
}

/** A shorter match in decoded bytes is chance. */
const shortestDecoded = 8;

/** Each run of base64 that holds a match. Other letters may come before it, so it is read from each of four places. */
function findInBase64(text: string, find: Finder): Span[] {
  const holdsMatch = (encoded: string) =>
    find(Buffer.from(encoded, 'base64').toString()).some(([start, end]) => end - start >= shortestDecoded);
  return Array.from(text.matchAll(/[\w+/-]{11,}=*/g))
    .filter(([run]) => [0, 1, 2, 3].some((offset) => holdsMatch(run.slice(offset))))
    .map(({ 0: run, index }) => [index, index + run.length]);
}

/** A value as it is, on one line, in YAML's or SQL's single quotes, in a query, and in base64. */
function formsOf(value: SecretValue): Pattern[] {
  const { text } = value;
  const spellings = [text, text.replace(/\s+/g, ' '), text.replaceAll("'", "''"), text.replaceAll(' ', '+')];
  const insideWords = isDistinctive(value);
  return [
    ...fragmentsOf(value).map((fragment) => ({ text: fragment, insideWords: true })),
    ...Array.from(new Set(spellings), (spelling) => ({ text: spelling, insideWords })),
    ...Array.from(new Set(base64Of(text)), (encoded) => ({ text: encoded, insideWords: encoded.length >= 7 })),
  ];
}

const fragmentLength = 8;
const longestFragmented = 128;

/** Others cut, wrap and diff a password without a mark. Each part of it that looks made by chance counts by itself. */
function fragmentsOf({ text, isCredential }: SecretValue): string[] {
  if (!isCredential || text.length > longestFragmented) return [];
  const fragments: string[] = [];
  for (let end = fragmentLength; end < text.length; end += fragmentLength / 2)
    fragments.push(text.slice(end - fragmentLength, end));
  if (fragments.length > 0) fragments.push(text.slice(-fragmentLength));
  return fragments.filter((fragment) => /\d|[a-z][A-Z]/.test(fragment) && !/\s/.test(fragment));
}

/** Within a longer text, a value can begin at any of the three bytes of a group. Its edges then depend on its neighbours. */
function base64Of(text: string): string[] {
  const bytes = Buffer.from(`  ${text}`);
  const embedded = [0, 1, 2].flatMap((offset) => {
    const shifted = bytes.subarray(2 - offset);
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((shifted.length * 4) / 3)];
    return [shifted.toString('base64').slice(start, end), shifted.toString('base64url').slice(start, end)];
  });
  return [bytes.toString('base64', 2), ...embedded.filter(({ length }) => length >= 7)];
}

interface Escaping {
  sequences: RegExp;
  decode(sequence: string): string;
}

const controls: Record<string, string> = { a: '\x07', b: '\b', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const entities: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

const fromHex = (digits: string) => Buffer.from(digits, 'hex').toString();
const fromCode = (code: number) => (code <= 0x10ffff ? String.fromCodePoint(code) : '\ufffd');

const escapings: Escaping[] = [
  // JSON, Go, Python, Starlark and YAML.
  {
    sequences: /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]{2}|.)/g,
    decode: (sequence) =>
      sequence.length > 2
        ? fromCode(Number.parseInt(sequence.slice(2), 16))
        : (controls[sequence.charAt(1)] ?? sequence.charAt(1)),
  },
  // URLs, one UTF-8 character at a time.
  {
    sequences: /%[\da-f]{2}(?:%[89ab][\da-f]){0,3}/gi,
    decode: (sequence) => fromHex(sequence.replaceAll('%', '')),
  },
  // HTML and XML.
  {
    sequences: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});/g,
    decode: (sequence) => entities[sequence.slice(1, -1)] ?? fromCode(Number(`0${sequence.slice(2, -1)}`)),
  },
];

/** A message that quotes a message that quotes JSON. */
const deepestEscaping = 3;

/** What `find` finds in a text, and in the text with its escapes undone. */
export function findThroughEscapes(text: string, find: Finder, depth = 0): Span[] {
  const escaped = (depth < deepestEscaping ? escapings : []).flatMap((escaping) => {
    if (text.search(escaping.sequences) < 0) return [];
    const { plain, places } = unescaped(text, escaping);
    const spans = findThroughEscapes(plain, find, depth + 1);
    return spans.map(([start, end]): Span => [places[start] ?? 0, places[end] ?? text.length]);
  });
  return [...find(text), ...escaped];
}

/** `places` has the index in the text of each character of `plain`. */
function unescaped(text: string, { sequences, decode }: Escaping): { plain: string; places: number[] } {
  const places: number[] = [];
  let from = 0;
  const plain = text.replace(sequences, (sequence, at: number) => {
    const decoded = decode(sequence);
    while (from < at) places.push(from++);
    for (let unit = 0; unit < decoded.length; unit++) places.push(at);
    from = at + sequence.length;
    return decoded;
  });
  while (from < text.length) places.push(from++);
  return { plain, places };
}
