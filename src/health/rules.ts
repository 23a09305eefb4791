import { StrakeError } from '../base/index.ts';
import { identityOf, type Manifest, nameOf, type Resource } from '../manifest/index.ts';
import {
  type Check,
  type CheckEvaluator,
  type Checks,
  checkPrefix,
  declaredChecks,
  localCheckEvaluator,
} from './checks.ts';
import type { StorageClasses } from './services.ts';
import type { WaitRule } from './wait-rule.ts';
import { minimumReplicas, minimumReplicasAnnotation } from './workloads.ts';

/** What health depends on besides the object itself. */
export interface HealthRules {
  readonly waitRules: readonly WaitRule[];
  readonly checks: Checks;
  /** Absent where the cluster's storage classes are not known. */
  readonly storageClasses?: StorageClasses;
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
  const checks = await compileChecks(manifests, evaluator, (manifest, name, mistake) => {
    throw badAnnotation(manifest, checkPrefix + name, `is not a valid CEL expression: ${mistake}`);
  });
  return { waitRules, checks };
}

/** The rules that objects in a cluster carry. Anyone may have edited them, so a bad check is a verdict, not an error. */
export async function loadLiveHealthRules(
  objects: readonly Resource[],
  waitRules: readonly WaitRule[],
  evaluator = localCheckEvaluator,
): Promise<HealthRules> {
  const holders = objects.map((resource) => ({ resource }));
  const checks = await compileChecks(holders, evaluator, (_, __, broken) => ({ run: async () => ({ broken }) }));
  return { waitRules, checks };
}

async function compileChecks<Holder extends { resource: Resource }>(
  holders: readonly Holder[],
  evaluator: CheckEvaluator,
  onMistake: (holder: Holder, name: string, mistake: string) => Check,
): Promise<Checks> {
  const checks = new Map<string, Check>();
  const declared = holders.flatMap((holder) => declaredChecks(holder.resource).map((check) => ({ holder, ...check })));
  for (const { holder, name, expression } of declared) {
    if (checks.has(expression)) continue;
    const mistake = await evaluator.lintCheck(expression, Object.keys(holder.resource));
    const run = (object: Resource) => evaluator.runCheck(expression, object);
    checks.set(expression, mistake ? onMistake(holder, name, mistake) : { run });
  }
  return checks;
}

function badAnnotation({ resource, origin }: Manifest, annotation: string, problem: string): StrakeError {
  return new StrakeError(`${nameOf(identityOf(resource))}: ${annotation} ${problem}`, {
    code: 'invalid',
    at: origin.at(['metadata', 'annotations', annotation]),
  });
}
