import { type Json, type JsonObject, setKey } from '../../base/index.ts';
import { maxDepth } from '../limits.ts';
import type { Scanner } from './scanner.ts';

/** What a value costs against the allowance for aliases, in characters, besides its text. */
const nodeWeight = 16;

/** What `&name` stands for. It has no value until its node has been read to the end. */
export interface Anchor {
  value?: Json;
}

/** A document's anchors. An alias yields a copy, so that a change to one place never shows in another. */
export class Anchors {
  readonly #scanner: Scanner;
  readonly #budget: { aliasBudget: number };
  readonly #byName = new Map<string, Anchor>();

  constructor(scanner: Scanner, budget: { aliasBudget: number }) {
    this.#scanner = scanner;
    this.#budget = budget;
  }

  /** Starts an anchor. It hides any earlier one of that name, even one whose node has yet to end. */
  declare(name: string): Anchor {
    const anchor = {};
    this.#byName.set(name, anchor);
    return anchor;
  }

  /** `depth` is the nesting at which the alias stands. */
  resolve(name: string, depth: number): Json {
    const anchor = this.#byName.get(name);
    if (anchor?.value !== undefined) return this.#copy(anchor.value, depth);
    if (anchor) throw this.#scanner.error('an alias stands inside the value that it refers to');
    throw this.#scanner.error('an alias refers to no anchor above it in this document', {
      waysOn: ['put the value in quotes if it is text that begins with *'],
    });
  }

  #copy(value: Json, depth: number): Json {
    this.#spend(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth >= maxDepth) throw this.#scanner.error(`aliases nest more than ${maxDepth} deep`, { code: 'limit' });
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1));
    const copy: JsonObject = {};
    for (const [key, member = null] of Object.entries(value)) {
      this.#spend(key);
      setKey(copy, key, this.#copy(member, depth + 1));
    }
    return copy;
  }

  #spend(value: Json): void {
    this.#budget.aliasBudget -= nodeWeight + (typeof value === 'string' ? value.length : 0);
    if (this.#budget.aliasBudget < 0) throw this.#scanner.error('aliases expand to too much data', { code: 'limit' });
  }
}
