// Templates can read these messages through `assert.try_to`, so the short ones are worded as in ytt.
import { StrakeError, stringAt } from '../../base/index.ts';
import {
  Builtin,
  compare,
  Dict,
  equals,
  Float,
  fail,
  type Int,
  isCallable,
  isInt,
  List,
  repr,
  StarlarkObject,
  sizeOf,
  str,
  type Thread,
  Tuple,
  toArray,
  typeOf,
  type Value,
} from '../../starlark/index.ts';
import { Struct } from '../values.ts';
import { textOf } from './arguments.ts';
import { defineModule, type Module } from './define.ts';
import { decodeYaml, encodeYaml } from './yaml.ts';

/** A reusable rule: `check(value)` returns True or fails. */
export class Assertion extends Struct {
  readonly check: Builtin;

  constructor(check: Builtin) {
    super([['check', check]]);
    this.check = check;
  }

  override get type(): string {
    return '@ytt:assert.assertion';
  }

  override whyNotData(): string {
    return 'an assertion is not data: call its check()';
  }
}

export function assertModule(): Module {
  return defineModule('assert', {
    equals(args) {
      checkCount(args, 2);
      const [expected, actual] = args.map((value) => `${typeOf(value)})\n${encodeYaml(value)}`);
      const yamlOf = (text = '') => text.slice(text.indexOf('\n'));
      return yamlOf(expected) === yamlOf(actual)
        ? null
        : fail(`Not equal:\n(expected type: ${expected}\n\n(was type: ${actual}`);
    },
    fail: (args) => fail(`fail: ${textOf(soleArgument(args))}`),
    try_to(args, _, thread) {
      const callee = soleArgument(args);
      if (!isCallable(callee)) fail(`expected a function, but was ${typeOf(callee)}`);
      const { value = null, error = null } = attempt(callee, [], thread);
      return new Tuple([value, error]);
    },
    min: (args) => atLeast(soleArgument(args)),
    max: (args) => atMost(soleArgument(args)),
    min_len: (args) => minLength(lengthArgument(args)),
    max_len: (args) => maxLength(lengthArgument(args)),
    not_null(args, _, thread) {
      checkCount(args, 0, 1);
      return args.length === 0 ? notNull() : notNull().check.call(args, [], thread);
    },
    one_not_null(args) {
      if (args.length > 1) checkCount(args, 1);
      const [keys = true] = args;
      if (keys === false) fail('one_not_null() cannot be False');
      if (keys !== true && !isSequence(keys)) fail(`expected a sequence of keys, but was a '${typeOf(keys)}'`);
      return oneNotNull(keys);
    },
    one_of(args) {
      checkCount(args, 1, Number.POSITIVE_INFINITY);
      const allowed = args.length > 1 ? new Tuple([...args]) : soleArgument(args);
      return isSequence(allowed) ? oneOf(allowed) : fail(`expected a sequence, but was a '${typeOf(allowed)}'`);
    },
  });
}

/** This module alone counts its arguments in the words of Starlark's own functions. */
function checkCount(args: readonly Value[], least: number, most = least): void {
  if (args.length >= least && args.length <= most) return;
  const bound = args.length < least ? `at least ${least}` : `at most ${most}`;
  fail(`got ${args.length} arguments, want ${least === most ? least : bound}`);
}

function soleArgument(args: readonly Value[]): Value {
  checkCount(args, 1);
  return args[0] ?? null;
}

/** Calls a function and catches its failure. Running into a limit cannot be caught. */
export function attempt(callee: Value, args: Value[], thread: Thread): { value?: Value; error?: string } {
  try {
    return { value: thread.call(callee, args) };
  } catch (error) {
    if (!(error instanceof StrakeError) || error.code === 'limit') throw error;
    return { error: error.message + fieldSuggestion(error) };
  }
}

/** In ytt the nearest field's name is part of the message. */
function fieldSuggestion({ message, waysOn }: StrakeError): string {
  const name = message.endsWith(' field or method') && /^did you mean (.+)\?$/.exec(stringAt(waysOn, 0) ?? '')?.[1];
  return name ? ` (did you mean .${name}?)` : '';
}

export function isSequence(value: Value | undefined): value is StarlarkObject {
  return value instanceof StarlarkObject && value.iterate !== undefined && value.size !== undefined;
}

export function wholeNumber(value: Value | undefined): Int | undefined {
  if (value instanceof Float) return Number.isFinite(value.value) ? Math.trunc(value.value) : undefined;
  return isInt(value) ? value : undefined;
}

function lengthArgument(args: readonly Value[]): Int {
  const value = soleArgument(args);
  return wholeNumber(value) ?? fail(`expected value to be an number, but was ${typeOf(value)}`);
}

/** `objection` says what is wrong with a value, if anything is. */
function assertion(parameter: string, objection: (value: Value) => string | false): Assertion {
  const check = new Builtin('lambda', (args) => {
    const [value] = args;
    if (value === undefined) fail(`function lambda missing 1 argument (${parameter})`);
    if (args.length > 1) fail(`function lambda accepts 1 positional argument (${args.length} given)`);
    const found = objection(value);
    return found ? fail(`fail: ${found}`) : true;
  });
  return new Assertion(check);
}

/** Fragments, structs and tuples compare as the plain data that they stand for. */
const plain = (value: Value) => decodeYaml(encodeYaml(value));

const lengthOf = (value: Value) => sizeOf(value) ?? fail(`len: value of type ${typeOf(value)} has no len`);

export const atLeast = (least: Value) =>
  assertion('val', (value) => !(compare(plain(value), plain(least), '>=') >= 0) && `value < ${str(plain(least))}`);

export const atMost = (most: Value) =>
  assertion('val', (value) => !(compare(plain(value), plain(most), '<=') <= 0) && `value > ${str(plain(most))}`);

export const minLength = (least: Int) =>
  assertion('sequence', (value) => lengthOf(value) < least && `length = ${lengthOf(value)}`);

export const maxLength = (most: Int) =>
  assertion('sequence', (value) => lengthOf(value) > most && `length = ${lengthOf(value)}`);

const notNull = () => assertion('value', (value) => value === null && 'value is null');

export const oneOf = (allowed: Value) =>
  assertion('val', (value) => {
    const wanted = plain(value);
    return !toArray(plain(allowed)).some((item) => equals(item, wanted)) && 'not one of allowed values';
  });

/** With `true`, all the keys of the map count. */
export function oneNotNull(keys: true | StarlarkObject): Assertion {
  const check = new Builtin('assert.one_not_null', (args) => {
    if (args.length !== 1) fail(`check: got ${args.length} arguments, want 1`);
    const map = plain(soleArgument(args));
    if (!(map instanceof Dict)) fail(`check: value must be a map or dict, but was '${typeOf(map)}'`);
    const present = (keys === true ? map.keys() : toArray(keys).map(plain)).filter(
      (key) => (map.get(key) ?? null) !== null,
    );
    if (present.length > 1) fail(`check: ${repr(new List(present))} are not null`);
    return present.length === 1 || fail(map.size() === 0 ? 'check: value is empty' : 'check: all values are null');
  });
  return new Assertion(check);
}
