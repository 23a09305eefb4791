// From a scalar as it was written to a JSON value or key.
import { keyText, resolvePlain, type Scalar } from './scalars.ts';
import type { Scanner } from './scanner.ts';

/** A scalar whose meaning is still open, since it may turn out to be a key. */
export class RawScalar {
  readonly text: string;
  readonly plain: boolean;
  readonly tag: string | undefined;

  constructor(text: string, plain: boolean, tag: string | undefined) {
    this.text = text;
    this.plain = plain;
    this.tag = tag;
  }

  get isMergeKey(): boolean {
    return this.text === '<<' && (this.tag ? this.tag === '!!merge' : this.plain);
  }

  /** Undefined for null, which cannot be a key. */
  asKey(scanner: Scanner): string | undefined {
    const value = this.#resolve(scanner);
    return value === null ? undefined : keyText(this.text, value);
  }

  /** `key` is the one that the value stands under. */
  asValue(scanner: Scanner, key: string): Scalar {
    return jsonScalar(this.#resolve(scanner), key, scanner);
  }

  #resolve(scanner: Scanner): Scalar | bigint {
    const { text, tag } = this;
    if (scanner.span.source.scalarsAsText) return this.plain && !tag && resolvePlain(text) === null ? null : text;
    if (tag === undefined) return this.plain ? resolvePlain(text) : text;
    if (tag === '!!binary') {
      if (/^[A-Za-z\d+/\n]*(?:=\n?){0,2}$/.test(text)) return Buffer.from(text, 'base64').toString();
      throw scanner.error('a value tagged !!binary must be base64');
    }
    const fits = tagChecks[tag];
    if (!fits) return text;
    const value = resolvePlain(text);
    if (!fits(value)) throw scanner.error(`the value does not fit its tag ${tag}`);
    return value;
  }
}

/** Any other tag makes a scalar text. */
const tagChecks: Record<string, (value: Scalar | bigint) => boolean> = {
  '!!null': (value) => value === null,
  '!!bool': (value) => typeof value === 'boolean',
  '!!int': (value) => typeof value === 'bigint' || Number.isInteger(value),
  '!!float': (value) => typeof value === 'bigint' || typeof value === 'number',
};

function jsonScalar(value: Scalar | bigint, key: string, scanner: Scanner): Scalar {
  if (typeof value !== 'bigint' && (typeof value !== 'number' || Number.isFinite(value))) return value;
  if (typeof value === 'bigint' && scanner.span.source.roundsIntegers) return Number(value);
  // The bounds of a schema are floats on the server, so rounding them loses nothing.
  if (typeof value === 'bigint' && (key === 'minimum' || key === 'maximum')) return Number(value);
  const problem =
    typeof value === 'bigint'
      ? 'this integer is beyond 2^53, and Strake would not send it exactly'
      : 'Kubernetes takes no infinite or undefined number';
  throw scanner.error(problem, { waysOn: ['put it in quotes if it is meant as text'] });
}
