import { identityOf, type LiveObject, type Resource } from '../../manifest/index.ts';
import type { ClusterFacts } from '../cluster-facts.ts';
import { conditionOf, hasStatus } from '../status.ts';
import { idle, ready, type Verdict } from '../verdict.ts';
import { conventionalHealth, promiseHealth } from './conventions.ts';
import { describe, firstHolding, firstUnmet, type OperatorRule, operatorHealth } from './operator-rule.ts';

/** The sandbox puts this on an object whose operator is one of its simulated pods. The value names that pod. */
export const simulatedOperatorAnnotation = 'sandbox.strake.dev/simulated-operator';

const pauseSwitches = {
  'spec.suspend': 'true',
  'spec.suspended': 'true',
  'spec.paused': 'true',
  'spec.pause': 'true',
  'metadata.annotations.crossplane.io/paused': 'true',
};

export async function customResourceHealth(object: LiveObject, cluster: ClusterFacts | undefined): Promise<Verdict> {
  const rule = await ruleFor(object);
  const verdict = rule?.ready ? operatorHealth(object, rule) : await generalHealth(object, rule ? undefined : cluster);
  // Plain data may have a field of such a name, about something else.
  const isData = verdict.state === 'ready' && !hasStatus(object);
  const pause = !isData && firstHolding(object, { ...pauseSwitches, ...rule?.idle });
  if (pause) return idle(`it is paused: ${describe(object, pause)}`);
  const operator = object.metadata.annotations?.[simulatedOperatorAnnotation];
  return operator && verdict.state === 'waiting'
    ? idle(`no operator runs in the sandbox: pod ${operator} is simulated, and will never answer`)
    : verdict;
}

/** The conventions, and then what the CRD promises. */
async function generalHealth(object: LiveObject, cluster: ClusterFacts | undefined): Promise<Verdict> {
  const verdict = conventionalHealth(object) ?? ready;
  if (verdict.state !== 'ready' || conditionOf(object, 'Ready')) return verdict;
  return promiseHealth(object, await cluster?.promiseOf(object));
}

async function ruleFor(object: Resource): Promise<OperatorRule | undefined> {
  // An app with no custom resource does not pay for loading the tables.
  const { operatorRules } = await import('./operators/index.ts');
  const { group, kind } = identityOf(object);
  return operatorRules.find(
    (rule) =>
      matches(group, rule.group) &&
      (rule.kinds?.some((pattern) => matches(kind, pattern)) ?? true) &&
      !firstUnmet(object, rule.when),
  );
}

function matches(name: string, pattern: string): boolean {
  return pattern.startsWith('*') ? name.endsWith(pattern.slice(1)) : name === pattern;
}
