// Deleting a stack's apps: those that have left the file, or all of them.
import { mapConcurrently, StrakeError } from '../../base/index.ts';
import type { AppRef, Change, DeletePolicy, Head, Proposal, RunCallbacks } from '../../deploy/index.ts';
import { deleteInstall, findInstall } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';
import type { ConnectedTarget } from '../clusters.ts';
import type { StackOptions } from '../options.ts';
import { addNeed, sortByNeeds } from '../schedule.ts';
import { orderByNamespaces } from './claims.ts';

export interface Removal {
  /** The app's, with its namespace if the name alone would be ambiguous. */
  name: string;
  app: AppRef;
  /** It is deleted before these. */
  needs: string[];
  /** Without the objects that other apps take over first, which are `claimed`. */
  changes: Change[];
  claimed: Key[];
  proposal: Proposal;
}

type Options = StackOptions & { checksRights?: boolean; claimed?: ReadonlySet<Key> };

/** In the order of their deletion. */
export async function planRemovals(
  target: ConnectedTarget,
  heads: readonly Head[],
  options: Options,
): Promise<Removal[]> {
  const { policy, signal, mask, evaluators, checksRights, claimed } = options;
  const everyone = [...target.apps, ...heads.map(({ app }) => app)];
  const labelOf = ({ name, namespace }: Pick<AppRef, 'name' | 'namespace'>) =>
    everyone.some((other) => other.name === name && other.namespace !== namespace) ? `${namespace}/${name}` : name;

  const planned = await mapConcurrently(heads, 8, async ({ app, stack }) => {
    let proposal: Proposal | undefined;
    const approve = async (proposed: Proposal) => {
      proposal = proposed;
      return false;
    };
    await removeApp(
      target.client,
      app,
      stack?.name,
      { ...policy, dryRun: !checksRights },
      { signal, mask, evaluators, approve },
    );
    if (!proposal) return [];
    const keys = proposal.changes.map(({ key }) => key);
    const changes = proposal.changes.filter(({ key }) => !claimed?.has(key));
    const removal = {
      name: labelOf(app),
      app,
      needs: [],
      changes,
      claimed: keys.filter((key) => claimed?.has(key)),
      proposal,
    };
    return { ...removal, namespace: app.namespace, claims: keys };
  });
  const removals = planned.flat();

  // Records are written one by one, so after a killed run their needs may even form a cycle. The file's count first.
  const stated = [
    ...target.apps.flatMap((app) => app.needs.map((needed) => ({ app, needed }))),
    ...heads.flatMap(({ app, stack }) => stack?.needs.map((needed) => ({ app, needed })) ?? []),
  ];
  for (const { app, needed } of stated)
    for (const other of removals.filter((one) => one.app.name === needed)) addNeed(removals, labelOf(app), other.name);
  orderByNamespaces(removals);
  const sorted = sortByNeeds(removals);
  return 'order' in sorted ? sorted.order.toReversed() : removals;
}

/** An app that has gone to another stack since it was listed counts as absent. */
export async function removeApp(
  client: KubeClient,
  app: AppRef,
  stack: string | undefined,
  policy: DeletePolicy,
  callbacks: Omit<RunCallbacks, 'journal'> & { signal: AbortSignal },
): Promise<{ outcome: string }> {
  const install = await findInstall({ client, signal: callbacks.signal }, { ...app, kind: 'cli' });
  if (!install || install.record?.head.stack?.name !== stack) return { outcome: 'absent' };
  return deleteInstall(install, { ...callbacks, policy });
}

/** Nobody has named this app for deletion, so its data is guarded as in any prune. */
export function refuseDataLoss(changes: readonly Change[], { allowDataLoss }: { allowDataLoss?: unknown }): void {
  const losing = changes.filter(({ data }) => data?.length);
  if (allowDataLoss === true || losing.length === 0) return;
  throw new StrakeError('it has left the stack, and deleting it would lose data', {
    code: 'needs-consent',
    details: losing.map(({ key, reason }) => `${nameOf(parseKey(key))}: ${reason}`),
    waysOn: [
      'put it back into the file',
      { kind: 'allowDataLoss', goal: 'delete it with its data' },
      'leave its objects running with strake delete --orphan',
    ],
  });
}
