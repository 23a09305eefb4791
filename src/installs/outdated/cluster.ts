// Which installs of a cluster have newer versions. All is read and asked with the caller's own rights.
import { type App, annotations, carvel, type PackageInstall, type Release } from '../../api/index.ts';
import { mapConcurrently, StrakeError, stringAt, uniqueBy } from '../../base/index.ts';
import {
  type CatalogChart,
  chartsOf,
  choosePackage,
  helmRepositoriesIn,
  readCatalog,
  readHelmRepositories,
} from '../../catalog/index.ts';
import { headOf } from '../../deploy/index.ts';
import { unlessOutOfReach } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import {
  chartAt,
  parseFetchSteps,
  parseLooseVersion,
  publishedAt,
  type SourceContext,
  showUrl,
} from '../../sources/index.ts';
import { clusterFacts } from '../desired/cluster-facts.ts';
import { type LoginReader, sourcesIn } from '../desired/context.ts';
import { chartSourceOf, releaseSources } from '../desired/release-chart.ts';
import { findInstall, type InstallList, listInstalls } from '../find.ts';
import { isAddress } from '../inputs/files.ts';
import type { InputOptions } from '../inputs/options.ts';
import { parseReference } from '../inputs/references.ts';
import { openAsUser } from '../inputs/repository-logins.ts';
import { sourceContextOf } from '../inputs/source-context.ts';
import type { Caller } from '../install.ts';
import { originLabels } from '../kinds/from-catalog.ts';
import type { InstallKind, InstallRef, InstallSummary, Listing } from '../summary.ts';
import { type Answer, checkVersions, type VersionCheck, type Versioned, versionedAt } from './compare.ts';

type Listed = InstallList['listings'][number];

interface Selection {
  /** All namespaces by default. */
  namespace?: string;
  names?: readonly string[];
  only?(listing: Listing): boolean;
}

/** An install that is made of local or inline files has no entry. */
export async function outdatedInstalls(
  caller: Caller,
  { namespace, names, only = () => true }: Selection,
  options: InputOptions,
  // Someone else may have written the addresses, so they get a tenant's limits.
  sources: SourceContext = { ...sourceContextOf(options), tenantGuard: true },
): Promise<{ checks: (InstallRef & VersionCheck)[]; forbidden: InstallKind[] }> {
  const { listings, forbidden } = await listInstalls(caller, namespace);
  const chosen = listings.filter(({ summary }) => names?.includes(summary.name) ?? true);
  const absent = names?.find((name) => !chosen.some(({ summary }) => summary.name === name));
  if (absent)
    throw new StrakeError(`there is no app ${absent} in ${namespace ?? 'any namespace'}`, { code: 'not-found' });
  const origins = new Origins(caller, options, sources);
  const checks = await mapConcurrently(chosen.filter(only), 8, async (listed) => {
    const { kind, namespace, name, source = '', version } = listed.summary;
    const used = await origins.of(listed).catch((error): Versioned[] => {
      if (!(error instanceof StrakeError) || caller.signal.aborted) throw error;
      return [
        { type: listed.release ? 'chart' : 'package', source, present: version, ask: () => Promise.reject(error) },
      ];
    });
    return Promise.all(
      used.map(async (one) => ({ kind, namespace, name, ...(await checkVersions(one, caller.signal)) })),
    );
  });
  return { checks: checks.flat(), forbidden };
}

/** Finds out what installs are made from, and whom to ask for other versions of that. */
class Origins {
  readonly #caller: Caller;
  readonly #options: InputOptions;
  readonly #sources: SourceContext;
  readonly #reader: LoginReader;
  /** By a chart's address, which many apps may share. */
  readonly #versions = new Map<string, Promise<readonly string[]>>();
  readonly #charts = new Map<string, Promise<CatalogChart[]>>();

  constructor(caller: Caller, options: InputOptions, sources: SourceContext) {
    const { client, signal } = caller;
    this.#caller = caller;
    this.#options = options;
    this.#sources = sources;
    this.#reader = {
      helmRepositoriesIn: (namespace) => helmRepositoriesIn(client, namespace, signal),
      async read(type, name) {
        const secret = await client.get(type, name, { signal });
        options.mask.allowName(name.name);
        options.mask.addSecret(secret);
        return secret;
      },
    };
  }

  async of(listed: Listed): Promise<Versioned[]> {
    const { summary, object, release } = listed;
    switch (summary.kind) {
      case 'packageInstall':
        return [this.#package(summary, object as PackageInstall)];
      case 'app':
        return this.#app(summary, object as App);
      case 'release':
      case 'clusterRelease':
        return [this.#release(summary, object as Release)];
      case 'helm':
        return [await this.#chartByName(summary)];
      case 'record':
        return [];
      case 'cli':
        if (summary.catalogKind !== 'carvel') return release ? [await this.#directChart(listed)] : this.#files(listed);
        return [this.#package((await findInstall(this.#caller, summary))?.summary ?? summary)];
    }
  }

  #package({ namespace, source: refName = '', version }: InstallSummary, install?: PackageInstall): Versioned {
    const { client, signal } = this.#caller;
    const ask = async (): Promise<Answer> => {
      const [{ versions: packages = [] } = {}] = await readCatalog(client, namespace, { refName, signal });
      const [highest] = packages;
      if (!highest) throw new StrakeError(`the catalog has no package ${refName}`, { code: 'not-found' });
      const chosen =
        install &&
        (await choosePackage(packages, {
          packageRef: install.spec.packageRef,
          annotations: install.metadata.annotations,
          kubernetesVersion: clusterFacts(async () => client, signal).version,
        }).catch((error) => {
          if (!(error instanceof StrakeError) || error.code !== 'not-found') throw error;
          return undefined;
        }));
      const versions = packages.map(({ spec }) => spec.version);
      return { versions, allowed: chosen?.spec.version, staleBecause: await this.#repositoryFailure(highest) };
    };
    const constraint = install && (install.spec.packageRef?.versionSelection?.constraints || '*');
    return { type: 'package', source: refName, present: version, constraint, ask };
  }

  /** A repository that is down keeps the packages of its last good sync. */
  async #repositoryFailure({ metadata }: LiveObject): Promise<string | undefined> {
    const { client, signal } = this.#caller;
    const [namespace, name] = metadata.annotations?.[annotations.repositoryRef]?.split('/') ?? [];
    if (!name) return undefined;
    const found = await client.get(carvel.packageRepository, { namespace, name }, { signal }).catch(unlessOutOfReach);
    return syncFailureOf(found);
  }

  #app({ namespace, version }: InstallSummary, { spec }: App): Versioned[] {
    const sources = sourcesIn(namespace, this.#sources, this.#reader);
    const steps = parseFetchSteps(spec.fetch).filter(({ source }) => source.kind !== 'inline');
    return steps.flatMap(({ source }, index) => {
      const published = publishedAt(source);
      // The controller follows a branch by itself.
      if (!published || (published.type === 'git' && published.named && !parseLooseVersion(published.named))) return [];
      // The record has the version of the first source alone.
      return versionedAt(published, index === 0 && published.range ? version : undefined, sources);
    });
  }

  #release({ namespace, source = '', version }: InstallSummary, release: Release): Versioned {
    const { chart, insecureSkipTLSVerify } = release.spec.forProvider;
    const published = publishedAt(chartSourceOf(chart, insecureSkipTLSVerify));
    if (!published)
      return { type: 'chart', source, present: version, ask: 'its chart is one archive, in no repository' };
    // Until it is installed, its summary has the spec's range for a version.
    const present = version === published.range ? undefined : version;
    const sources = releaseSources(release, { ...this.#reader, sources: this.#sources });
    const ask = async (): Promise<Answer> => {
      // The controller may reach a repository, or read a login, that the caller cannot.
      const versions = await published.list(sources).catch(async (error) => {
        const listed = (await this.#catalog(namespace)).find((one) => addressOf(one) === published.address);
        if (!listed || syncFailureOf(listed.repository)) throw error;
        return listed.versions;
      });
      return { versions, allowed: published.select(versions) };
    };
    return { ...versionedAt(published, present, sources), ask };
  }

  async #directChart({ summary, object }: Listed): Promise<Versioned> {
    const address = summary.changedByHelm ? undefined : headOf(object).revisions.at(-1)?.source?.address;
    if (!address) return this.#chartByName(summary, object.metadata.labels?.[originLabels.helm]);
    const cut = address.lastIndexOf('/');
    const url = address.slice(0, cut);
    // The logins of `helm repo add` are those of whoever runs this process.
    const { repository, sources } = this.#sources.ambientCredentials
      ? openAsUser(url, this.#sources, this.#options)
      : { repository: { url }, sources: this.#sources };
    const published = publishedAt({ kind: 'helmChart', from: 'repository', repository, name: address.slice(cut + 1) });
    const ask = async () => {
      const versions = this.#versions.get(address) ?? published?.list(sources);
      if (versions) this.#versions.set(address, versions);
      return { versions: (await versions) ?? [] };
    };
    return { type: 'chart', source: address, present: summary.version, ask };
  }

  /** Helm's records name no repository. The one that has this chart in this very version is taken for it. */
  async #chartByName({ namespace, source = '', version }: InstallSummary, repository?: string): Promise<Versioned> {
    const fits = ({ name, versions, repository: { metadata } }: CatalogChart) =>
      name === source && (repository ? metadata.name === repository : versions.includes(version ?? ''));
    const [chart, other] = uniqueBy((await this.#catalog(namespace)).filter(fits), addressOf);
    const used = { type: 'chart', source, present: version } as const;
    if (!chart || other) {
      const count = chart ? 'several in the catalog have' : 'none in the catalog has';
      return { ...used, ask: `its record names no repository, and ${count} this chart` };
    }
    const ask = async () => ({ versions: chart.versions, staleBecause: syncFailureOf(chart.repository) });
    return { ...used, source: addressOf(chart), ask };
  }

  /** What `-f` was given. With several inputs, the record does not say whose version is which. */
  #files({ summary: { source = '', version } }: Listed): Versioned[] {
    const inputs = source.split(', ');
    return inputs.filter(isAddress).flatMap((address) => {
      const published = publishedAt(parseReference(address).source);
      if (!published) return [];
      const present = inputs.length === 1 ? version : published.named;
      const ask = async () => ({ versions: await published.list(this.#sources) });
      return { type: published.type, source: published.address, present, ask };
    });
  }

  #catalog(namespace: string): Promise<CatalogChart[]> {
    const { client, signal } = this.#caller;
    const charts = this.#charts.get(namespace) ?? readHelmRepositories(client, namespace, signal).then(chartsOf);
    this.#charts.set(namespace, charts);
    return charts;
  }
}

function addressOf({ repository, name }: CatalogChart): string {
  return showUrl(chartAt(repository.spec.url, name));
}

function syncFailureOf(repository: LiveObject | undefined): string | undefined {
  const failure = stringAt(repository, 'status', 'failure', 'message');
  return failure && `the last sync of the repository ${repository?.metadata.name} failed: ${failure}`;
}
