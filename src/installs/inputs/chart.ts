import { existsSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { StrakeError } from '../../base/index.ts';
import type { RevisionSource } from '../../deploy/index.ts';
import { type Chart, localChart, readChartIdentity, withDependencies } from '../../render/index.ts';
import {
  type ChartRepository,
  type ChartSource,
  fetchChartArchive,
  fetchSource,
  showUrl,
} from '../../sources/index.ts';
import { isAddress, isArchiveName } from './files.ts';
import { type InputOptions, type InputSource, localPath } from './options.ts';
import { parseReference, pinned, refuseOtherThanPinned, sourceOf } from './references.ts';
import { helmRepositories, type RepositoryLogin, userRepositories, withLogin } from './repository-logins.ts';
import { fetching } from './source-context.ts';

export interface ChartReference extends RepositoryLogin {
  /** A folder, an archive, a URL, `oci://…`, a path in git, `REPO/NAME`, or a name in `repository`. */
  reference: string;
  /** `http(s)://`, `oci://` or `s3://`. */
  repository?: string;
  /** A version or a range; by default the highest. */
  version?: string;
  /** The `source` of an earlier load. That very chart is loaded, from the cache if it is there. */
  pin?: InputSource;
}

export interface LoadedChart {
  chart: Chart;
  source: InputSource;
}

export async function loadChart(wanted: ChartReference, options: InputOptions): Promise<LoadedChart> {
  const { reference, repository } = wanted;
  const place = localPath(reference, options);
  if (isAddress(reference) && repository) {
    const waysOn = ["give only the chart's name"];
    throw new StrakeError('a repository has no use beside a whole address', { code: 'usage', waysOn });
  }
  if (isAddress(reference) && parseReference(reference).source.kind === 'git') return loadFromGit(wanted, options);
  if (isAddress(reference) || repository) return download(wanted, options);
  if (existsSync(place) || /^[./]|\.(?:tgz|tar\.gz)$/.test(reference)) {
    refuseVersion(wanted);
    const chart = await completed(localChart(place, reference), { root: parse(resolve(place)).root }, wanted, options);
    const { version } = await readChartIdentity(chart, options.signal);
    return { chart, source: { name: reference, version, digest: chart.digest } };
  }
  return download(inHelmRepository(wanted), options);
}

/** With the dependencies that it lacks. `url` is where it came from, and `root` holds those that are folders. */
function completed(
  chart: Chart,
  { url, root }: { url?: string; root?: string },
  login: RepositoryLogin,
  options: InputOptions,
): Promise<Chart> {
  return fetching(options, (sources) =>
    withDependencies(chart, { sources, root, ...userRepositories(sources, options, { ...login, url }) }),
  );
}

async function loadFromGit(wanted: ChartReference, options: InputOptions): Promise<LoadedChart> {
  const reference = parseReference(wanted.reference);
  refuseVersion({ ...wanted, reference: reference.name }, 'name a branch, tag or commit with ?ref=');
  const { folder, resolved } = await fetching(options, (anonymous) => {
    const { access, sources } = withLogin(wanted, anonymous, options);
    return fetchSource(pinned({ ...reference.source, ...access }, wanted.pin), sources);
  });
  const found = sourceOf(reference, resolved);
  const chart = await completed(
    localChart(join(folder, reference.subPath), found.name),
    { root: folder },
    wanted,
    options,
  );
  const { version } = await readChartIdentity(chart, options.signal);
  return { chart, source: { ...found, version, digest: chart.digest } };
}

/** The repository and the name in it. An archive's own address has no repository. */
function placeOf({ reference, repository }: ChartReference): { url?: string; name: string } {
  const name = repository ? reference : reference.slice(reference.lastIndexOf('/') + 1);
  const isUntagged = reference.startsWith('oci://') && !/[:@]/.test(name);
  return { url: isUntagged ? reference.slice(0, -name.length) : repository, name };
}

export function chartSourceFor(wanted: ChartReference, access: Omit<ChartRepository, 'url'>): ChartSource {
  const { url, name } = placeOf(wanted);
  if (!url) return { kind: 'helmChart', from: 'url', url: wanted.reference, ...access };
  return { kind: 'helmChart', from: 'repository', repository: { url, ...access }, name, version: wanted.version };
}

/** What the history keeps of where a chart came from, beside the name, version and digest that the chart itself gives. */
export function recordedOriginOf({ name, commit }: InputSource): Pick<RevisionSource, 'commit' | 'address'> {
  if (commit) return { commit };
  return isAddress(name) && !isArchiveName(name) ? { address: name.replace(/[:@][^/]*$/, '') } : {};
}

async function download(wanted: ChartReference, options: InputOptions): Promise<LoadedChart> {
  const { reference, pin } = wanted;
  const { url, name } = placeOf(wanted);
  if (!url) refuseVersion(wanted);

  const { chart, source } = await fetching(options, async (anonymous): Promise<LoadedChart> => {
    const cached = pin?.digest && (await anonymous.cache.findBlob(pin.digest));
    if (pin?.digest && cached) return { chart: { path: cached, digest: pin.digest }, source: pin };
    const { access, sources } = withLogin(wanted, anonymous, options);
    const from = chartSourceFor({ ...wanted, version: pin?.version ?? wanted.version }, access);
    const { file, resolved } = await fetchChartArchive(from, sources).catch(askForLogin);
    const shown = url ? `${showUrl(url).replace(/\/+$/, '')}/${name}` : showUrl(reference);
    const { version, digest } = resolved;
    return { chart: { path: file, digest }, source: { name: shown, version, digest } };
  });
  refuseOtherThanPinned(source, pin);
  return { chart: await completed(chart, { url: url ?? reference }, wanted, options), source };
}

function askForLogin(cause: unknown): never {
  if (!(cause instanceof StrakeError) || cause.code !== 'unauthorized') throw cause;
  const waysOn = [{ kind: 'chartLogin', goal: 'give a valid login' }] as const;
  throw new StrakeError(cause.message, { code: cause.code, details: cause.details, waysOn, cause });
}

function refuseVersion({ reference, version }: ChartReference, ...otherWays: string[]): void {
  if (!version) return;
  const waysOn = [`leave it out: ${showUrl(reference)} is one chart`, ...otherWays];
  throw new StrakeError('a version chooses among the charts in a repository', { code: 'usage', waysOn });
}

/** `REPO/NAME` stands for a repository that `helm repo add` has noted. A login that is given wins over Helm's. */
export function inHelmRepository(wanted: ChartReference): ChartReference {
  const [, alias, name = ''] = /^([^/]+)\/([^/]+)$/.exec(wanted.reference) ?? [];
  const known = helmRepositories().find((repository) => repository.alias === alias);
  if (!known) {
    throw new StrakeError(`the chart ${wanted.reference} is no file or folder, and in no repository that Helm knows`, {
      code: 'not-found',
      waysOn: ['name its repository with --repo URL', 'give its whole address, such as oci://HOST/PATH/NAME'],
    });
  }
  const { username, password } = wanted.username ? wanted : known;
  return {
    ...wanted,
    reference: name,
    repository: known.url,
    username,
    password: password ?? wanted.password,
    caFile: wanted.caFile ?? known.caFile,
    skipTlsVerify: wanted.skipTlsVerify ?? known.skipTlsVerify,
  };
}
