// The form in which a rule for an operator's kinds is written, and what it means.
import { isObject, type Json, valueAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import {
  type Condition,
  conditionsOf,
  describeCondition,
  hasStatus,
  integerOf,
  oneLine,
  unreported,
  untilCurrent,
  untilObservedIfTold,
} from '../status.ts';
import { failed, faulty, ready, type Verdict, waiting } from '../verdict.ts';
import { textOf, withMessage } from './fields.ts';

/**
 * A key is a condition's type, such as `Ready`, or a field's path, such as `status.phase`. Its value lists what is
 * accepted: for a condition a status or `Status/Reason`, for a field its value as text. `*` accepts any value that is
 * not empty, and `''` an absent one.
 */
type Tests = Record<string, string | readonly string[]>;

export interface OperatorRule {
  /** `*.example.com` stands for each group that ends so, and `*` for all. */
  group: string;
  /** Each may start with `*` too. Absent: every kind of the group that no earlier rule names. */
  kinds?: readonly string[];
  /** The rule applies only where all of these hold. */
  when?: Tests;
  /** Any of these: it is switched off on purpose. */
  idle?: Tests;
  /** Any of these: only a change of the spec, or a person, can mend it. */
  failed?: Tests;
  /** Any of these: something is wrong, and may pass. */
  faulty?: Tests;
  /** Any of these: work is under way. */
  busy?: Tests;
  /** All of these must hold. Absent: the kind may never get a status, and one that it gets is read by the conventions. */
  ready?: Tests;
  /** The field of each key must have reached the field that is its value. A list on a path is summed. */
  counts?: Record<string, string>;
  /** For what these tests cannot say. It has the last word. */
  also?(object: Resource): Verdict;
}

export function operatorHealth(object: Resource, rule: OperatorRule): Verdict {
  const required = Object.keys(rule.ready ?? {});
  if (required.length > 0 && !hasStatus(object)) return unreported;
  const pending = (required.length > 0 || rule.also) && untilObservedIfTold(object);
  if (pending) return pending;

  for (const [tests, verdict] of [
    [rule.failed, failed],
    [rule.faulty, faulty],
    [rule.busy, waiting],
  ] as const) {
    const key = firstHolding(object, tests);
    if (key) return untilCurrent(object, conditionNamed(object, key)) ?? verdict(describe(object, key));
  }
  const outdated = required.map((key) => untilCurrent(object, conditionNamed(object, key))).find(Boolean);
  const unmet = firstUnmet(object, rule.ready);
  return (
    outdated ??
    (unmet ? waiting(describe(object, unmet)) : (untilCounted(object, rule) ?? rule.also?.(object) ?? ready))
  );
}

export function firstHolding(object: Resource, tests: Tests = {}): string | undefined {
  return Object.entries(tests).find(([key, accepted]) => holds(object, key, accepted))?.[0];
}

export function firstUnmet(object: Resource, tests: Tests = {}): string | undefined {
  return Object.entries(tests).find(([key, accepted]) => !holds(object, key, accepted))?.[0];
}

/** What a key stands at, in the operator's words. */
export function describe(object: Resource, key: string): string {
  const name = key.replace(/^status\.|^metadata\.\w+\./, '');
  const condition = conditionNamed(object, key);
  if (condition) return describeCondition(condition);
  const value = isField(key) ? fieldText(object, key) : '';
  if (value && typeof valuesAt(object, pathOf(key))[0] === 'object') return `${name}: ${value}`;
  const fact = value ? `${name} is ${value}` : `${name} is not yet reported`;
  if (isField(key) && !key.startsWith('status.')) return fact;
  const [holder] = isField(key) ? valuesAt(object, pathOf(key).slice(0, -1)) : [];
  const told = withMessage(fact, holder);
  return told === fact ? withMessage(fact, valueAt(object, 'status')) : told;
}

const isField = (key: string) => /^(apiVersion$|(metadata|spec|status)\.)/.test(key);

/** The names of annotations and labels hold dots of their own. */
function pathOf(key: string): string[] {
  return /^(metadata)\.(annotations|labels)\.(.+)$/.exec(key)?.slice(1) ?? key.split('.');
}

/** Every value that a path leads to, through each item of a list on the way. */
function valuesAt(root: unknown, [step, ...rest]: readonly string[]): Json[] {
  if (step === undefined) return root === undefined ? [] : [root as Json];
  const holders = Array.isArray(root) ? root : [root];
  return holders.filter(isObject).flatMap((holder) => valuesAt(valueAt(holder, step), rest));
}

function fieldText(object: Resource, key: string): string {
  const [value] = valuesAt(object, pathOf(key));
  if (typeof value !== 'object') return oneLine(String(value ?? ''));
  return textOf(value) ?? (isObject(value) ? 'set' : '');
}

function conditionNamed(object: Resource, key: string): Condition | undefined {
  return isField(key) ? undefined : conditionsOf(object).findLast(({ type }) => type === key);
}

function holds(object: Resource, key: string, accepted: string | readonly string[]): boolean {
  const condition = conditionNamed(object, key);
  const value = isField(key) ? fieldText(object, key) : (condition?.status ?? '');
  const forms = [value, ...(value ? ['*'] : []), ...(condition ? [`${value}/${condition.reason}`] : [])];
  return [accepted].flat().some((form) => forms.includes(form));
}

function untilCounted(object: Resource, { counts = {} }: OperatorRule): Verdict | undefined {
  const sum = (key: string) =>
    valuesAt(object, pathOf(key)).reduce<number>((total, value) => total + (integerOf(value) ?? 0), 0);
  const [key, goal] = Object.entries(counts).find(([key, goal]) => sum(key) < sum(goal)) ?? [];
  return key && goal ? waiting(`${key.replace(/^status\./, '')} is ${sum(key)} of ${sum(goal)}`) : undefined;
}
