import { formatDuration } from '../base/index.ts';
import type { LiveObject, Resource } from '../manifest/index.ts';
import { type Condition, conditionsOf, describeCondition, untilObserved } from './status.ts';
import { failed, ready, type Verdict, waiting } from './verdict.ts';

/** One of the `waitRules` of a kapp Config. It takes the place of the rule for the object's kind. */
export interface WaitRule {
  matches(object: Resource): boolean;
  supportsObservedGeneration?: boolean;
  conditionMatchers?: readonly ConditionMatcher[];
  /** A rule written as a function. With it, `conditionMatchers` are not looked at. */
  evaluate?(object: LiveObject): Promise<Verdict>;
}

export interface ConditionMatcher {
  type: string;
  status: string;
  success?: boolean;
  failure?: boolean;
  unblockChanges?: boolean;
  /** The condition counts only when its own `observedGeneration` is current. */
  supportsObservedGeneration?: boolean;
  /** Milliseconds for which the condition may hold; after that it is a failure. */
  timeout?: number;
}

interface Match {
  matcher: ConditionMatcher;
  condition: Condition;
}

export async function waitRuleHealth(object: LiveObject, rule: WaitRule, now: number): Promise<Verdict> {
  const pending = rule.supportsObservedGeneration && untilObserved(object);
  if (pending) return pending;
  if (rule.evaluate) return rule.evaluate(object);

  const matchers = rule.conditionMatchers ?? [];
  const conditions = conditionsOf(object);
  const matches = matchers.flatMap((matcher) =>
    conditions
      .filter(({ type, status }) => type === matcher.type && status === matcher.status)
      .map((condition) => ({ matcher, condition })),
  );
  const outdated = ({ matcher, condition }: Match) =>
    matcher.supportsObservedGeneration ? untilObserved(object, condition.observedGeneration ?? 0) : undefined;
  const current = matches.filter((match) => !outdated(match));

  const failure = current.map((match) => failureOf(match, object, now)).find(Boolean);
  if (failure) return failure;
  if (current.some(({ matcher }) => matcher.success)) return ready;
  const stale = matches.map(outdated).find(Boolean);
  if (stale) return stale;
  const cause = awaited(matchers, conditions);
  return current.some(({ matcher }) => matcher.unblockChanges)
    ? { state: 'waiting', cause, unblocks: true }
    : waiting(cause);
}

function failureOf({ matcher, condition }: Match, object: LiveObject, now: number): Verdict | undefined {
  if (matcher.timeout === undefined || matcher.success)
    return matcher.failure ? failed(describeCondition(condition)) : undefined;
  const since = Date.parse(condition.lastTransitionTime ?? object.metadata.creationTimestamp ?? '');
  if (!(now - since >= matcher.timeout)) return undefined;
  return failed(`for more than ${formatDuration(matcher.timeout)}, ${describeCondition(condition)}`);
}

function awaited(matchers: readonly ConditionMatcher[], conditions: readonly Condition[]): string {
  const goals = matchers.filter(({ success }) => success).map(({ type, status }) => `${type}=${status}`);
  const goal = goals.length > 0 ? `its wait rule asks for ${goals.join(' or ')}` : 'its wait rule names no success';
  const present = conditions.find((condition) => matchers.some(({ type }) => type === condition.type));
  return present ? `${goal}, but ${describeCondition(present)}` : goal;
}
