import { deleteSettingsOf, releaseAllows } from '../../api/index.ts';
import { type DeletePolicy, findRecord, foreseeDeletion } from '../../deploy/index.ts';
import { accessApp, findTarget, generatedName, hasTwin, isGeneratedFor } from '../../installs/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import { type Key, parseKey } from '../../manifest/index.ts';
import { type Inventory, inventoryOf } from './inventory.ts';
import { type Call, type Install, isCarvel, isRelease, objectNameOf } from './locate.ts';
import { connectionOf } from './overview.ts';
import type { DeletionPlan, Fate } from './wire.ts';

function fateOf(key: Key, reason?: string): Fate {
  const { kind, namespace, name } = parseKey(key);
  return { kind, namespace, name, reason };
}

/** What deleting an install would take away and what it would leave, as far as this user can see. */
export async function planDeletion(call: Call, install: Install, keepResources: boolean): Promise<DeletionPlan> {
  const inventory = await inventoryOf(call, install);
  const [deployed, own] = await Promise.all([
    inventory ? deployedFates(call, install, inventory) : { goes: [], stays: [], gaps: [] },
    ownFates(call, install),
  ]);
  const gaps = [...(install.hidden ? [install.hidden] : []), ...deployed.gaps];
  const reason = keptBecause(install) ?? (keepResources ? 'it is left standing' : undefined);
  if (!reason) return { goes: [...own, ...deployed.goes], stays: deployed.stays, gaps };
  return { goes: own, stays: [...deployed.goes, ...deployed.stays].map((fate) => ({ ...fate, reason })), gaps };
}

function keptBecause(install: Install): string | undefined {
  if (isCarvel(install) && install.object.spec.noopDelete) return 'spec.noopDelete leaves it standing';
  if (isRelease(install) && !releaseAllows(install.object, 'Delete')) return "the Release's policy leaves it standing";
  return undefined;
}

/** An App's own options can leave objects out of its deletion, or take claims along. */
async function settingsOf({ client, signal }: Call, install: Install): Promise<DeletePolicy> {
  if (!isCarvel(install)) return {};
  const app = await findTarget(client, { ...install, kind: 'app' }, signal).catch(unlessForbidden);
  return app ? deleteSettingsOf(app).policy : {};
}

async function deployedFates(call: Call, install: Install, inventory: Inventory): Promise<DeletionPlan> {
  const { client, signal } = call;
  const { app, record } = install;
  const policy = await settingsOf(call, install);
  const { predecessor } = inventory;
  const { changes, unread } = await foreseeDeletion(client, { app, record, policy, predecessor, signal });
  const doomed = changes.filter(({ action }) => action === 'delete');
  const data = new Set(doomed.flatMap(({ data = [] }) => data));
  const going = new Set([...doomed.map(({ key }) => key), ...data]);
  return {
    goes: [
      ...[...going].map((key) => fateOf(key, data.has(key) ? 'with its data' : undefined)),
      ...unread.map((key) => fateOf(key, 'unless it is marked to be kept; it cannot be read')),
    ],
    stays: changes.filter(({ action }) => action === 'release').map(({ key, reason }) => fateOf(key, reason)),
    gaps: [],
  };
}

/** The install's own object, and what was made to run it. */
async function ownFates(call: Call, install: Install): Promise<Fate[]> {
  if (!('object' in install)) return [];
  const { client, signal } = call;
  const { namespace = '', name } = objectNameOf(install);
  const published = connectionOf(install.object.spec, install.object.metadata.namespace)?.secret;
  const fates: Fate[] = [
    { kind: install.object.kind, namespace, name },
    ...(published ? [{ kind: 'Secret', ...published, reason: 'its connection details' }] : []),
  ];
  const { kind } = install;
  if (kind !== 'packageInstall' && kind !== 'release') return fates;
  if (await hasTwin(client, { ...install, kind }, signal)) return fates;
  for (const part of ['values', 'overlays'] as const) {
    const secret = { namespace, name: generatedName(install, part) };
    const live = await client.get(builtin.secret, secret, { metadataOnly: true, signal }).catch(unlessForbidden);
    if (live && isGeneratedFor(install, live.metadata))
      fates.push({ kind: 'Secret', ...secret, reason: `its ${part}` });
  }
  const access = await findRecord(client, accessApp(install), signal).catch(unlessForbidden);
  return [
    ...fates,
    ...[...(access?.entries.keys() ?? [])].map((key) => fateOf(key, 'it was made to run this install')),
  ];
}
