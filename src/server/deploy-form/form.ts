import { StrakeError } from '../../base/index.ts';
import { findRecord } from '../../deploy/index.ts';
import {
  catalogKindOf,
  checkNewName,
  lackingToKeepRecords,
  refuseTakenName,
  rightsLacking,
  rightsTo,
} from '../../installs/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import type { RequestScope } from '../catalog/index.ts';
import { expected } from '../expected.ts';
import { refuseStackApp, refuseStackAppNamed } from '../fleet/stack-apps.ts';
import { nothingStored, onValues, type RevealedValues, type ValuesProblem } from '../values/index.ts';
import { directChartUpgrade, newRelease, releaseUpgrade } from './charts.ts';
import type { Installable } from './installable.ts';
import { directPackageUpgrade, newPackageInstall, packageUpgrade } from './packages.ts';
import type { DeployContext, Subject, VersionForm } from './wire.ts';

export function openInstallable(scope: RequestScope, { kind, name }: Subject): Promise<Installable> {
  if (kind === 'carvel') return newPackageInstall(scope, name);
  if (kind === 'helm') return newRelease(scope, name);
  if (kind === 'cli') return directUpgrade(scope, name);
  return kind === 'packageInstall' ? packageUpgrade(scope, name) : releaseUpgrade(scope, kind, name);
}

async function directUpgrade(scope: RequestScope, name: string): Promise<Installable> {
  const record = await findRecord(scope.client, { kind: 'cli', namespace: scope.namespace, name }, scope.signal);
  refuseStackApp({ name, stack: record?.head.stack });
  const kind = catalogKindOf(record);
  const upgrade = kind === 'carvel' ? directPackageUpgrade : directChartUpgrade;
  const installable = record && kind && (await upgrade(scope, record));
  if (installable) return installable;
  throw new StrakeError(`${name} was not installed from the catalog`, {
    code: 'unsupported',
    waysOn: ['upgrade it with strake deploy'],
  });
}

export async function readContext(scope: RequestScope, subject: Subject): Promise<DeployContext> {
  const { client, namespace, signal } = scope;
  const toMakeAccount = [builtin.serviceAccount, builtin.role, builtin.roleBinding].flatMap((type) =>
    rightsTo(['create'], type, namespace),
  );
  const [installable, accounts, lacking] = await Promise.all([
    openInstallable(scope, subject),
    client.list(builtin.serviceAccount, { namespace, metadataOnly: true, signal }).catch(unlessForbidden),
    rightsLacking(client, toMakeAccount, signal),
  ]);
  return {
    package: installable.package,
    versions: installable.versions,
    installed: await installedOf(scope, installable),
    direct: installable.direct,
    serviceAccounts: accounts?.map(({ metadata }) => metadata.name),
    mayMakeAccount: lacking.length === 0,
    mayDoWithoutAccount: subject.kind === 'carvel' && (await lackingToKeepRecords(scope)).length === 0,
  };
}

async function installedOf(scope: RequestScope, { installed, stored = nothingStored }: Installable) {
  if (!installed) return undefined;
  const values = stored.text && (await onValues('conceal', [stored], scope));
  const hasHiddenValues =
    (stored.secret && values.includes('(hidden-')) || stored.inherited.some((file) => file.secret);
  return { ...installed, values, hasHiddenValues };
}

export async function readForm(scope: RequestScope, subject: Subject, constraint: string): Promise<VersionForm> {
  const { choose, stored } = await openInstallable(scope, subject);
  const { version, model, unreadable } = await choose(constraint);
  const bare = { version, fields: [], defaults: {}, defaultsText: '', schemaless: true };
  if (unreadable) return { ...bare, unreadable };
  try {
    return { version, ...(await onValues('form', [model, stored], scope)) };
  } catch (error) {
    return { ...bare, unreadable: expected(error) };
  }
}

export async function checkForm(
  scope: RequestScope,
  subject: Subject,
  { constraint, values }: { constraint: string; values: string },
): Promise<ValuesProblem[]> {
  const { choose, stored } = await openInstallable(scope, subject);
  return onValues('problems', [(await choose(constraint)).model, values, stored], scope);
}

/** The one answer that holds what an install's Secrets do. */
export async function revealValues(scope: RequestScope, subject: Subject): Promise<RevealedValues> {
  const { stored = nothingStored } = await openInstallable(scope, subject);
  return onValues('reveal', [stored], scope);
}

/** Throws unless a new install may have the name. A takeover is meant for the Helm release that has it. */
export async function checkName(scope: RequestScope, { kind }: Subject, name: string, takeOver = false): Promise<void> {
  await checkNewName(scope, name, kind === 'helm' ? 53 : 63);
  await refuseStackAppNamed(scope, name);
  if (!takeOver) await refuseTakenName(scope, name);
}
