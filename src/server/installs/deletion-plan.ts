import { releaseAllows } from '../../controller/index.ts';
import { type DeleteOptions, findRecord, foreseeDeletion, growTrees, observeApp } from '../../deploy/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import { type Key, parseKey } from '../../manifest/index.ts';
import {
  accessApp,
  deleteSettingsOf,
  findTarget,
  generatedName,
  hasTwin,
  isGeneratedFor,
} from '../../packaging/index.ts';
import { evaluatorsOf } from '../evaluators.ts';
import { flatten } from './contents.ts';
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

const containerKinds = ['Namespace', 'CustomResourceDefinition'];

/** An App's own options can leave objects out of its deletion, or take claims along. */
async function settingsOf(
  { client, signal }: Call,
  install: Install,
): Promise<Pick<DeleteOptions, 'filter' | 'withClaims'>> {
  if (!isCarvel(install)) return {};
  const app = await findTarget(client, { ...install, kind: 'app' }, signal).catch(unlessForbidden);
  return app ? deleteSettingsOf(app) : {};
}

async function deployedFates(call: Call, install: Install, inventory: Inventory): Promise<DeletionPlan> {
  const { client, signal } = call;
  const { app, record } = install;
  const { filter, withClaims } = await settingsOf(call, install);
  const [{ changes, unread }, claims] = await Promise.all([
    foreseeDeletion(client, { app, record, filter, predecessor: inventory.predecessor, signal }),
    claimsOf(call, inventory, withClaims),
  ]);
  const doomed = changes.filter(({ action }) => action === 'delete').map(({ key }) => fateOf(key));
  return {
    goes: [
      ...doomed.map((fate) =>
        containerKinds.includes(fate.kind) ? { ...fate, reason: "unless it holds other people's objects" } : fate,
      ),
      ...unread.map((key) => fateOf(key, 'unless it is marked to be kept; it cannot be read')),
      ...claims.goes,
    ],
    stays: [
      ...changes.filter(({ action }) => action === 'release').map(({ key, reason }) => fateOf(key, reason)),
      ...claims.stays,
    ],
    gaps: [],
  };
}

/** The claims that StatefulSets have made are in no record. */
async function claimsOf(
  { client, signal }: Call,
  { record }: Inventory,
  allGo = false,
): Promise<Omit<DeletionPlan, 'gaps'>> {
  const entries = new Map([...record.entries].filter(([key]) => parseKey(key).kind === 'StatefulSet'));
  const { members, rules } = await observeApp(
    client,
    { ...record, entries },
    { signal, evaluators: evaluatorsOf({ client, signal }, record) },
  );
  const { trees } = await growTrees(client, members, rules, signal);
  const fates: Omit<DeletionPlan, 'gaps'> = { goes: [], stays: [] };
  for (const { branch } of trees.flatMap((tree) => flatten(tree, 0))) {
    const { kind, metadata } = branch.object ?? {};
    if (kind !== builtin.persistentVolumeClaim.kind || record.entries.has(branch.key)) continue;
    const isOwned = metadata?.annotations?.['kapp.k14s.io/owned-for-deletion'] !== undefined;
    if (allGo || isOwned || metadata?.ownerReferences?.length) fates.goes.push(fateOf(branch.key, 'with its data'));
    else fates.stays.push(fateOf(branch.key, 'it holds data, and a StatefulSet made it'));
  }
  return fates;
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
