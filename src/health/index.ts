// Pure functions from live objects to a verdict and its cause.
export { assess, assessKind, needsAssessing } from './assess.ts';
export { type CheckEvaluator, localCheckEvaluator } from './checks.ts';
export { type Diagnosis, diagnose } from './diagnose.ts';
export { reportOf } from './events.ts';
export { claimNamesOf, Family, isKind } from './family.ts';
export { defaultHealthRules, type HealthRules, loadHealthRules, loadLiveHealthRules } from './rules.ts';

export type { Verdict } from './verdict.ts';
export type { ConditionMatcher, WaitRule } from './wait-rule.ts';
