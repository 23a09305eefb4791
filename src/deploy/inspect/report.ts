import type { HealthRules } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Key, LiveObject } from '../../manifest/index.ts';
import type { Member } from '../read-app.ts';
import { type Explanation, explain } from './explain.ts';
import { thorough } from './reader.ts';
import { type HealthState, healthStateOf, liveObjectsOf } from './tree.ts';

interface HealthReport {
  key: Key;
  object?: LiveObject;
  /** With the explanation's cause, and failed where that says that waiting is of no use. */
  health: HealthState;
  explanation?: Explanation;
}

/** The health of each member, in their order, with the unhealthy ones followed down to their causes. */
export async function reportHealth(
  client: KubeClient,
  members: readonly Member[],
  rules: HealthRules,
  signal: AbortSignal,
): Promise<HealthReport[]> {
  const explanations = await explain(client, liveObjectsOf(members), rules, signal, thorough);
  const explained = new Map(explanations.map((explanation) => [explanation.key, explanation]));
  const reports = members.map(async (member): Promise<HealthReport> => {
    const { key } = member;
    const object = member.state === 'present' ? member.live : undefined;
    const [health, explanation] = [await healthStateOf(member, rules), explained.get(key)];
    if (!explanation || health.state === 'ready') return { key, object, health };
    const { cause, fatal } = explanation;
    return { key, object, explanation, health: fatal ? { state: 'failed', cause } : { ...health, cause } };
  });
  return Promise.all(reports);
}
