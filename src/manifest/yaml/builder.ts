import { isObject, type Json, type JsonObject, setKey } from '../../base/index.ts';
import { maxDepth } from '../limits.ts';
import { Anchors } from './anchors.ts';
import { keyText } from './scalars.ts';
import type { Scanner } from './scanner.ts';
import { RawScalar } from './values.ts';

/** Where the members of each map and list start, as offsets into the document. */
export type Places = Map<Json, Map<string | number, number>>;

export type Node = Json | RawScalar;

/** Stands for the key `<<`, which text in quotes can also spell. */
const mergeKey = Symbol('<<');
export type MapKey = string | typeof mergeKey;

/** Puts what the parser reads into JSON values, by kubectl's rules for keys, merges and aliases. */
export class Builder {
  readonly anchors: Anchors;
  depth = 0;
  readonly #scanner: Scanner;
  readonly #places: Places | undefined;
  /** The maps that have had a merge: setting one of their keys again is what merges are for. */
  readonly #merged = new Set<JsonObject>();

  /**
   * With `places`, the document is being read a second time, so its aliases are not counted and its warnings not given
   * again.
   */
  constructor(scanner: Scanner, places?: Places) {
    this.#scanner = scanner;
    this.#places = places;
    this.anchors = new Anchors(scanner, places ? { aliasBudget: Number.POSITIVE_INFINITY } : scanner.span.source);
  }

  open<Collection extends Json[] | JsonObject>(collection: Collection): Collection {
    if (++this.depth > maxDepth) {
      throw this.#scanner.error(`maps and lists nest more than ${maxDepth} deep`, { code: 'limit' });
    }
    this.#places?.set(collection, new Map());
    return collection;
  }

  close<Collection>(collection: Collection): Collection {
    this.depth--;
    return collection;
  }

  /** `key` is the one that the value stands under. */
  value(node: Node, key: MapKey = ''): Json {
    return node instanceof RawScalar ? node.asValue(this.#scanner, key === mergeKey ? '<<' : key) : node;
  }

  key(node: Node): MapKey {
    if (node instanceof RawScalar && node.isMergeKey) return mergeKey;
    if (typeof node !== 'object') return keyText(String(node), node);
    const key = node instanceof RawScalar ? node.asKey(this.#scanner) : undefined;
    if (key !== undefined) return key;
    const isTemplate = this.#scanner.text.includes('{{');
    throw this.#scanner.error('a key must be text, a number or a boolean', {
      waysOn: [isTemplate ? 'if this file is a template, render it first' : 'put the key in quotes'],
    });
  }

  push(list: Json[], item: Json, offset: number): void {
    this.#places?.get(list)?.set(list.length, offset);
    list.push(item);
  }

  set(map: JsonObject, key: MapKey, value: Json, offset: number): void {
    if (key === mergeKey) {
      this.#merge(map, value, offset);
      return;
    }
    if (this.#places) this.#places.get(map)?.set(key, offset);
    else if (Object.hasOwn(map, key) && !this.#merged.has(map)) this.#repeated(key, offset);
    setKey(map, key, value);
  }

  /** Unlike the specification, kubectl lets a merge overwrite the keys that stand above it. */
  #merge(map: JsonObject, merged: Json, offset: number): void {
    this.#merged.add(map);
    for (const part of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isObject(part)) throw this.#scanner.error('the merge key << takes a map or a list of maps', {}, offset);
      for (const [key, value = null] of Object.entries(part)) setKey(map, key, value);
    }
  }

  #repeated(key: string, offset: number): void {
    if (this.depth === 1 && key === 'kind') {
      const waysOn = ['put a line with --- between the two'];
      throw this.#scanner.error(
        'a second resource starts in this document, and would replace the first',
        { waysOn },
        offset,
      );
    }
    const { source, start } = this.#scanner.span;
    source.warn?.(`the key "${key}" is repeated; its last value counts`, source.positionOf(start + offset));
  }
}
