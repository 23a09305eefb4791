import type { Resource } from '../manifest/index.ts';
import { oneLine } from './status.ts';
import { type CheckResult, failed, ready, type Verdict, waiting } from './verdict.ts';

export const checkPrefix = 'strake.dev/check.';

export interface Check {
  run(object: Resource): Promise<CheckResult>;
}

/** Where CEL expressions are parsed and run. */
export interface CheckEvaluator {
  /** What is wrong with an expression about objects that have these top-level fields, if anything is. */
  lintCheck(expression: string, fields: string[]): Promise<string | undefined>;
  runCheck(expression: string, object: Resource): Promise<CheckResult>;
}

/** Evaluates on the calling thread, which suits one's own manifests only. CEL is loaded with the first check. */
export const localCheckEvaluator: CheckEvaluator = {
  lintCheck: async (expression, fields) => (await import('./cel.ts')).lintCheck(expression, fields),
  runCheck: async (expression, object) => (await import('./cel.ts')).runCheck(expression, object),
};

/** Compiled checks by the text of their expression. */
export type Checks = ReadonlyMap<string, Check>;

export function declaredChecks({ metadata }: Resource): { name: string; expression: string }[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([annotation]) => annotation.startsWith(checkPrefix))
    .map(([annotation, expression]) => ({ name: annotation.slice(checkPrefix.length), expression }));
}

/** Names every check of the object that does not hold. */
export async function checksHealth(object: Resource, checks: Checks): Promise<Verdict> {
  if (checks.size === 0) return ready;
  const causes: string[] = [];
  for (const { name, expression } of declaredChecks(object)) {
    const result = (await checks.get(expression)?.run(object)) ?? { holds: true };
    if ('broken' in result) return failed(`check ${name} cannot be used: ${result.broken}`);
    if (result.holds) continue;
    // An expression may compare a Secret's value, and an error may quote one.
    const error = result.error ? ` (${oneLine(result.error)})` : '';
    causes.push(`check ${name} does not hold${object.kind === 'Secret' ? '' : `: ${oneLine(expression)}${error}`}`);
  }
  return causes.length > 0 ? waiting(causes.join('; ')) : ready;
}
