// An App, and what a PackageInstall shares with the App that it writes.
import {
  type App,
  annotations,
  deleteSettingsOf,
  deploySettingsOf,
  type PackageInstall,
  type RunSettings,
} from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { unlessForbidden } from '../../kube/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { desiredStateOfApp } from '../desired/as-user.ts';
import { recallHeld } from '../desired/hold.ts';
import type { Caller, Install, Kind, Location } from '../install.ts';
import { asked, holdAt, planRollback } from '../objects/controls.ts';
import { deleteObject, releaseRecord } from '../objects/remove.ts';
import { isRemote, openSite, siteIn } from '../objects/site.ts';
import { type Deployable, describeTarget, findTarget, installOf } from '../objects/target.ts';
import { describeSource } from '../repositories/apply.ts';
import { type Listing, lineOf } from '../summary.ts';
import {
  controlledInstall,
  dependenciesOf,
  elsewhere,
  findObject,
  lastRunOf,
  objectsOf,
  outOfReach,
  ownDeletions,
  reportOf,
  summaryOf,
} from './controlled.ts';
import { locate, withRecord } from './records.ts';

export const app: Kind = {
  noun: 'App',
  recordKind: 'app',
  source: objectsOf('app', listingOf),
  async desiredStateOf(caller, object, options) {
    const site = await reachSite(caller, object as App);
    return { client: site.client, desired: await desiredStateOfApp(caller.client, object as App, site, options) };
  },
  async find(caller, { namespace, name }) {
    const target = { kind: 'app', namespace, name } as const;
    const object = await findObject(caller, target);
    if (!object) return undefined;
    const { spec } = object;
    const owner = installOf(object);
    return {
      ...(await appInstall(caller, target, object, listingOf(object))),
      keptBy: owner && { ...owner, title: describeTarget(owner) },
      describe: async () => ({
        ...reportOf(object),
        facts: { Sources: spec.fetch?.map(describeSource).join('\n'), ...runFacts(object) },
      }),
      async values() {
        // A revision keeps what the templates made, and not the templates.
        const isSetAside = isHeld(object) || undefined;
        return spec.template ? [{ name: 'spec.template', secret: false, text: toYaml(spec.template), isSetAside }] : [];
      },
      notes: async () => ({ format: 'text' }),
    };
  },
};

function listingOf(object: App): Listing {
  const { metadata, spec, status } = object;
  const [step] = spec.fetch ?? [];
  const owner = installOf(object);
  const summary = {
    ...summaryOf({ kind: 'app', namespace: metadata.namespace ?? '', name: metadata.name }, object, isHeld(object)),
    source: metadata.annotations?.[annotations.packageRefName] ?? lineOf(step && describeSource(step)),
    version: status?.lastSucceededVersion,
  };
  return { summary, lastRun: lastRunOf(object), partOf: owner && [owner] };
}

export function isHeld({ spec, status }: App | PackageInstall): boolean {
  return spec.rollback !== undefined && spec.rollback.revision === status?.rollback?.revision;
}

export function runFacts(object: App | PackageInstall) {
  const { serviceAccountName, cluster, syncPeriod } = object.spec;
  return {
    'Depends on': dependenciesOf(object),
    'Service account': serviceAccountName,
    'Kubeconfig Secret': serviceAccountName ? undefined : cluster?.kubeconfigSecretRef?.name,
    'Synced every': syncPeriod,
  };
}

export async function appInstall(caller: Caller, target: Deployable, object: App | PackageInstall, listing: Listing) {
  const { client, signal } = caller;
  const { spec } = object;
  const location = await locateApp(caller, target, spec);
  const common = controlledInstall(caller, target, object);
  const findApp = () => findTarget(client, { ...target, kind: 'app' }, signal).catch(unlessForbidden);
  const unreachable =
    location.client === client && isRemote(spec) ? outOfReach(describeTarget(target), location.hidden) : undefined;
  return {
    ...withRecord(listing, location),
    ...common,
    controlled: {
      ...common.controlled,
      keepsResources: spec.noopDelete ? 'spec.noopDelete leaves it standing' : undefined,
      deploysNothing: spec.canceled ? 'spec.canceled is set' : undefined,
      outOfReach: unreachable,
      accessFor: async (revision) => (await planRollback(client, target, revision, signal)).access,
      async foreseeDeletion() {
        // An App's options can leave objects out of its deletion, or take claims along.
        const written = await findApp();
        return { policy: written ? deleteSettingsOf(written).policy : {}, own: ownDeletions(object) };
      },
    },
    async rollbackOptions(to) {
      const { app } = location;
      const [stored, written] = await Promise.all([recallHeld(location.client, app, to, signal), findApp()]);
      const settings = written && deploySettingsOf(written, { namespace: app.namespace, rawOptions: [], ceilings: [] });
      // The stored resources are in their namespaces already.
      const input = { ...settings?.input, ...stored.input, placement: undefined };
      return { app, input, policy: { ...settings?.policy, ...stored.policy } };
    },
    async rollBack({ to, resume }) {
      await holdAt(client, { ...(await planRollback(client, target, to, signal)), resume }, signal);
      return asked;
    },
    async delete(request) {
      const site = async () => {
        if (unreachable) throw unreachable;
        return location;
      };
      const keepResources = request.policy?.orphan;
      const deletion = await deleteObject(client, target, object, { ...request, signal, keepResources, site });
      if (keepResources && !deletion.stuck) await releaseRecord(location, undefined, { ...request, signal });
      return deletion;
    },
  } satisfies Partial<Install>;
}

/** Throws where it deploys to another cluster, and the caller follows no kubeconfig. */
export async function reachSite({ client, signal, followsKubeconfigs }: Caller, object: App | PackageInstall) {
  const { namespace = '', name } = object.metadata;
  if (isRemote(object.spec) && !followsKubeconfigs) throw new StrakeError(elsewhere, { code: 'unsupported' });
  return openSite(client, { namespace, name, spec: object.spec }, signal);
}

async function locateApp(caller: Caller, target: Deployable, spec: RunSettings): Promise<Location> {
  const { client, signal, followsKubeconfigs } = caller;
  const owner = { ...target, spec };
  if (isRemote(spec) && !followsKubeconfigs) return { ...siteIn(client, owner), hidden: elsewhere };
  try {
    const site = await openSite(client, owner, signal);
    return await locate({ ...caller, client: site.client }, site.app);
  } catch (error) {
    if (!isRemote(spec) || !(error instanceof StrakeError) || signal.aborted) throw error;
    return { ...siteIn(client, owner), hidden: `it deploys to another cluster, and ${error.message}` };
  }
}
