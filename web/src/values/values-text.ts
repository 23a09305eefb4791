// The user's YAML is the one copy of the values. The form reads it, and edits it in place.
import {
  Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  Pair,
  parseAllDocuments,
  parseDocument,
  Scalar,
  type Tags,
  visit,
  YAMLMap,
  YAMLSeq,
} from 'yaml';
import type { Json, JsonObject, JsonPath } from '../../../src/server/values/wire.ts';
import { isPlaceholder } from './hidden.ts';
import { isMapping, isSame, valueAt } from './json.ts';

/** As Helm and ytt read YAML: `yes` is true, and neither a date nor `1:30` is more than text. */
const reading = {
  version: '1.1',
  logLevel: 'error',
  customTags: (tags: Tags) =>
    tags.filter((tag) => typeof tag === 'string' || !(tag.format === 'TIME' || tag.tag.endsWith(':timestamp'))),
} as const;

/** Without types, so that nothing that the user wrote is spelt anew. */
const editing = { schema: 'failsafe', logLevel: 'error' } as const;
const layout = { lineWidth: 0, flowCollectionPadding: false };

/** One value as it was typed into a field, or what is wrong with it. Without a value, only blanks or comments were. */
export function parseValue(typed: string): { value?: Json } | { problem: string } {
  const [document, second] = parseAllDocuments(cleaned(typed), reading);
  const [error] = document?.errors ?? [];
  const place = error?.linePos ? ` in its line ${error.linePos[0].line}` : '';
  if (error) return { problem: `${mistakes[error.code] ?? 'is not valid YAML'}${place}` };
  if (second) return { problem: 'has several YAML documents' };
  if (!document || isEmpty(document)) return {};
  const value = jsonOf(document);
  if (value === undefined) return { problem: 'has an alias without an anchor; text that begins with * needs quotes' };
  return isExact(document) ? { value } : { problem: 'has a value that would not be stored as it is; put it in quotes' };
}

/** Undefined for text that is no number, or has more digits before the point than a number keeps. */
export function parseNumber(typed: string): number | undefined {
  const isNumber = /^-?(\d+(\.\d*)?|\.\d+)$/.test(typed.trim());
  return isNumber && Math.abs(Number(typed)) <= Number.MAX_SAFE_INTEGER ? Number(typed) : undefined;
}

const mistakes: Partial<Record<ErrorCode, string>> = {
  DUPLICATE_KEY: 'repeats a key',
  TAB_AS_INDENT: 'is indented with a tab',
};

/** Undefined for an alias without an anchor, or too many of them. */
function jsonOf(document: Document): Json | undefined {
  try {
    return document.toJS();
  } catch {
    return undefined;
  }
}

/** Whether JSON can hold all of it. */
function isExact(document: Document): boolean {
  let exact = true;
  visit(document, {
    Node(role, node) {
      const value = isScalar(node) ? node.value : undefined;
      if (node.tag && !/:(str|int|float|bool|null|map|seq)$/.test(node.tag)) exact = false;
      if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) exact = false;
      if (role === 'key' && (!isScalar(node) || value === null)) exact = false;
      // `80` and `"80"` differ in YAML, and not in JSON.
      if (isMap(node) && new Set(node.items.map(({ key }) => String(key))).size < node.items.length) exact = false;
    },
  });
  return exact;
}

function isEmpty({ contents }: Document): boolean {
  return !contents || (isScalar(contents) && !contents.tag && contents.range?.[0] === contents.range?.[1]);
}

/** With plain line ends, and without byte order marks or the lines that only set empty documents apart. */
function cleaned(written: string): string {
  const text = written.replace(/\r\n?/g, '\n').replace(/^\ufeff/gm, '');
  const documents = /^(---|\.\.\.)/m.test(text) ? parseAllDocuments(text, editing) : [];
  const hasSpare = documents.length > 1 && documents.filter((document) => !isEmpty(document)).length <= 1;
  return hasSpare ? text.replace(/^(?:---|\.\.\.)(?:[ \t]*(?:\n|$(?!\n))|[ \t]+(?=#))/gm, '') : text;
}

export function formatValue(value: Json): string {
  return new Document(nodeOf(value), editing).toString(layout).replace(/\n$/, '');
}

/** With an obstacle, the form cannot edit the text. */
export type Reading = { values: JsonObject; obstacle?: 'structure' } | { values?: undefined; obstacle: 'syntax' };

export function readValues(text: string): Reading {
  const documents = parseAllDocuments(cleaned(text), reading);
  const maps = documents.map((document) =>
    document.errors.length > 0 ? undefined : isEmpty(document) ? {} : jsonOf(document),
  );
  if (!maps.every(isMapping)) return { obstacle: 'syntax' };
  let isShared = false;
  for (const document of documents) {
    visit(document, {
      Node(role, node) {
        isShared ||=
          isAlias(node) || (role === 'key' && isScalar(node) && node.type === 'PLAIN' && node.source === '<<');
      },
    });
  }
  const values = maps.reduce(merged, {});
  return isShared || documents.length > 1 ? { values, obstacle: 'structure' } : { values };
}

function merged(base: JsonObject, top: JsonObject): JsonObject {
  const entries = Object.entries(top).map(([key, value]) => {
    const below = valueAt(base, [key]);
    return [key, isMapping(below) && isMapping(value) ? merged(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

/** Sets a value. One that says what the defaults say is taken out, unless it carries a comment. */
export function withValue(text: string, path: JsonPath, value: Json, defaults: JsonObject): string {
  const document = opened(text, path, defaults);
  const isDefault = path.every((step) => typeof step === 'string') && isSame(value, valueAt(defaults, path));
  if (isDefault && !isCommented(document, path)) remove(document, path);
  else document.contents = placed(document.contents, path, nodeOf(value));
  return textOf(document);
}

/** Takes a value or a list's item out, with the maps that this leaves empty. Their comments stay. */
export function withoutValue(text: string, path: JsonPath, defaults: JsonObject): string {
  const document = opened(text, path, defaults);
  remove(document, path);
  return textOf(document);
}

/** Where a path is written: its key, or else the nearest key above it. */
export function rangesIn(text: string): (path: JsonPath) => [from: number, to: number] | undefined {
  const document = parseDocument(text, editing);
  return (path) => {
    for (let length = path.length; length > 0; length--) {
      const entry = entryAt(document, path.slice(0, length));
      const node = entry instanceof Pair ? entry.key : entry;
      if (isNode(node) && node.range) return [node.range[0], node.range[1]];
    }
    return undefined;
  };
}

/** A list replaces the default one as a whole, so a change to one of its items starts from a copy. */
function opened(text: string, path: JsonPath, defaults: JsonObject): Document {
  const document: Document = parseDocument(cleaned(text), editing);
  const index = path.findIndex((step) => typeof step === 'number');
  const list = path.slice(0, index);
  if (index >= 0 && !document.hasIn(list)) {
    document.contents = placed(document.contents, list, nodeOf(valueAt(defaults, list) ?? []));
  }
  return document;
}

function textOf(document: Document): string {
  const { contents, commentBefore, comment } = document;
  const hasValues = isMap(contents) ? contents.items.length > 0 : isSeq(contents);
  if (hasValues) return document.toString(layout);
  const lines = joined([commentBefore, contents?.commentBefore, contents?.comment, comment])?.split('\n') ?? [];
  return lines.map((line) => (line ? `#${line}\n` : '\n')).join('');
}

function entryIn(parent: unknown, step: string | number | undefined): unknown {
  if (isSeq(parent)) return typeof step === 'number' ? parent.items[step] : undefined;
  return isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
}

/** A map's pair, or a list's item. */
function entryAt(document: Document, path: JsonPath): unknown {
  return entryIn(document.getIn(path.slice(0, -1), true), path.at(-1));
}

/** `old`, or what takes its place, with `node` at the path. */
function placed(old: unknown, [step, ...rest]: JsonPath, node: Node): Node {
  if (step === undefined) return withCommentsOf(old, node);
  if (typeof step === 'number') {
    const list = isSeq(old) ? old : withCommentsOf(old, new YAMLSeq());
    list.flow &&= list.items.length > 0;
    list.items[step] = placed(list.items[step], rest, node);
    return list;
  }
  const map = isMap(old) ? old : withCommentsOf(old, new YAMLMap());
  map.flow &&= map.items.length > 0;
  const pair = entryIn(map, step);
  if (pair instanceof Pair) pair.value = placed(pair.value, rest, node);
  else map.items.push(new Pair(nodeOf(step), placed(undefined, rest, node)));
  return map;
}

function withCommentsOf<Kind extends Node>(old: unknown, node: Kind): Kind {
  if (isScalar(old) && isScalar(node))
    return Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
  return Object.assign(node, { commentBefore: joined(commentsIn(old)) });
}

function remove(document: Document, path: JsonPath): void {
  const above = path.slice(0, -1);
  const parent = document.getIn(above, true);
  const entry = entryIn(parent, path.at(-1));
  if (!entry || !(isMap(parent) || isSeq(parent))) return;
  const items: unknown[] = parent.items;
  const index = items.indexOf(entry);
  items.splice(index, 1);
  const next = items[index];
  const heir = next instanceof Pair ? next.key : next;
  if (isNode(heir)) heir.commentBefore = joined([...commentsIn(entry), heir.commentBefore]);
  else document.comment = joined([...commentsIn(entry), document.comment]);
  if (isMap(parent) && items.length === 0 && typeof above.at(-1) === 'string') remove(document, above);
}

/** A comment above a map's first key is the map's. */
function isCommented(document: Document, path: JsonPath): boolean {
  const [parent, entry] = [document.getIn(path.slice(0, -1), true), entryAt(document, path)];
  const isBelowComment = isMap(parent) && parent.items[0] === entry && parent.commentBefore;
  return Boolean(entry && isBelowComment) || commentsIn(entry).length > 0;
}

function commentsIn(entry: unknown): string[] {
  if (entry instanceof Pair) return [entry.key, entry.value].flatMap(commentsIn);
  if (!isNode(entry)) return [];
  const inner = isMap(entry) || isSeq(entry) ? entry.items.flatMap(commentsIn) : [];
  return [entry.commentBefore ?? [], inner, entry.comment ?? []].flat();
}

function joined(comments: (string | null | undefined)[]): string | null {
  return comments.filter(Boolean).join('\n') || null;
}

const plainText = /^(?!(y|yes|n|no|on|off|true|false|null)$)[a-z/]([\w./@ -]*[\w./@-])?$/i;
const plainLines = /^([!-~]([ -~]*[!-~])?\n)( *[!-~]([ -~]*[!-~])?\n)*( *[!-~]([ -~]*[!-~])?)?$/;

function nodeOf(value: Json): Node {
  if (Array.isArray(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeOf) });
  if (isMapping(value)) {
    const items = Object.entries(value).map(([key, member]) => new Pair(nodeOf(key), nodeOf(member ?? null)));
    return Object.assign(new YAMLMap(), { items });
  }
  const isPlain = typeof value !== 'string' || plainText.test(value) || isPlaceholder(value);
  const type = isPlain ? Scalar.PLAIN : plainLines.test(value) ? Scalar.BLOCK_LITERAL : Scalar.QUOTE_DOUBLE;
  return Object.assign(new Scalar(String(value)), { type });
}
