// Pure functions from live objects to a verdict and its cause.
export { assess, isOperatorKind, needsAssessing } from './assess.ts';
export { type CheckEvaluator, declaredChecks, localCheckEvaluator } from './checks.ts';
export { type Binding, bindingOfClass, type ClusterFacts } from './cluster-facts.ts';
export { isInconclusive } from './custom/conventions.ts';
export { simulatedOperatorAnnotation } from './custom/custom-resource.ts';
export { promiseOfColumns, promiseOfCrd, promiseOfSchema, type StatusPromise } from './custom/definition.ts';
export { type Diagnosis, diagnose } from './diagnose.ts';
export { EarlierFailure } from './earlier-failure.ts';
export { reportOf } from './events.ts';
export { claimNamesOf, Family, isKind } from './family.ts';
export { defaultHealthRules, type HealthRules, loadHealthRules, loadLiveHealthRules } from './rules.ts';
export { hasStatus } from './status.ts';
export { terminationCause } from './terminating.ts';
export { isFaulty, type Verdict } from './verdict.ts';
export type { ConditionMatcher, WaitRule } from './wait-rule.ts';
export { jobHealth } from './workloads.ts';
