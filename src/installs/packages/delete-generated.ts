// What was made to run an install, by Strake or by kctrl, goes after it: its values, its account and the account's roles.
import { StrakeError } from '../../base/index.ts';
import { type Change, type Deleted, deleteApp, findRecord, foreseeDeletion } from '../../deploy/index.ts';
import { builtin, type KubeClient, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { keyOf, nameOf } from '../../manifest/index.ts';
import { rightsLacking, rightsTo } from '../rights/right.ts';
import { accessApp, type Observed } from './access.ts';
import { type Equipped, generatedName, hasTwin, isGeneratedFor } from './generated.ts';

const madeToRun = 'it was made to run this install';
const notYours = `${madeToRun}, and you may not delete it`;

/** What `deleteGenerated` would do with the client's rights, once the install's own deletion has taken `deletedBefore`. */
export async function foreseeGenerated(
  client: KubeClient,
  install: Equipped,
  { deletedBefore, signal }: { deletedBefore?: Deleted; signal: AbortSignal },
): Promise<Change[]> {
  const { singles, record } = await findGenerated(client, install, signal);
  const fates = singles.map(async ({ type, place, role }): Promise<Change> => {
    const key = keyOf({ ...type, ...place });
    const lacking = await rightsLacking(client, rightsTo(['delete'], type, place.namespace, place.name), signal);
    return lacking.length > 0 ? { key, action: 'release', reason: notYours } : { key, action: 'delete', reason: role };
  });
  const changes = await Promise.all(fates);
  if (!record) return changes;

  const access = await foreseeDeletion(client, { app: record.head.app, record, policy: {}, deletedBefore, signal });
  const mayDelete = await isAllowed(access.checkRights());
  // The engine deletes all of an app or none of it.
  const fateOf = (change: Change): Change =>
    mayDelete
      ? { ...change, reason: change.reason ?? madeToRun }
      : { key: change.key, action: 'release', reason: notYours };
  const unread = access.unread.map((key): Change => ({ key, action: 'delete' }));
  return [...changes, ...[...access.changes, ...unread].map(fateOf)];
}

/** For an install that is gone. What the client may not delete stays, with a warning. Says whether anything went. */
export async function deleteGenerated(client: KubeClient, install: Equipped, run: Observed): Promise<boolean> {
  const { signal, onEvent } = run;
  const { singles, record } = await findGenerated(client, install, signal);
  const attempt = async (what: string, deletion: Promise<unknown>) => {
    const isGone = await isAllowed(deletion);
    if (!isGone) onEvent?.({ type: 'warning', message: `${what} stays, since you may not delete it` });
    return isGone;
  };
  const went: boolean[] = [];
  for (const { type, place, uid } of singles) {
    const deletion = client.delete(type, place, { preconditions: { uid }, signal });
    went.push(await attempt(nameOf({ ...type, ...place }), deletion));
  }
  if (record) {
    const { app } = record.head;
    const what = `the app ${app.name}, which holds the service account and the roles of ${install.name},`;
    went.push(await attempt(what, deleteApp(client, { app, policy: {}, ...run })));
  }
  return went.includes(true);
}

/** A failure other than a refusal is thrown on. */
async function isAllowed(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if (error instanceof StrakeError && error.code === 'forbidden') return false;
    throw error;
  }
}

/** `record` is that of the account which Strake made. `singles` are the objects that no record lists. */
async function findGenerated(client: KubeClient, install: Equipped, signal: AbortSignal) {
  if (await hasTwin(client, install, signal)) return { singles: [] };
  const find = async (type: ResourceType, part: Parameters<typeof generatedName>[1], role = madeToRun) => {
    const place = { namespace: type.namespaced ? install.namespace : '', name: generatedName(install, part) };
    const live = await client.get(type, place, { metadataOnly: true, signal }).catch(unlessForbidden);
    return live && isGeneratedFor(install, live.metadata) ? [{ type, place, role, uid: live.metadata.uid }] : [];
  };
  const [record, values, overlays] = await Promise.all([
    findRecord(client, accessApp(install), signal).catch(unlessForbidden),
    find(builtin.secret, 'values', 'its values'),
    find(builtin.secret, 'overlays', 'its overlays'),
  ]);
  // kctrl's mark for a-b in c is also that for a in b-c. Only the account, which has a namespace, tells them apart.
  const account = record ? [] : await find(builtin.serviceAccount, 'sa');
  const grants =
    account.length === 0
      ? []
      : await Promise.all([
          find(builtin.clusterRoleBinding, 'cluster-rolebinding'),
          find(builtin.clusterRole, 'cluster-role'),
        ]);
  return { record, singles: [...values, ...overlays, ...grants.flat(), ...account] };
}
