// What a deletion takes and what it leaves, and the deletion of just that.
import { mapConcurrently, StrakeError, uniqueBy } from '../../base/index.ts';
import { type Change, foreseeDeletion, type Proposal } from '../../deploy/index.ts';
import { type Key, parseKey } from '../../manifest/index.ts';
import { findInstall } from '../find.ts';
import type { Caller, Controlled, Install } from '../install.ts';
import { inventoryOf } from '../inventory.ts';
import { kinds } from '../kinds/table.ts';
import type { Deletion } from '../objects/remove.ts';
import { fieldManager, targetTypes } from '../objects/target.ts';
import { checkDeletable, deleteInstall, refuseKept } from '../operations.ts';
import { deleteGenerated, foreseeGenerated } from '../packages/delete-generated.ts';
import { checkConfirmed, checkReviewed, obstaclesOf, reviewDigestOf } from '../plan/reviewed.ts';
import type { InstallRef } from '../summary.ts';

export interface DeletionChoice {
  /** Leaves what the install deployed standing. */
  orphan?: boolean;
  /** Does the controller's part with the caller's rights. */
  ownRights?: boolean;
}

export interface DeletionPreview {
  /** Each object once: `delete` for what goes, `release` for what stays, and any other action for a hook that runs. */
  changes: Change[];
  /** What could not be seen. */
  gaps: string[];
}

export interface DeletionReview extends DeletionPreview {
  digest: string;
  /** Why the deletion would be refused. */
  obstacles: StrakeError[];
}

/** For a caller who need not have the rights to carry the deletion out. */
export async function previewDeletion(install: Install, choice: DeletionChoice): Promise<DeletionPreview> {
  const { changes, gaps } = await foresee(install, choice);
  return { changes, gaps };
}

export async function reviewDeletion(install: Install, choice: DeletionChoice): Promise<DeletionReview> {
  return (await planDeletion(install, choice)).review;
}

/** `reviewed` is the digest of the review that the user has seen. */
export async function deleteAsReviewed(
  install: Install,
  choice: DeletionChoice,
  reviewed: string | undefined,
): Promise<Deletion> {
  const { review, expect } = await planDeletion(install, choice);
  checkConfirmed({ ...review, dataLoss: [] }, { digest: reviewed });
  return deleteInstall(install, { policy: { orphan: choice.orphan }, ownRights: choice.ownRights, expect });
}

async function foresee(install: Install, { orphan }: DeletionChoice) {
  const { caller, client, app, record, hidden, controlled, summary } = install;
  const { signal } = caller;
  const [inventory, { policy = {}, own = [] } = {}] = await Promise.all([
    inventoryOf(install),
    controlled?.foreseeDeletion(),
  ]);
  const foreseen =
    inventory && (await foreseeDeletion(client, { app, record, policy, predecessor: inventory.predecessor, signal }));
  const unseen = (foreseen?.unread ?? []).map(
    (key): Change => ({ key, action: 'delete', reason: 'unless it is marked to be kept; it cannot be read' }),
  );
  const reason = controlled?.keepsResources ?? (orphan ? 'it is left standing' : undefined);
  const deployed = [...(foreseen?.changes ?? []), ...unseen].map(
    (change): Change => (reason ? { key: change.key, action: 'release', reason } : change),
  );
  const removal = reason ? undefined : foreseen;
  const { equipped: kind } = kinds[summary.kind];
  const generated = kind
    ? await foreseeGenerated(caller.client, { ...summary, kind }, { deletedBefore: removal?.deleted, signal })
    : [];
  // A Namespace that was made for the install's account is one that the install only uses, and goes with the account.
  const changes = uniqueBy([...own, ...deployed, ...generated], ({ key }) => key);
  return { changes, unseen, removal, gaps: hidden ? [hidden] : [] };
}

/** `expect` is the engine's digest of a deletion that the caller carries out. */
async function planDeletion(install: Install, choice: DeletionChoice) {
  const { controlled, uid, record } = install;
  const { orphan = false, ownRights = false } = choice;
  const { unseen, removal, gaps, ...foreseen } = await foresee(install, choice);
  let { changes } = foreseen;
  let expect: string | undefined;
  // Only the engine's own plan has a chart's hooks, and the objects of a Helm revision that failed.
  const rehearse = async (proposal: Proposal) => {
    [changes, expect] = [[...proposal.changes, ...unseen], await proposal.digest()];
    return false;
  };
  const obstacles = await obstaclesOf(
    async () => {
      refuseKept(install);
      if (controlled) await checkControlled(install, controlled, choice);
      else await install.delete({ policy: { orphan, dryRun: true }, approve: rehearse });
    },
    () => (ownRights || !controlled) && removal?.checkRights(),
  );
  const fates = changes.map(({ key, action, data = [] }) => [key, action, ...data.toSorted()].join(' ')).sort();
  const digest = reviewDigestOf({
    install: [uid, controlled?.object.metadata.generation, record?.head.revisions.at(-1)?.number],
    objects: [orphan, ownRights, fates, removal?.deleted.uids.toSorted(), expect],
  });
  return { review: { changes, gaps, obstacles, digest }, expect };
}

/** By dry runs, which admission control sees too. */
async function checkControlled(install: Install, controlled: Controlled, choice: DeletionChoice): Promise<void> {
  const { client, signal } = install.caller;
  const { target, keepsResources, outOfReach } = controlled;
  const [type, options] = [targetTypes[target.kind], { dryRun: true, fieldManager, signal }];
  await client.delete(type, target, options);
  if (choice.orphan || choice.ownRights) await client.patch(type, target, { format: 'merge', body: {} }, options);
  await checkDeletable(install, choice);
  if (outOfReach && choice.ownRights && !choice.orphan && !keepsResources) throw outOfReach;
}

/** What was made to run an install that is gone, and what deleting it would do with the caller's rights. */
export async function reviewLeftovers(caller: Caller, ref: InstallRef): Promise<DeletionReview> {
  const { equipped: kind } = kinds[ref.kind];
  const isGone = kind && !(await findInstall(caller, ref));
  const changes = isGone ? await foreseeGenerated(caller.client, { ...ref, kind }, caller) : [];
  const fates = changes.map(({ key, action, data }) => [key, action, data]);
  return { changes, gaps: [], obstacles: [], digest: reviewDigestOf({ install: isGone, objects: fates }) };
}

export async function deleteLeftovers(caller: Caller, ref: InstallRef, reviewed: string | undefined): Promise<void> {
  const { equipped: kind } = kinds[ref.kind];
  const { digest, changes } = await reviewLeftovers(caller, ref);
  checkReviewed(digest, reviewed);
  if (kind && changes.length > 0) await deleteGenerated(caller.client, { ...ref, kind }, { signal: caller.signal });
}

/** `unread`: the caller may not look. */
export type Presence = 'standing' | 'terminating' | 'unread';

/** Those of these objects that are not known to be gone. */
export async function findRemaining({ client, signal }: Caller, keys: readonly Key[]): Promise<Record<Key, Presence>> {
  const discovery = await client.discover({ signal });
  const presenceOf = async (key: Key): Promise<Presence | undefined> => {
    const identity = parseKey(key);
    const type = identity.name ? discovery.find(identity) : undefined;
    try {
      const live = type && (await client.get(type, identity, { metadataOnly: true, signal }));
      return live && (live.metadata.deletionTimestamp ? 'terminating' : 'standing');
    } catch (error) {
      // A kind that went with its CRD answers 404.
      if (error instanceof StrakeError && error.code === 'not-found') return undefined;
      if (error instanceof StrakeError && error.code === 'forbidden') return 'unread';
      throw error;
    }
  };
  const found = await mapConcurrently(keys, 16, async (key) => [key, await presenceOf(key)] as const);
  return Object.fromEntries(found.flatMap(([key, presence]) => (presence ? [[key, presence]] : [])));
}
