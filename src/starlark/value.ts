/**
 * None is `null`. An int is a `number` while it is a safe integer and a `bigint` only beyond that; a float is
 * always a `Float`. A string is ordinary JavaScript text, which programs see as its UTF-8 bytes (see bytes.ts).
 */
export type Value = null | boolean | Int | string | StarlarkObject;
export type Int = number | bigint;
export type Kwargs = readonly (readonly [name: string, value: Value])[];
export type BinaryOperator = '+' | '-' | '*' | '/' | '//' | '%' | '&' | '|' | '^' | '<<' | '>>';

/** What stands for a value in a JavaScript `Map`: equal values have the same key. */
export type HashKey = null | boolean | number | bigint | string | object;

/** Prints a value that lies inside another. */
export type Show = (value: Value) => string;

/**
 * Every value that is not a JavaScript primitive. A subclass defines the optional methods for what it supports.
 * Programs reach an object through these methods alone, never through its properties.
 */
export abstract class StarlarkObject {
  /** What `type(x)` returns. */
  abstract readonly type: string;

  /** What `str(x)` and `repr(x)` return. */
  repr(_show: Show): string {
    return `<${this.type}>`;
  }

  truth(): boolean {
    return true;
  }

  /** Asked only about objects of the same `type`. Pass `depth` on to `equals` for the parts. */
  equals(other: StarlarkObject, _depth: number): boolean {
    return this === other;
  }

  /** Makes this object immutable and returns the values inside it, to be frozen in turn. */
  freeze?(): Iterable<Value>;
  /** Without it the object cannot be a dict key. */
  hashKey?(depth: number): HashKey;
  /** `x.name`, or undefined if there is no such attribute. */
  attribute?(name: string): Value | undefined;
  attributeNames?(): string[];
  setAttribute?(name: string, value: Value): void;
  /** `len(x)` */
  size?(): number;
  /** `x[key]` and `key in x` of a mapping; undefined if the key is absent. */
  get?(key: Value): Value | undefined;
  /** `x[key] = value` of a mapping. */
  set?(key: Value, value: Value): void;
  /** A mapping's pairs, for `dict(x)` and `f(**x)`. */
  entries?(): Iterable<readonly [Value, Value]>;
  /** `x[index]` of a sequence. The index is within `size()`. */
  at?(index: number): Value;
  /** `x[index] = value` of a sequence. */
  setAt?(index: number, value: Value): void;
  /** `x[a:b:c]` of a sequence: `count` elements from `start`, `step` apart, ending before `stop`. */
  slice?(start: number, count: number, step: number, stop: number): Value;
  /** `for item in x` */
  iterate?(): Iterable<Value>;
  /** `item in x`, where `get` does not decide it. */
  contains?(item: Value): boolean;
  /** `x op other`, or `other op x` when `side` is `right`; undefined if unsupported. */
  binary?(operator: BinaryOperator, other: Value, side: 'left' | 'right'): Value | undefined;
  /** `x(...)`. Hosts go through `Thread.call`. */
  call?(args: readonly Value[], kwargs: Kwargs, thread: Caller): Value;
}

/** The thread that makes a call, as far as this file knows it. It is always a `Thread`. */
interface Caller {
  call(callee: Value, args?: readonly Value[], kwargs?: Kwargs): Value;
}

export class Float extends StarlarkObject {
  readonly value: number;

  constructor(value: number) {
    super();
    this.value = value;
  }

  get type(): string {
    return 'float';
  }

  override truth(): boolean {
    return this.value !== 0;
  }
}

export function typeOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'boolean':
      return 'bool';
    case 'object':
      return value === null ? 'NoneType' : value.type;
    default:
      return 'int';
  }
}

export function truth(value: Value): boolean {
  return typeof value === 'object' && value !== null ? value.truth() : Boolean(value);
}

export function isInt(value: Value | undefined): value is Int {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** The int for any big integer: a `number` if it fits. */
export function intOf(big: bigint): Int {
  const small = Number(big);
  return Number.isSafeInteger(small) ? small : big;
}

/** Makes `roots` and everything that they hold immutable. */
export function freeze(roots: Iterable<Value>): void {
  const pending = [...roots];
  const seen = new Set<StarlarkObject>();
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    if (!(value instanceof StarlarkObject) || !value.freeze || seen.has(value)) continue;
    seen.add(value);
    for (const part of value.freeze()) if (typeof part === 'object') pending.push(part);
  }
}
