import { StrakeError } from '../base/index.ts';
import { identityOf, type Manifest, nameOf, type Resource } from '../manifest/index.ts';
import { type Check, type Checks, checkPrefix, declaredChecks, localCheckEvaluator } from './checks.ts';
import type { ClusterFacts } from './cluster-facts.ts';
import type { WaitRule } from './wait-rule.ts';
import { minimumReplicas, minimumReplicasAnnotation } from './workloads.ts';

/** What health depends on besides the object itself. */
export interface HealthRules {
  readonly waitRules: readonly WaitRule[];
  readonly checks: Checks;
  /** Absent where there is no cluster to ask. */
  readonly cluster?: ClusterFacts;
}

/** The rule of each kind, and nothing that an app adds. */
export const defaultHealthRules: HealthRules = { waitRules: [], checks: new Map() };

/** The rules for a deploy. Throws, with the position, where an annotation about health cannot be understood. */
export async function loadHealthRules(
  manifests: readonly Manifest[],
  waitRules: readonly WaitRule[],
  evaluator = localCheckEvaluator,
): Promise<HealthRules> {
  for (const manifest of manifests) {
    const minimum = manifest.resource.metadata.annotations?.[minimumReplicasAnnotation];
    if (minimum !== undefined && minimumReplicas(minimum, 1) === undefined) {
      throw badAnnotation(manifest, minimumReplicasAnnotation, 'must be a number or a percentage, such as "2" or "5%"');
    }
  }
  const checks = new Map<string, Check>();
  for (const manifest of manifests) {
    for (const { name, expression } of declaredChecks(manifest.resource)) {
      if (checks.has(expression)) continue;
      const mistake = await evaluator.lintCheck(expression, Object.keys(manifest.resource));
      if (mistake) throw badAnnotation(manifest, checkPrefix + name, `is not a valid CEL expression: ${mistake}`);
      checks.set(expression, { run: (object) => evaluator.runCheck(expression, object) });
    }
  }
  return { waitRules, checks };
}

/**
 * The rules that objects in a cluster carry. Anyone may have edited them, so a bad check is a verdict, not an error, and
 * none is parsed before a verdict is asked for.
 */
export async function loadLiveHealthRules(
  objects: readonly Resource[],
  waitRules: readonly WaitRule[],
  evaluator = localCheckEvaluator,
): Promise<HealthRules> {
  const checkOf = (expression: string): Check => {
    let linted: Promise<string | undefined> | undefined;
    return {
      async run(object) {
        linted ??= evaluator.lintCheck(expression, Object.keys(object));
        const broken = await linted;
        return broken ? { broken } : evaluator.runCheck(expression, object);
      },
    };
  };
  const expressions = objects.flatMap(declaredChecks).map(({ expression }) => expression);
  return { waitRules, checks: new Map(expressions.map((expression) => [expression, checkOf(expression)])) };
}

function badAnnotation({ resource, origin }: Manifest, annotation: string, problem: string): StrakeError {
  return new StrakeError(`${nameOf(identityOf(resource))}: ${annotation} ${problem}`, {
    code: 'invalid',
    at: origin.at(['metadata', 'annotations', annotation]),
  });
}
