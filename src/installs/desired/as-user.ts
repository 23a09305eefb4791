// Desired states for whoever is not the controller: the same functions, given what a user's own rights can read.

import { resolve } from 'node:path';
import {
  type App,
  type AppLike,
  carvel,
  type InstallDraft,
  type Package,
  type PackageInstall,
  type Release,
  releaseAllows,
} from '../../api/index.ts';
import { type JsonObject, objectAt, omit, StrakeError, stringAt } from '../../base/index.ts';
import {
  checkValues,
  choosePackage,
  globalNamespaceOf,
  helmRepositoriesIn,
  mergeCatalog,
  readCatalog,
  readPackages,
  requireRef,
} from '../../catalog/index.ts';
import { builtin, type KubeClient, type ResourceType, unlessForbidden, unlessOutOfReach } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { loadChart } from '../inputs/chart.ts';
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
  /** Secrets, ConfigMaps and Packages that stand in for the cluster's of the same names. */
  unwritten?: readonly Resource[];
  /** A local folder that stands in for what an App fetches, or for a Release's chart. */
  folder?: string;
  /** A git ref that stands in for the one that an App fetches. */
  gitRef?: string;
  /** A version or a range that stands in for that of a PackageInstall or a Release. */
  version?: string;
  /** A placeholder Secret may be made for a moment, to get the registry logins that are exported to the namespace. */
  borrowsLogins?: boolean;
}

export async function desiredStateOfApp(
  client: KubeClient,
  app: AppLike,
  site: Site,
  options: UserOptions,
): Promise<DesiredManifests> {
  if (options.version) throw new StrakeError('an App has no version that could be replaced', { code: 'usage' });
  const spec = { ...app.spec, fetch: atGitRef(app.spec.fetch ?? [], options) };
  return (await resolveApp({ ...app, spec }, await appContext(client, app, site, options))).desiredState();
}

function atGitRef(fetch: JsonObject[], { gitRef }: UserOptions): JsonObject[] {
  if (gitRef === undefined) return fetch;
  const urls = new Set(fetch.flatMap((step) => stringAt(step, 'git', 'url') ?? []));
  if (urls.size !== 1) {
    throw new StrakeError(`it fetches from ${urls.size || 'no'} git repositories, and a ref needs just one`, {
      code: 'usage',
      waysOn: ['change its spec in a file instead'],
    });
  }
  return fetch.map((step) => {
    const git = objectAt(step, 'git');
    return git ? { ...step, git: { ...omit(git, ['refSelection']), ref: gitRef } } : step;
  });
}

/** The version that the controller will choose for an install, or offer for approval. */
export async function choosePackageFor(
  client: KubeClient,
  { metadata, spec: { packageRef } }: InstallDraft,
  site: Site,
  { version, unwritten, sources: { signal } }: UserOptions,
): Promise<Package> {
  const { refName } = requireRef(packageRef);
  const [entry] = await readCatalog(client, metadata.namespace ?? '', { refName, signal });
  const shelves = [packagesAmong(unwritten, [refName]), entry?.versions ?? []];
  const versionSelection = { ...packageRef?.versionSelection, ...(version && { constraints: version }) };
  return choosePackage(mergeCatalog(shelves.map((packages) => ({ packages, metadata: [] })))[0]?.versions ?? [], {
    packageRef: version ? { refName, versionSelection } : packageRef,
    annotations: metadata.annotations,
    kubernetesVersion: clusterFacts(async () => site.client, signal).version,
  });
}

function packagesAmong(resources: readonly Resource[] = [], refNames: readonly string[]): Package[] {
  const packages = resources.filter(({ kind }) => kind === carvel.package.kind) as Package[];
  return packages.filter(({ spec }) => refNames.includes(spec.refName));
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
  // A direct install has no App, whatever else has its name.
  const app = site.app.kind === 'app' ? await find<App>(client, carvel.app, subject.install, signal) : undefined;
  const resolveWith = async (given: UserOptions, withLogins = (fetch: JsonObject[]) => fetch) => {
    const editFetch = (fetch: JsonObject[]) => withLogins(atGitRef(fetch, options));
    const context = await appContext(client, subject.install, site, given);
    return (await resolvePackageInstall({ ...subject, app, editFetch }, context)).desiredState();
  };
  try {
    return await resolveWith(options);
  } catch (error) {
    const { names } = withPlaceholders(name, subject.package.spec.template?.spec.fetch ?? []);
    const isRefusal = error instanceof StrakeError && (error.code === 'unauthorized' || error.code === 'forbidden');
    if (!isRefusal || !names[0]) throw error;
    const present = await client.get(builtin.secret, { namespace, name: names[0] }, { signal }).catch(unlessForbidden);
    const logins = present ?? (options.borrowsLogins ? await borrowLogins(client, namespace, signal) : undefined);
    if (!holdsLogins(logins)) {
      const wayOn = `or have its repository's login shared with ${namespace}, or a pull Secret exported there`;
      throw new StrakeError(error.message, { ...error, waysOn: [...error.waysOn, wayOn], cause: error });
    }
    const unwritten = [...(options.unwritten ?? []), ...names.map((name) => ({ ...logins, metadata: { name } }))];
    return resolveWith({ ...options, unwritten }, (fetch) => withPlaceholders(name, fetch).steps);
  }
}

export async function desiredStateOfRelease(
  client: KubeClient,
  given: Release,
  site: Site,
  options: UserOptions,
): Promise<DesiredChart> {
  const { folder, gitRef, version, sources } = options;
  if (gitRef !== undefined) {
    const waysOn = ['check that ref out, and name the folder of its chart'];
    throw new StrakeError("a Release's chart does not come from git", { code: 'usage', waysOn });
  }
  if (!releaseAllows(given, 'Update')) {
    const message = 'spec.managementPolicies lacks Update, so the controller changes no release that is installed';
    sources.onEvent?.({ type: 'warning', message });
  }
  const { forProvider } = given.spec;
  const pinned = { ...forProvider, chart: { ...forProvider.chart, version } };
  const release = version ? { ...given, spec: { ...given.spec, forProvider: pinned } } : given;
  const chart = folder
    ? async () => ({
        files: (await loadChart({ reference: resolve(folder) }, { mask: sources.mask, signal: sources.signal })).chart,
      })
    : undefined;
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
    helmRepositoriesIn: (namespace) => helmRepositoriesIn(client, namespace, signal),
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
    originOf: (app) => readOrigin(client, app, options),
    checkValues: options.checkValues ?? checkValues,
    folder: options.folder,
  };
}

async function readOrigin(client: KubeClient, app: AppLike, options: UserOptions): Promise<PackageOrigin> {
  const { signal } = options.sources;
  const install = await find<PackageInstall>(client, carvel.packageInstall, app, signal);
  const refNames = packageNamesOf(app, install);
  if (refNames.length === 0) return { install, packages: [] };
  const namespaces = [app.metadata.namespace, await globalNamespaceOf(client, signal)];
  const reads = namespaces.flatMap((namespace) =>
    refNames.map((refName) => readPackages(client, namespace, { refName, signal }).catch(unlessOutOfReach)),
  );
  const stored = (await Promise.all(reads)).flatMap((packages) => packages ?? []);
  return { install, packages: [...packagesAmong(options.unwritten, refNames), ...stored] };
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
