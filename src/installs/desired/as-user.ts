// Desired states for whoever is not the controller: the same functions, given what a user's own rights can read.

import { type App, type AppLike, carvel, type PackageInstall, type Release } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { checkValues, globalNamespaceOf, readPackages } from '../../catalog/index.ts';
import { builtin, type KubeClient, type ResourceType, unlessForbidden, unlessOutOfReach } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { localChart } from '../../render/index.ts';
import type { Site } from '../objects/site.ts';
import type { DesiredChart, DesiredManifests } from '../plan/desired-state.ts';
import { resolveApp } from './app.ts';
import { clusterFacts } from './cluster-facts.ts';
import type { AppContext, PackageOrigin, SpecContext } from './context.ts';
import { previewReader } from './lookups.ts';
import { readManagerSettings } from './manager-settings.ts';
import { type PackageInstallSubject, resolvePackageInstall } from './package-install.ts';
import { packageNamesOf } from './package-rules.ts';
import { borrowLogins, holdsLogins, withPlaceholders } from './pull-secrets.ts';
import { resolveRelease } from './release.ts';

/** How a user's program fetches and renders. */
export interface UserOptions extends Pick<SpecContext, 'sources' | 'jobs' | 'limits'> {
  /** By default, values are checked on the calling thread. */
  checkValues?: AppContext['checkValues'];
  /** Where the controller's configuration is, unless that is `strake-system`. */
  systemNamespace?: string;
  /** Secrets and ConfigMaps that stand in for the cluster's of the same names. */
  unwritten?: readonly Resource[];
  /** A local folder that stands in for what an App fetches, or for a Release's chart. */
  folder?: string;
  /** A placeholder Secret may be made for a moment, to get the registry logins that are exported to the namespace. */
  borrowsLogins?: boolean;
}

export async function desiredStateOfApp(
  client: KubeClient,
  app: AppLike,
  site: Site,
  options: UserOptions,
): Promise<DesiredManifests> {
  return (await resolveApp(app, await appContext(client, app, site, options))).desiredState();
}

/** A registry that refuses the user is tried again with the logins that the controller has for the install. */
export async function desiredStateOfPackageInstall(
  client: KubeClient,
  subject: Pick<PackageInstallSubject, 'install' | 'package'>,
  site: Site,
  options: UserOptions,
): Promise<DesiredManifests> {
  const { name = '', namespace = '' } = subject.install.metadata;
  const { signal } = options.sources;
  const app = await find<App>(client, carvel.app, subject.install, signal);
  const resolve = async (given: UserOptions, withLogins?: PackageInstallSubject['withLogins']) => {
    const context = await appContext(client, subject.install, site, given);
    return (await resolvePackageInstall({ ...subject, app, withLogins }, context)).desiredState();
  };
  try {
    return await resolve(options);
  } catch (error) {
    const { names } = withPlaceholders(name, subject.package.spec.template?.spec.fetch ?? []);
    const isRefusal = error instanceof StrakeError && (error.code === 'unauthorized' || error.code === 'forbidden');
    if (!isRefusal || !names[0]) throw error;
    const present = await client.get(builtin.secret, { namespace, name: names[0] }, { signal }).catch(unlessForbidden);
    const logins = present ?? (options.borrowsLogins ? await borrowLogins(client, namespace, signal) : undefined);
    if (!holdsLogins(logins)) throw error;
    const unwritten = [...(options.unwritten ?? []), ...names.map((name) => ({ ...logins, metadata: { name } }))];
    return resolve({ ...options, unwritten }, (fetch) => withPlaceholders(name, fetch).steps);
  }
}

export async function desiredStateOfRelease(
  client: KubeClient,
  release: Release,
  site: Site,
  options: UserOptions,
): Promise<DesiredChart> {
  const { folder } = options;
  const chart = folder ? async () => ({ files: await localChart(folder) }) : undefined;
  return (await resolveRelease(release, await userContext(client, site, options), { chart })).desiredState();
}

async function userContext(client: KubeClient, site: Site, options: UserOptions): Promise<SpecContext> {
  const { sources, jobs, limits, unwritten = [] } = options;
  const { signal, mask } = sources;
  const settings = await readManagerSettings(client, { namespace: options.systemNamespace, signal });
  return {
    ...{ site, jobs, limits },
    // The manager's raw options are for the controller's runs, and a direct install is not one.
    settings: site.app.kind === 'cli' ? { ...settings, deployRawOptions: [] } : settings,
    // Someone else may have written the spec, so it gets a tenant's limits, whoever renders it.
    sources: { ...sources, tenantGuard: true, secretsApart: true },
    async read(type, { namespace, name }) {
      const standsIn = ({ kind, metadata }: Resource) =>
        kind === type.kind && metadata.name === name && (metadata.namespace ?? namespace) === namespace;
      const object = unwritten.findLast(standsIn) ?? (await client.get(type, { namespace, name }, { signal }));
      mask.allowName(name);
      if (object?.kind === builtin.secret.kind) mask.addSecret(object);
      return object;
    },
  };
}

async function appContext(
  client: KubeClient,
  { metadata: { namespace = '' }, spec }: Pick<AppLike, 'metadata'> & { spec: { serviceAccountName?: string } },
  site: Site,
  options: UserOptions,
): Promise<AppContext> {
  const { signal } = options.sources;
  return {
    ...(await userContext(client, site, options)),
    cluster: clusterFacts(async () => site.client, signal),
    lookups: previewReader(site.client, { namespace, name: spec.serviceAccountName }, signal),
    originOf: (app) => readOrigin(client, app, signal),
    checkValues: options.checkValues ?? checkValues,
    folder: options.folder,
  };
}

async function readOrigin(client: KubeClient, app: AppLike, signal: AbortSignal): Promise<PackageOrigin> {
  const install = await find<PackageInstall>(client, carvel.packageInstall, app, signal);
  const refNames = packageNamesOf(app, install);
  if (refNames.length === 0) return { install, packages: [] };
  const namespaces = [app.metadata.namespace, await globalNamespaceOf(client, signal)];
  const reads = namespaces.flatMap((namespace) =>
    refNames.map((refName) => readPackages(client, namespace, { refName, signal }).catch(unlessOutOfReach)),
  );
  return { install, packages: (await Promise.all(reads)).flatMap((packages) => packages ?? []) };
}

/** The object of this type that has another's name. Undefined also where the user may not read it. */
async function find<Kind>(
  client: KubeClient,
  type: ResourceType,
  { metadata: { namespace, name = '' } }: Pick<AppLike, 'metadata'>,
  signal: AbortSignal,
) {
  return (await client.get(type, { namespace, name }, { signal }).catch(unlessOutOfReach)) as Kind | undefined;
}
