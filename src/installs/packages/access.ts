import { typeMetaOf } from '../../api/index.ts';
import { errorAbout, StrakeError } from '../../base/index.ts';
import {
  type AppRecord,
  type AppRef,
  type DeployOptions,
  deployApp,
  diffApp,
  findRecord,
  liveObjectsOf,
  loadRevision,
  observeApp,
  type RunOptions,
  readApp,
} from '../../deploy/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf, originNamed, type Resource } from '../../manifest/index.ts';
import type { SiteOwner } from '../objects/site.ts';
import type { InstallObjects } from '../plan/review.ts';
import { isRole } from '../rights/granted.ts';
import { rightsNeeded } from '../rights/needed.ts';
import {
  describeRights,
  type Right,
  rightsBeyond,
  rightsLacking,
  rightsOfRole,
  rightsTo,
  rulesByNamespace,
} from '../rights/right.ts';
import { generatedMetadata, generatedName, type InstallName } from './generated.ts';

/** Deleting a Namespace is a wait, which `onEvent` hears of. */
export type Observed = Pick<RunOptions, 'onEvent'> & { signal: AbortSignal };

/** The service account that Strake keeps for an install. */
export interface AccessPlan {
  install: InstallName;
  needed: Right[];
  held: Right[];
  /** Those of the package's Namespaces that must exist first, since a Role goes into them. */
  namespaces: Resource[];
}

/** The account, roles and bindings are an app of their own, so they are owned, pruned and deleted by the engine's rules. */
export function accessApp({ namespace, name }: InstallName): AppRef {
  return { kind: 'cli', namespace, name: `${name}.access` };
}

const describeAccess = (install: string) => `rights of the PackageInstall ${install}`;

/** The name of the install whose account this app is, if it is one. */
export function installServedBy({ app, revisions }: AppRecord['head']): string | undefined {
  const name = app.name.replace(/\.access$/, '');
  return app.kind === 'cli' && revisions.at(-1)?.description === describeAccess(name) ? name : undefined;
}

/** Undefined where there is nothing to grant. If Strake did not make the install's identity, the package is not rendered. */
export async function planAccess(
  client: KubeClient,
  install: SiteOwner & { isNew: boolean },
  objects: () => Promise<InstallObjects>,
  signal: AbortSignal,
): Promise<AccessPlan | undefined> {
  if (install.spec.serviceAccountName !== generatedName(install, 'sa')) return undefined;
  const record = await findRecord(client, accessApp(install), signal);
  if (!record && !install.isNew) return undefined;

  const { manifests, placement, permanent, sharingApp } = await objects();
  const resources = manifests.map(({ resource }) => resource);
  const discovery = await client.discover({ fresh: true, signal });
  const context = { discovery, recordNamespace: install.namespace, placement, permanent };
  const namespaces = await namespacesToMake(client, resources, rightsNeeded(resources, context), record, signal);
  // An install that adopts must still leave alone those that are made for its account.
  const existing = sharingApp ? await othersNamespaces(client, resources, sharingApp, signal) : [];
  const sharedNamespaces = [...existing, ...namespaces.map(({ metadata }) => metadata.name ?? '')];
  const needed = await withinReach(client, rightsNeeded(resources, { ...context, sharedNamespaces }), signal);
  const members = record ? (await observeApp(client, record, { signal })).members : [];
  const isHidden = members.some(({ state }) => state === 'unknown');
  const present = isHidden ? await lastDeployed(client, install, signal) : liveObjectsOf(members);
  const held = present.filter(isRole).flatMap((role) => rightsOfRole(role));
  const plan = { install: { namespace: install.namespace, name: install.name }, needed, held, namespaces };
  // Someone who may not read roles, as with `edit`, can still make a change that needs no further right.
  return isHidden && newRightsOf(plan).length === 0 ? undefined : plan;
}

async function lastDeployed(client: KubeClient, install: InstallName, signal: AbortSignal): Promise<Resource[]> {
  const { head } = await readApp(client, accessApp(install), signal);
  const last = head.revisions.findLast(({ status }) => status === 'succeeded');
  return (last && (await loadRevision(client, head, last, signal)))?.resources ?? [];
}

/** Storage classes only sharpen a diagnosis, which is no reason to turn away someone who manages one namespace. */
async function withinReach(client: KubeClient, rights: Right[], signal: AbortSignal): Promise<Right[]> {
  const essential = rights.filter(({ verb, resource }) => verb !== 'list' || resource !== builtin.storageClass.plural);
  if (essential.length === rights.length || essential.some(({ namespace }) => !namespace)) return rights;
  const lacking = await rightsLacking(client, rightsTo(['create'], builtin.clusterRole, ''), signal);
  return lacking.length > 0 ? essential : rights;
}

/** The Namespaces among the resources that exist and are not the app's own. It never changes or deletes those. */
async function othersNamespaces(
  client: KubeClient,
  resources: readonly Resource[],
  app: AppRef,
  signal: AbortSignal,
): Promise<string[]> {
  const namespaces = resources.filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Namespace');
  const record = namespaces.length > 0 ? await findRecord(client, app, signal) : undefined;
  const names: string[] = [];
  for (const resource of namespaces) {
    const { name = '' } = resource.metadata;
    const { tenure = 'shared' } = record?.entries.get(keyOf(identityOf(resource))) ?? {};
    if (tenure === 'shared' && (await client.get(builtin.namespace, { name }, { signal }).catch(unlessForbidden)))
      names.push(name);
  }
  return names;
}

async function namespacesToMake(
  client: KubeClient,
  resources: readonly Resource[],
  needed: readonly Right[],
  record: AppRecord | undefined,
  signal: AbortSignal,
): Promise<Resource[]> {
  const used = new Set(needed.map(({ namespace }) => namespace));
  const toMake: Resource[] = [];
  for (const resource of resources) {
    const { name = '', annotations } = resource.metadata;
    if (resource.apiVersion !== 'v1' || resource.kind !== 'Namespace') continue;
    const isOthers = ['exists', 'noop'].some((mark) => annotations?.[`kapp.k14s.io/${mark}`] !== undefined);
    // One that was made here stays for as long as the package names it, even with no Role in it any more.
    const isOurs = record?.entries.has(keyOf(identityOf(resource)));
    const isLacking = async () => !(await client.get(builtin.namespace, { name }, { signal }));
    if (isOurs || (used.has(name) && !isOthers && (await isLacking()))) toMake.push(resource);
  }
  return toMake;
}

export function newRightsOf({ needed, held }: AccessPlan): Right[] {
  return rightsBeyond(needed, held);
}

export function accessResources({ install, namespaces }: AccessPlan, rights: readonly Right[]): Resource[] {
  const subjects = [{ kind: 'ServiceAccount', name: generatedName(install, 'sa'), namespace: install.namespace }];
  const grants = [...rulesByNamespace(rights)].flatMap(([namespace, rules]) => {
    const role = namespace
      ? { ...typeMetaOf(builtin.role), metadata: generatedMetadata(install, 'role', namespace), rules }
      : { ...typeMetaOf(builtin.clusterRole), metadata: generatedMetadata(install, 'cluster-role', ''), rules };
    const binding = namespace
      ? { ...typeMetaOf(builtin.roleBinding), metadata: generatedMetadata(install, 'rolebinding', namespace) }
      : { ...typeMetaOf(builtin.clusterRoleBinding), metadata: generatedMetadata(install, 'cluster-rolebinding', '') };
    const roleRef = { apiGroup: builtin.role.group, kind: role.kind, name: role.metadata.name };
    return [role, { ...binding, roleRef, subjects }];
  });
  return [
    ...namespaces,
    { ...typeMetaOf(builtin.serviceAccount), metadata: generatedMetadata(install, 'sa') },
    ...grants,
  ];
}

type Phase = 'widen' | 'narrow';

/** `widen` keeps what is held, since the next deploy must prune the last; `narrow`, after that deploy, takes it away. */
export async function deployAccess(client: KubeClient, plan: AccessPlan, phase: Phase, run: Observed): Promise<void> {
  await deployApp(client, { ...optionsOf(plan, phase), ...run }).catch(aboutAccount);
}

/** Throws where the user cannot give the account the rights that it needs. It writes nothing. */
export async function checkGrantable(client: KubeClient, plan: AccessPlan, signal: AbortSignal): Promise<void> {
  const lacking = await rightsLacking(client, newRightsOf(plan), signal);
  // Kubernetes lets nobody grant what they do not hold, unless they may escalate.
  const escalation = lacking.flatMap(({ namespace }) =>
    rightsTo(['escalate'], namespace ? builtin.role : builtin.clusterRole, namespace),
  );
  if (lacking.length > 0 && (await rightsLacking(client, escalation, signal)).length > 0) {
    throw new StrakeError('the package needs rights that you do not have, and so cannot give to a service account', {
      code: 'forbidden',
      details: describeRights(lacking),
      waysOn: ['choose a service account that has them', 'switch off, in the values, the parts that need them'],
    });
  }
  await diffApp(client, { ...optionsOf(plan, 'widen'), signal })
    .then(async ({ checkRights, diff }) => {
      await checkRights();
      // Its dry runs bring the word of admission control.
      await diff();
    })
    .catch(aboutAccount);
}

function optionsOf(plan: AccessPlan, phase: Phase): DeployOptions {
  const rights = phase === 'widen' ? [...plan.needed, ...plan.held] : plan.needed;
  const origin = originNamed(`the rights of ${plan.install.name}`);
  return {
    app: accessApp(plan.install),
    input: {
      manifests: accessResources(plan, rights).map((resource) => ({ resource, origin })),
      description: describeAccess(plan.install.name),
    },
    policy: { prune: phase === 'narrow', revisionsToKeep: 2 },
  };
}

function aboutAccount(error: unknown): never {
  throw errorAbout("cannot set up the install's service account", error);
}
