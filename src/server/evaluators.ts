import { LRUCache } from 'lru-cache';
import { Budget, type Tenant } from '../base/index.ts';
import type { AppRecord, Evaluators } from '../deploy/index.ts';
import { evaluatorsFor } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';

const budgets = new LRUCache<string, Budget>({ max: 1000, memoMethod: () => new Budget() });

/** Users take turns at the workers, since any of them can ask about any namespace. One identity has one client. */
export function tenantOf(client: KubeClient, budget = new Budget()): Tenant {
  return { id: client, budget };
}

/** The rules in an app's record have one budget for each revision, however many pages ask and however often. */
export function evaluatorsOf(
  { client, signal }: { client: KubeClient; signal: AbortSignal },
  record?: AppRecord,
): Evaluators {
  const key = record && `${client.server} ${record.head.id} ${record.head.revisions.at(-1)?.number}`;
  const budget = key ? budgets.memo(key) : undefined;
  return evaluatorsFor({ tenant: tenantOf(client, budget), signal });
}
