import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readUserText, StrakeError } from '../../base/index.ts';
import { type Chart, localChart, readChartIdentity } from '../../render/index.ts';
import { type ChartSource, fetchChartArchive, fetchSource, type SourceContext, showUrl } from '../../sources/index.ts';
import { isAddress } from './files.ts';
import { helmRepositories, type RepositoryLogin } from './helm-repositories.ts';
import { type InputOptions, type InputSource, localPath } from './options.ts';
import { parseReference, pinned, sourceOf } from './references.ts';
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
    const chart = localChart(place, reference);
    const { version } = await readChartIdentity(chart, options.signal);
    return { chart, source: { name: reference, version, digest: chart.digest } };
  }
  return download(inHelmRepository(wanted), options);
}

async function loadFromGit(wanted: ChartReference, options: InputOptions): Promise<LoadedChart> {
  const { source, subPath, name } = parseReference(wanted.reference);
  refuseVersion({ ...wanted, reference: name }, 'name a branch, tag or commit with ?ref=');
  const secretName = wanted.username && loginSecret;
  const { folder, resolved } = await fetching(options, (sources) =>
    fetchSource(
      pinned(
        source.kind === 'git' ? { ...source, secretName, skipTlsVerify: wanted.skipTlsVerify } : source,
        wanted.pin,
      ),
      withLogin(sources, wanted, options),
    ),
  );
  const found = sourceOf({ source, subPath, name }, resolved);
  const chart = localChart(join(folder, subPath), found.name);
  const { version } = await readChartIdentity(chart, options.signal);
  return { chart, source: { ...found, version, digest: chart.digest } };
}

async function download(wanted: ChartReference, options: InputOptions): Promise<LoadedChart> {
  const { reference, pin } = wanted;
  const name = wanted.repository ? reference : reference.slice(reference.lastIndexOf('/') + 1);
  const access = { secretName: wanted.username && loginSecret, skipTlsVerify: wanted.skipTlsVerify };
  const isUntagged = reference.startsWith('oci://') && !/[:@]/.test(name);
  const url = isUntagged ? reference.slice(0, -name.length) : wanted.repository;
  if (!url) refuseVersion(wanted);
  const version = pin?.version ?? wanted.version;
  const from: ChartSource = url
    ? { kind: 'helmChart', from: 'repository', repository: { url, ...access }, name, version }
    : { kind: 'helmChart', from: 'url', url: reference, ...access };
  const shown = url ? `${showUrl(url).replace(/\/+$/, '')}/${name}` : showUrl(reference);

  return fetching(options, async (sources) => {
    const cached = pin?.digest && (await sources.cache.findBlob(pin.digest));
    if (pin?.digest && cached) return { chart: { path: cached, digest: pin.digest }, source: pin };
    const { file, resolved } = await fetchChartArchive(from, withLogin(sources, wanted, options)).catch(askForLogin);
    const { digest } = resolved;
    if (pin?.digest && pin.digest !== digest) {
      throw new StrakeError(`${shown} ${resolved.version} is not the chart that was locked`, {
        code: 'unverified',
        details: [`locked: ${pin.digest}`, `served: ${digest}`],
        waysOn: ['find out why it was published again, and then update the lock'],
      });
    }
    return { chart: { path: file, digest }, source: { name: shown, version: resolved.version, digest } };
  });
}

/** Sources take a login from a Secret. This one exists only in `withLogin`. */
const loginSecret = 'the given login';

function withLogin(sources: SourceContext, login: RepositoryLogin, options: InputOptions): SourceContext {
  const { username = '', password = '', caFile, plainHttp } = login;
  const caCerts = caFile && readUserText(localPath(caFile, options), caFile);
  return {
    ...sources,
    readSecret: async () => ({ data: { username: Buffer.from(username), password: Buffer.from(password) } }),
    network: { ...sources.network, plainHttpRegistries: plainHttp, caCerts },
  };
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
function inHelmRepository(wanted: ChartReference): ChartReference {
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
