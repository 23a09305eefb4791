import type { Json } from '../base/index.ts';
import { maxDepth, maxDocumentLength } from './limits.ts';
import { SourceFile, type Span, textOf } from './source.ts';
import { readYaml } from './yaml/parser.ts';

export interface Document {
  value: Json;
  span: Span;
}

/**
 * The documents of a YAML or JSON text that are not empty, with scalars as kubectl reads them. `aliasGrowth` keeps
 * what aliases add to that many times the text's length, for where a tenant can give thousands of tiny texts.
 */
export function parseYaml(
  text: string,
  file: string,
  { roundIntegers = false, scalarsAsText = false, aliasGrowth = Infinity } = {},
): Json[] {
  const source = new SourceFile(text, file);
  source.roundsIntegers = roundIntegers;
  source.scalarsAsText = scalarsAsText;
  source.aliasBudget = Math.min(source.aliasBudget, aliasGrowth * (text.length + 1));
  return Array.from(readDocuments(source), ({ value }) => value);
}

export function* readDocuments(source: SourceFile): Generator<Document> {
  const control = source.text.search(/[^\t\n -\uffff]/);
  if (control >= 0) {
    throw source.errorAt(control, 'the line holds a control character', {
      waysOn: [
        source.text[control] === '\0'
          ? 'if the file is UTF-16, save it as UTF-8'
          : 'if it belongs there, write it as an escape in double quotes, such as "\\e"',
      ],
    });
  }
  for (const span of splitAtMarkers(source)) {
    if (span.end - span.start > maxDocumentLength) {
      throw source.errorAt(span.start, `the document is larger than ${maxDocumentLength / 2 ** 20} MiB`, {
        code: 'limit',
        waysOn: ['give each resource a document of its own'],
      });
    }
    const documents = readJsonValues(span) ?? [{ value: readYaml(span), span }];
    for (const document of documents) if (document.value !== null) yield document;
  }
}

/** Like kubectl, splits before parsing. Only one document's working data is then in memory at a time. */
function* splitAtMarkers(source: SourceFile): Generator<Span> {
  let start = 0;
  for (const marker of source.text.matchAll(/(?:^|\n)(?:%(?:YAML|TAG) .*|(?:---|\.\.\.)(?![^\s#]))/g)) {
    yield { source, start, end: marker.index + Number(marker[0].startsWith('\n')) };
    start = marker.index + marker[0].length;
  }
  yield { source, start, end: source.text.length };
}

/** JSON objects, one after another. Undefined for anything else, which is then read, or refused, as YAML. */
function readJsonValues(whole: Span): Document[] | undefined {
  const text = textOf(whole);
  if (!/^\s*\{\s*["}]/.test(text)) return undefined;
  const ends = endsOfJsonValues(text);
  if (ends.length === 0 || text.slice(ends.at(-1)).trim()) return undefined;
  return ends.map((end, index) => {
    const span = { source: whole.source, start: whole.start + (ends[index - 1] ?? 0), end: whole.start + end };
    return { value: readJson(span), span };
  });
}

function endsOfJsonValues(text: string): number[] {
  const ends: number[] = [];
  let depth = 0;
  let quoted = false;
  for (const { 0: token, index } of text.matchAll(/\\.|["[\]{}]/g)) {
    if (token === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (token === '{' || token === '[') depth++;
    else if (--depth === 0) ends.push(index + 1);
    if (depth >= maxDepth) return [];
  }
  return ends;
}

/** `JSON.parse` is fast, but rounds long integers, overflows to infinity and quotes its input in errors. */
function readJson(span: Span): Json {
  const text = textOf(span);
  if (/[:,[]\s*-?(?:\d{16}|[\d.]+e\+?\d{3})/i.test(text)) return readYaml(span);
  try {
    return JSON.parse(text);
  } catch {
    return readYaml(span);
  }
}

/** Whether a text holds nothing but white space and the lines between documents: not even a comment. */
export function isBlank(text: string): boolean {
  return !/[^\s-]/.test(text);
}
