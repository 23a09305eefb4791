// YAML as kubectl takes it. The libraries follow the specification, which refuses files that kubectl reads, such as a
// closing bracket in the column of its key; and reading is most of the work in a deploy that changes nothing.
import type { Json, JsonObject } from '../../base/index.ts';
import type { Span } from '../source.ts';
import type { Anchor } from './anchors.ts';
import { Builder, type MapKey, type Node, type Places } from './builder.ts';
import { implicitKey, readBlockScalar, readPlain, readQuoted } from './scalar-styles.ts';
import { isWord, resolvePlain } from './scalars.ts';
import { Scanner } from './scanner.ts';
import { RawScalar } from './values.ts';

interface Properties {
  anchor?: Anchor;
  tag?: string;
}

const simpleValue = String.raw`(?:"([^"\\\n]*)"|([A-Za-z\d/][^\s:]*(?::[^\s:]+)*))`;
const nextLine = String.raw`\n( *)(?=[^\s#])`;
/** Most lines of a manifest: a simple key or a dash, a value without spaces or escapes, and the next line's indentation. */
const simpleEntry = new RegExp(String.raw`([A-Za-z][\w./-]*):(?: ${simpleValue})?${nextLine}`, 'y');
const simpleItem = new RegExp(`- ${simpleValue}${nextLine}`, 'y');
const anchorName = /[^ \t\n,[\]{}:?]*/y;
const tagName = /!<[^>\s]*>|[^ \t\n{}]*/y;
const quotesMayHelp = { waysOn: ['put the value in quotes if it is text'] };

/** Reads one document. With `places`, also notes where everything stands. */
export function readYaml(span: Span, places?: Places): Json {
  const scanner = new Scanner(span);
  try {
    return new Parser(scanner, places).document();
  } catch (error) {
    // A pattern runs out of stack after some million repeats, which is several times what an object may hold.
    if (!(error instanceof RangeError)) throw error;
    throw scanner.error('a value, or a run of empty lines, is too long', { code: 'limit' });
  }
}

/** The methods for block style leave the scanner at the next token, those for flow style right behind their node. */
class Parser {
  readonly #scanner: Scanner;
  readonly #builder: Builder;

  constructor(scanner: Scanner, places?: Places) {
    this.#scanner = scanner;
    this.#builder = new Builder(scanner, places);
  }

  document(): Json {
    const value = this.#blockNode(-1, 'item');
    if (this.#scanner.column >= 0) throw this.#misindented();
    return value;
  }

  /** What follows a dash, a key, or the `?` or `:` of an explicit entry, that stands in the column `parent`. */
  #blockNode(parent: number, role: 'item' | 'value' | 'explicit', key: MapKey = ''): Json {
    const scanner = this.#scanner;
    let properties: Properties | undefined;
    for (;;) {
      scanner.skipBlank();
      const { column, startsLine } = scanner;
      const atDash = scanner.at('-');
      const isBlockScalar = scanner.char === '|' || scanner.char === '>';
      const mayAlignWithParent = isBlockScalar || (atDash && role !== 'item');
      if (startsLine && (mayAlignWithParent ? column < parent : column <= parent)) {
        return this.#anchored(new RawScalar('', true, properties?.tag), properties);
      }
      if (startsLine || (role !== 'value' && !properties)) {
        if (atDash) return this.#anchored(this.#blockSequence(column), properties);
        if (this.#atKey()) return this.#anchored(this.#blockMapping(column), properties);
      }
      if (isBlockScalar) {
        return this.#endOfLine(
          new RawScalar(readBlockScalar(scanner, parent), false, properties?.tag),
          properties,
          key,
        );
      }
      if (scanner.char !== '&' && scanner.char !== '!') {
        return this.#endOfLine(this.#content(parent, false, properties), properties, key);
      }
      properties = this.#property(properties);
    }
  }

  #endOfLine(node: Node, properties: Properties | undefined, key: MapKey): Json {
    const scanner = this.#scanner;
    const value = this.#anchored(node, properties, key);
    scanner.skipBlank();
    if (scanner.startsLine) return value;
    if (scanner.char !== ':') throw scanner.error('more follows the value on this line', quotesMayHelp);
    throw scanner.error('a key cannot start here', {
      waysOn: ['check the indentation of this line and the one above', 'put text that holds ": " in quotes'],
    });
  }

  #blockSequence(column: number): Json[] {
    const scanner = this.#scanner;
    const list = this.#builder.open<Json[]>([]);
    do {
      const { offset } = scanner;
      this.#builder.push(list, this.#simpleItem(column) ?? this.#item(column), offset);
    } while (scanner.column === column && scanner.at('-'));
    if (scanner.column > column) throw this.#misindented();
    return this.#builder.close(list);
  }

  /** A short cut past `#item`, for text. */
  #simpleItem(column: number): string | undefined {
    const scanner = this.#scanner;
    simpleItem.lastIndex = scanner.offset;
    const match = simpleItem.exec(scanner.text);
    if (!match) return undefined;
    const plain = match[2];
    const nextColumn = match[3]?.length ?? 0;
    if (plain !== undefined && (nextColumn > column || resolvePlain(plain) !== plain)) return undefined;
    scanner.jumpToLine(simpleItem.lastIndex, nextColumn);
    return match[1] ?? plain;
  }

  #item(column: number): Json {
    this.#scanner.offset++;
    return this.#blockNode(column, 'item');
  }

  #blockMapping(column: number): JsonObject {
    const scanner = this.#scanner;
    const map = this.#builder.open<JsonObject>({});
    do {
      if (!this.#simpleEntry(map, column)) this.#entry(map, column);
    } while (scanner.column === column);
    if (scanner.column > column) throw this.#misindented();
    return this.#builder.close(map);
  }

  /** A short cut past `#entry`, which reads the same lines to the same result. */
  #simpleEntry(map: JsonObject, column: number): boolean {
    const scanner = this.#scanner;
    const { offset } = scanner;
    simpleEntry.lastIndex = offset;
    const match = simpleEntry.exec(scanner.text);
    if (!match) return false;
    const key = match[1] ?? '';
    const plain = match[3];
    const nextColumn = match[4]?.length ?? 0;
    if (isWord(key) || (plain !== undefined && nextColumn > column)) return false;
    let value: Json | undefined = match[2] ?? plain;
    // Before the scanner moves on, so that an error names this line.
    if (plain !== undefined && resolvePlain(plain) !== plain)
      value = new RawScalar(plain, true, undefined).asValue(scanner, key);
    scanner.jumpToLine(simpleEntry.lastIndex, nextColumn);
    this.#builder.set(map, key, value === undefined ? this.#blockNode(column, 'value', key) : value, offset);
    return true;
  }

  #entry(map: JsonObject, column: number): void {
    const scanner = this.#scanner;
    const { offset } = scanner;
    if (scanner.at('?')) {
      scanner.offset++;
      const key = this.#builder.key(this.#blockNode(column, 'explicit'));
      const hasValue = scanner.column === column && scanner.at(':');
      if (hasValue) scanner.offset++;
      this.#builder.set(map, key, hasValue ? this.#blockNode(column, 'explicit', key) : null, offset);
      return;
    }
    if (!scanner.sees(implicitKey)) {
      throw scanner.error(
        `expected a key, as on the lines above, but found ${scanner.at('-') ? 'a list item' : 'none'}`,
        {
          waysOn: ['check the indentation, and that a space follows the colon'],
        },
      );
    }
    const key = this.#builder.key(this.#inlineNode(false));
    scanner.offset = scanner.text.indexOf(':', scanner.offset) + 1;
    this.#builder.set(map, key, this.#blockNode(column, 'value', key), offset);
  }

  #atKey(): boolean {
    return this.#scanner.sees(implicitKey) || this.#scanner.at('?');
  }

  /** A key, or a member of a collection in brackets. */
  #inlineNode(inFlow: boolean): Node {
    const scanner = this.#scanner;
    let properties: Properties | undefined;
    while (scanner.char === '&' || scanner.char === '!') {
      properties = this.#property(properties);
      scanner.skipBlank(inFlow);
    }
    const isEmpty = inFlow && ',:]}'.includes(scanner.char);
    const node = isEmpty
      ? new RawScalar('', true, properties?.tag)
      : this.#content(Number.POSITIVE_INFINITY, inFlow, properties);
    return properties?.anchor ? this.#anchored(node, properties) : node;
  }

  #content(parent: number, inFlow: boolean, properties: Properties | undefined): Node {
    const scanner = this.#scanner;
    const { char } = scanner;
    if (char === '[' || char === '{') return this.#flowCollection(char === '[' ? [] : {});
    if (char === '"' || char === "'") return new RawScalar(readQuoted(scanner), false, properties?.tag);
    if (char === '*') return this.#builder.anchors.resolve(this.#name(), this.#builder.depth);
    const text = readPlain(scanner, parent, inFlow);
    if (text === undefined) throw scanner.error('a value cannot start with this character', quotesMayHelp);
    return new RawScalar(text, true, properties?.tag);
  }

  #flowCollection(collection: Json[] | JsonObject): Json {
    const scanner = this.#scanner;
    const closer = Array.isArray(collection) ? ']' : '}';
    const start = scanner.offset++;
    this.#builder.open(collection);
    for (scanner.skipBlank(true); scanner.char !== closer; scanner.skipBlank(true)) {
      if (scanner.column < 0) throw scanner.error(`a bracket opens here and no ${closer} closes it`, {}, start);
      if (scanner.char === ',') throw scanner.error('a comma has no value before it');
      this.#flowEntry(collection);
      scanner.skipBlank(true);
      if (scanner.char === ',') scanner.offset++;
      else if (scanner.char !== closer && scanner.column >= 0) throw scanner.error(`expected a comma or ${closer}`);
    }
    scanner.offset++;
    return this.#builder.close(collection);
  }

  #flowEntry(collection: Json[] | JsonObject): void {
    const [scanner, builder] = [this.#scanner, this.#builder];
    const { offset } = scanner;
    const isExplicitKey = this.#takeIndicator('?');
    const node = this.#inlineNode(true);
    const hasValue = this.#takeIndicator(':');
    if (Array.isArray(collection) && !hasValue && !isExplicitKey) {
      builder.push(collection, builder.value(node), offset);
      return;
    }
    // In a list, `key: value` is a map of one entry.
    const map = Array.isArray(collection) ? builder.open<JsonObject>({}) : collection;
    const key = builder.key(node);
    builder.set(map, key, hasValue ? builder.value(this.#inlineNode(true), key) : null, offset);
    if (Array.isArray(collection)) builder.push(collection, builder.close(map), offset);
  }

  #takeIndicator(indicator: string): boolean {
    const scanner = this.#scanner;
    scanner.skipBlank(true);
    if (scanner.char !== indicator) return false;
    scanner.offset++;
    scanner.skipBlank(true);
    return true;
  }

  #property(earlier: Properties | undefined): Properties {
    const scanner = this.#scanner;
    const kind = scanner.char === '&' ? 'anchor' : 'tag';
    if (earlier?.[kind]) throw scanner.error(`a value has more than one ${kind}`, quotesMayHelp);
    if (kind === 'tag')
      return { ...earlier, tag: scanner.take(tagName)?.replace(/^!<tag:yaml\.org,2002:(\w+)>$/, '!!$1') };
    return { ...earlier, anchor: this.#builder.anchors.declare(this.#name()) };
  }

  /** The name behind `&` or `*`. */
  #name(): string {
    this.#scanner.offset++;
    const name = this.#scanner.take(anchorName);
    if (!name || /[^\w.-]/.test(name)) {
      throw this.#scanner.error('& and * must be followed by a name of letters, digits, _ and -', quotesMayHelp);
    }
    return name;
  }

  #anchored(node: Node, properties: Properties | undefined, key: MapKey = ''): Json {
    const value = this.#builder.value(node, key);
    if (properties?.anchor) properties.anchor.value = value;
    return value;
  }

  #misindented(): Error {
    return this.#scanner.error('the indentation of this line fits none of the lines above it');
  }
}
