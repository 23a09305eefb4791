import { findRecord } from '../../deploy/index.ts';
import { catalogKindOf, rightsLacking, rightsTo } from '../../installs/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import type { Visit } from '../catalog/index.ts';
import { expected } from '../expected.ts';
import { onValues, type ValuesProblem } from '../values/index.ts';
import { directReleaseUpgrade, newRelease, releaseUpgrade } from './chart-installer.ts';
import { lackingToKeepRecords, notFromCatalog } from './direct.ts';
import type { Installer } from './installer.ts';
import { directPackageUpgrade, newPackageInstall, packageUpgrade } from './package-installer.ts';
import type { DeployContext, Subject, VersionForm } from './wire.ts';

export function openInstaller(visit: Visit, { kind, name }: Subject): Promise<Installer> {
  if (kind === 'carvel') return newPackageInstall(visit, name);
  if (kind === 'helm') return newRelease(visit, name);
  if (kind === 'cli') return directUpgrade(visit, name);
  return kind === 'packageInstall' ? packageUpgrade(visit, name) : releaseUpgrade(visit, kind, name);
}

async function directUpgrade(visit: Visit, name: string): Promise<Installer> {
  const record = await findRecord(visit.client, { kind: 'cli', namespace: visit.namespace, name }, visit.signal);
  const kind = catalogKindOf(record);
  if (!record || !kind) throw notFromCatalog(name);
  return kind === 'carvel' ? directPackageUpgrade(visit, record) : directReleaseUpgrade(visit, record);
}

export async function readContext(visit: Visit, subject: Subject): Promise<DeployContext> {
  const { client, namespace, signal } = visit;
  const toMakeAccount = [builtin.serviceAccount, builtin.role, builtin.roleBinding].flatMap((type) =>
    rightsTo(['create'], type, namespace),
  );
  const [installer, accounts, lacking] = await Promise.all([
    openInstaller(visit, subject),
    client.list(builtin.serviceAccount, { namespace, metadataOnly: true, signal }).catch(unlessForbidden),
    rightsLacking(client, toMakeAccount, signal),
  ]);
  return {
    package: installer.package,
    versions: installer.versions,
    installed: installer.installed,
    direct: installer.direct,
    serviceAccounts: accounts?.map(({ metadata }) => metadata.name),
    mayMakeAccount: lacking.length === 0,
    mayDoWithoutAccount: subject.kind === 'carvel' && (await lackingToKeepRecords(visit)).length === 0,
  };
}

export async function readForm(visit: Visit, subject: Subject, constraint: string): Promise<VersionForm> {
  const { version, model, unreadable } = await (await openInstaller(visit, subject)).resolve(constraint);
  const bare = { version, fields: [], defaults: {}, defaultsText: '', schemaless: true };
  if (!model) return { ...bare, unreadable };
  try {
    return { version, ...(await onValues('form', { model }, visit)) };
  } catch (error) {
    return { ...bare, unreadable: expected(error) };
  }
}

export async function checkForm(
  visit: Visit,
  subject: Subject,
  { constraint, values }: { constraint: string; values: string },
): Promise<ValuesProblem[]> {
  const { model, unreadable } = await (await openInstaller(visit, subject)).resolve(constraint);
  const known = model ?? (unreadable && { kind: 'helm' as const });
  return known ? onValues('problems', { model: known, text: values }, visit) : [];
}
