import { createContext, Script } from 'node:vm';
import { type CelInput, celEnv, isCelError, parse, plan } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { LRUCache } from 'lru-cache';
import { isObject, type Json, messageOf, nearest } from '../base/index.ts';
import type { Resource } from '../manifest/index.ts';

import type { CheckResult } from './verdict.ts';

type Expression = ReturnType<typeof parse>['expr'];

export const maxExpressionLength = 4096;
export const timeLimitMs = 1000;

/** Names for the whole object, and the fields that it may gain in the cluster though its manifest has none. */
const standardVariables = ['self', 'object', 'apiVersion', 'kind', 'metadata', 'spec', 'status', 'data'];
const typeNames = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint', 'google'];

const env = celEnv({ funcs: strings });
// Nested comprehensions can run for hours, and only `vm` can interrupt synchronous code.
const call = new Script('task()');
const context = createContext();
const programs = new LRUCache<string, ReturnType<typeof plan>>({ max: 200 });

/** What is wrong with an expression about objects that have these top-level fields, if anything is. */
export function lintCheck(text: string, fields: readonly string[]): string | undefined {
  if (text.length > maxExpressionLength) return `it is longer than ${maxExpressionLength} characters`;
  try {
    const { expr } = parse(text);
    const mistake = unknownName(expr, [...standardVariables, ...fields]);
    if (!mistake) plan(env, expr);
    return mistake;
  } catch (error) {
    return messageOf(error).replace(/^<input>:/, 'at ');
  }
}

/** Runs an expression that `lintCheck` has passed. */
export function runCheck(text: string, object: Resource): CheckResult {
  const program = programs.get(text) ?? plan(env, parse(text).expr);
  programs.set(text, program);
  return withinTimeLimit(() => resultOf(program(bindingsFor(object))));
}

function unknownName(expression: Expression | undefined, variables: readonly string[]): string | undefined {
  const within = (parts: (Expression | undefined)[], scope = variables) =>
    parts.map((part) => unknownName(part, scope)).find(Boolean);
  const node = expression?.exprKind;
  switch (node?.case) {
    case 'identExpr': {
      const { name } = node.value;
      if (variables.includes(name) || typeNames.includes(name)) return undefined;
      return `there is no variable ${name}; did you mean ${nearest(name, variables) ?? `self.${name}`}?`;
    }
    case 'callExpr': {
      const { function: name, target, args } = node.value;
      const prefix = target?.exprKind.case === 'identExpr' ? target.exprKind.value.name : '';
      if (env.funcs.find(`${prefix}.${name}`)) return within(args);
      const isOperator = !/^[a-z]\w*$/i.test(name);
      return isOperator || env.funcs.find(name) ? within([target, ...args]) : `there is no function ${name}`;
    }
    case 'selectExpr':
      return within([node.value.operand]);
    case 'listExpr':
      return within(node.value.elements);
    case 'structExpr':
      return within(node.value.entries.map(({ value }) => value));
    case 'comprehensionExpr': {
      const { iterRange, iterVar, accuVar, loopStep } = node.value;
      return within([iterRange]) ?? within([loopStep], [...variables, iterVar, accuVar]);
    }
    default:
      return undefined;
  }
}

/** `vm` goes by the clock, so a check that a busy machine kept from running is begun again. */
function withinTimeLimit(task: () => CheckResult): CheckResult {
  const began = process.cpuUsage();
  context.task = task;
  do {
    try {
      return call.runInContext(context, { timeout: timeLimitMs });
    } catch (error) {
      if (!isObject(error) || error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    }
  } while (process.cpuUsage(began).user / 1000 < timeLimitMs / 2);
  return { broken: `it ran for more than ${timeLimitMs} ms`, tooSlow: true };
}

function resultOf(value: unknown): CheckResult {
  if (isCelError(value)) return { holds: false, error: value.message };
  return typeof value === 'boolean' ? { holds: value } : { broken: 'it gives neither true nor false' };
}

function bindingsFor(object: Resource): Record<string, CelInput> {
  const self = fieldsOf(object);
  return { ...Object.fromEntries(self), self, object: self };
}

function fieldsOf(object: Record<string, Json | undefined>): Map<string, CelInput> {
  return new Map(Object.entries(object).map(([name, value = null]) => [name, toCel(value)]));
}

/** CEL has no arithmetic between a double and an int, so whole numbers must arrive as ints. */
function toCel(value: Json): CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  if (isObject(value)) return fieldsOf(value);
  return typeof value === 'number' && Number.isSafeInteger(value) ? BigInt(value) : value;
}
