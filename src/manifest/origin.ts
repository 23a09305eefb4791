import { type Json, type JsonPath, type Position, valueAt } from '../base/index.ts';
import type { Origin } from './resource.ts';
import type { Span } from './source.ts';
import type { Places } from './yaml/builder.ts';
import { readYaml } from './yaml/parser.ts';

/** The positions within each document, kept because every item of a long List may be asked for its line. */
const readings = new WeakMap<Span, { root: Json; places: Places }>();

/** The origin of a resource that came from no file. `name` is what messages call its source. */
export function originNamed(name: string): Origin {
  return { at: () => ({ file: name }) };
}

/** Finds lines by reading the document again when asked, so that input without errors pays nothing for them. */
export class DocumentOrigin implements Origin {
  readonly #span: Span;
  readonly #root: JsonPath;

  constructor(span: Span, root: JsonPath = []) {
    this.#span = span;
    this.#root = root;
  }

  /** The origin of a resource that lies within this one. */
  within(...path: JsonPath): DocumentOrigin {
    return new DocumentOrigin(this.#span, [...this.#root, ...path]);
  }

  at(path: JsonPath = []): Position {
    const { source, start } = this.#span;
    const { root, places } = readingOf(this.#span);
    let value = root;
    const [first] = places.get(root)?.values() ?? [];
    let offset = first ?? Math.max(0, source.text.slice(start).search(/^[ \t]*[^\s#]/m));
    for (const step of [...this.#root, ...path]) {
      const place = places.get(value)?.get(step);
      if (place === undefined) break;
      [value, offset] = [valueAt(value, step) ?? null, place];
    }
    return source.positionOf(start + offset);
  }
}

function readingOf(span: Span): { root: Json; places: Places } {
  const known = readings.get(span);
  if (known) return known;
  const places: Places = new Map();
  const reading = { root: readYaml(span, places), places };
  readings.set(span, reading);
  return reading;
}
