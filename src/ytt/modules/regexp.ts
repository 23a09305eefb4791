import type { Matcher, RE2JS } from 're2js';
import { allocateText, type BuiltinBody, fail, isCallable, joinText, spend } from '../../starlark/index.ts';
import { textOf } from './arguments.ts';
import { checkArity, defineModule, type Module } from './define.ts';
import { loadLibrary } from './on-demand.ts';

export const maxPatternLength = 20_000;
const maxCachedPatterns = 64;
const stepsPerMatch = 64;
const stepsToCompile = 5000;
/** The most that a text's length times a pattern's size may be, which bounds one search. */
export const maxSearchWork = 100_000_000;

/** Compiles a pattern, or finds it compiled already. */
type Compile = (pattern: string) => RE2JS;

function cachingCompiler(): Compile {
  const { RE2JS, RE2JSException } = loadLibrary('re2js');
  const cache = new Map<string, RE2JS>();
  return (pattern) => {
    spend(stepsPerMatch + pattern.length);
    const cached = cache.get(pattern);
    if (cached) return cached;
    if (pattern.length > maxPatternLength) fail(`a pattern is longer than ${maxPatternLength} characters`, [], 'limit');
    spend(stepsToCompile);
    try {
      const regexp = RE2JS.compile(pattern);
      if (cache.size >= maxCachedPatterns) cache.clear();
      cache.set(pattern, regexp);
      return regexp;
    } catch (error) {
      if (!(error instanceof RE2JSException)) throw error;
      return fail(error.message, ["patterns have RE2's syntax, with no look-around or back-references"]);
    }
  };
}

/** Fills in `$1`, `$name` and `${name}`. A name runs as far as it can, and a group that is not there is empty. */
function expand(template: string, match: Matcher): string {
  if (!template.includes('$')) return template;
  spend(template.length);
  let length = template.length;
  return template.replace(/\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu, (_, braced?: string, bare?: string) => {
    spend(stepsPerMatch);
    const name = braced ?? bare;
    if (name === undefined) return '$';
    const named = match.pattern().namedGroups();
    const index = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : Object.hasOwn(named, name) ? named[name] : undefined;
    const text = (index !== undefined && index <= match.groupCount() && match.group(index)) || '';
    length += text.length;
    allocateText(length, text.length);
    return text;
  });
}

function replaceAll(regexp: RE2JS, text: string, replace: (match: Matcher) => string): string {
  const match = regexp.matcher(text);
  const parts: string[] = [];
  let done = 0;
  while (match.find()) {
    // At worst a search reads to the end of the text. That is too rare to charge in full, so the time limit stops it.
    spend(stepsPerMatch + regexp.programSize() + text.length / 64);
    // An empty match right after another match does not count.
    if (parts.length > 0 && match.end() === done) continue;
    parts.push(text.slice(done, match.start()), replace(match));
    done = match.end();
  }
  parts.push(text.slice(done));
  return joinText(parts, '');
}

export function regexpModule(): Module {
  const compile = cachingCompiler();
  const prepare = (pattern: string, text: string) => {
    const regexp = compile(pattern);
    spend(text.length + regexp.programSize());
    if (text.length * regexp.programSize() > maxSearchWork)
      fail('the text is too long for so large a pattern', [], 'limit');
    return regexp;
  };
  const match: BuiltinBody = (args) => {
    checkArity(args, 2);
    const text = textOf(args[1]);
    return prepare(textOf(args[0]), text).test(text);
  };
  const replace: BuiltinBody = (args, _kwargs, thread) => {
    checkArity(args, 3);
    const [pattern, source, replacement] = args;
    const text = textOf(source);
    const regexp = prepare(textOf(pattern), text);
    if (isCallable(replacement))
      return replaceAll(regexp, text, (found) => textOf(thread.call(replacement, [found.group() ?? ''])));
    const template = textOf(replacement);
    return replaceAll(regexp, text, (found) => expand(template, found));
  };
  return defineModule('regexp', { match, replace });
}
