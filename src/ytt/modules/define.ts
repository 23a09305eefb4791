import { StrakeError } from '../../base/index.ts';
import {
  Builtin,
  type BuiltinBody,
  fail,
  quote,
  StarlarkError,
  StarlarkObject,
  type Value,
} from '../../starlark/index.ts';
import { textOf } from './arguments.ts';

/** What `load("@ytt:name", "name")` binds, and what `module.make` returns. */
export class Module extends StarlarkObject {
  private readonly name: string;
  private readonly members: ReadonlyMap<string, Value>;

  constructor(name: string, members: Iterable<readonly [string, Value]>) {
    super();
    this.name = name;
    this.members = new Map(members);
  }

  get type(): string {
    return 'module';
  }

  override repr(): string {
    return `<module ${quote(this.name)}>`;
  }

  override attribute(name: string): Value | undefined {
    return this.members.get(name);
  }

  override attributeNames(): string[] {
    return [...this.members.keys()].sort();
  }

  override freeze(): Iterable<Value> {
    return this.members.values();
  }
}

/** A module of functions and constants. A function's failures start with its full name, as in `yaml.decode: …`. */
export function defineModule(name: string, members: Record<string, BuiltinBody | Value>): Module {
  const defined = Object.entries(members).map(([member, body]): [string, Value] => [
    member,
    typeof body === 'function' ? defineFunction(`${name}.${member}`, body) : body,
  ]);
  return new Module(name, defined);
}

export function defineFunction(name: string, body: BuiltinBody): Builtin {
  return new Builtin(name, (args, kwargs, thread) => {
    try {
      return body(args, kwargs, thread);
    } catch (error) {
      // A failure that has a position already came from a callback, and is passed on as it is.
      if (!(error instanceof StrakeError) || error instanceof StarlarkError || error.at) throw error;
      const { code, details, waysOn } = error;
      throw new StrakeError(`${name}: ${error.message}`, { code, details, waysOn });
    }
  });
}

export function checkArity(args: readonly Value[], least: number, most = least): void {
  if (args.length >= least && args.length <= most) return;
  const inWords = (count: number) => ['no argument', 'one argument', 'two arguments'][count] ?? `${count} arguments`;
  if (least === most) fail(least === 0 ? 'expected no argument' : `expected exactly ${inWords(least)}`);
  fail(args.length < least ? `expected at least ${inWords(least)}` : `expected at most ${inWords(most)}`);
}

export function onlyArgument(args: readonly Value[]): Value {
  checkArity(args, 1);
  return args[0] ?? null;
}

export function stringArgument(args: readonly Value[]): string {
  return textOf(onlyArgument(args));
}
