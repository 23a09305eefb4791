import { groupBy, mapConcurrently, StrakeError, valueAt } from '../../base/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf, nameOf, type Resource } from '../../manifest/index.ts';
import { readAgain } from '../execute/read.ts';
import { isStorage, runsToAnEnd } from '../kinds.ts';
import { leaving } from './exclusive.ts';
import { exceededLimits } from './quota.ts';
import { type Blocked, type Step, writes } from './step.ts';

/** New objects that each pass their dry run can exceed a quota together. Hooks, Jobs and pods come and go, and are not counted. */
export async function overdrawnQuotas(
  { client, signal }: { client: KubeClient; signal: AbortSignal },
  steps: readonly Step[],
): Promise<Blocked[]> {
  const wants = steps.flatMap((step) =>
    step.action === 'create' && !step.phase && !step.terminating && !runsToAnEnd(step.want.type) ? step.want : [],
  );
  const changed = new Set(steps.filter(writes).map(({ entry }) => entry.key));
  const crowds = [...groupBy(wants, ({ identity }) => identity.namespace)].filter(
    ([namespace, { length }]) => namespace && length > 1,
  );
  const found = await mapConcurrently(crowds, 4, async ([namespace, crowd]) => {
    const present = (await client.list(builtin.resourceQuota, { namespace, signal }).catch(unlessForbidden)) ?? [];
    const quotas = present.filter((quota) => !changed.has(keyOf(identityOf(quota))) && !hasScope(quota));
    if (quotas.length === 0) return [];
    const coming = crowd.map((want) => ({ want, ...leaving(want.type, want.resource) }));
    const pruned = steps.flatMap((step) =>
      step.action === 'delete' && step.live.metadata.namespace === namespace ? step : [],
    );
    const going = await mapConcurrently(pruned, 4, async ({ type, entry, live }) =>
      leaving(type, (isStorage(type) && (await readAgain(client, type, entry.key, signal))) || live),
    );
    return quotas.flatMap((quota) =>
      exceededLimits(quota, coming, going).map(({ name, limit, by: { want } }) => ({
        key: want.key,
        error: new StrakeError(`${nameOf(want.identity)} and the other new objects would exceed a quota together`, {
          code: 'forbidden',
          at: want.origin.at(),
          details: [`${nameOf(identityOf(quota))} limits ${name} to ${limit}`],
          waysOn: ['have the quota raised, or ask for less'],
        }),
      })),
    );
  });
  return found.flat();
}

function hasScope(quota: Resource): boolean {
  return Boolean(valueAt(quota, 'spec', 'scopes') ?? valueAt(quota, 'spec', 'scopeSelector'));
}
