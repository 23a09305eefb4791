import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { objectsAt, readUserFile, StrakeError, statUserFile, stringAt } from '../base/index.ts';
import type { ReleaseSource } from '../helm/index.ts';
import { parseYaml } from '../manifest/index.ts';
import { type Assignment, type Chart, localChart, parsePairs, type ValuesFile } from '../render/index.ts';
import { type ChartSource, fetchChartArchive, type SourceContext, showUrl } from '../sources/index.ts';
import type { ChartFlags } from './chart-flags.ts';
import { usage } from './flags.ts';
import { readInputFile, readValuesInput, refuseEmptyPipe } from './input-files.ts';
import { readPipeBytes } from './read-pipe.ts';

/** What the flags say that a release is made from. */
export async function releaseSourceOf(
  reference: string,
  flags: ChartFlags,
  sources: SourceContext,
): Promise<ReleaseSource> {
  const values = await readFiles(flags.values, sources.signal);
  const patches = await readFiles(flags.patches, sources.signal);
  const set = await assignmentsOf(flags, sources.signal);
  return { values, patches, set, chart: await findChart(reference, flags, sources) };
}

async function readFiles(paths: readonly string[] = [], signal: AbortSignal): Promise<ValuesFile[]> {
  const files: ValuesFile[] = [];
  for (const path of paths.flatMap((given) => (existsSync(given) ? given : given.split(',')))) {
    if (path !== '-' && statUserFile(path).isDirectory()) throw usage(`${path} is a folder`, 'name each file');
    for (const { name, text, secret } of await readValuesInput(path, signal))
      files.push({ name, content: text, secret });
  }
  return files;
}

async function assignmentsOf(flags: ChartFlags, signal: AbortSignal): Promise<Assignment[]> {
  const all = (flag: Exclude<Assignment['flag'], 'set-file'>, texts: readonly string[] = []) =>
    texts.map((text) => ({ flag, text }));
  return [
    ...all('set-json', flags.setJson),
    ...all('set', flags.set),
    ...all('set-string', flags.setString),
    ...(await Promise.all((flags.setFile ?? []).map((text) => readSetFile(text, signal)))).flat(),
    ...all('set-literal', flags.setLiteral),
  ];
}

/** The files go to the chart byte for byte: they may be binary, or begin with a byte order mark. */
function readSetFile(text: string, signal: AbortSignal): Promise<Assignment[]> {
  const pairs = parsePairs(text);
  if (!pairs || pairs.some(({ items }) => items.includes('')))
    throw usage(`--set-file cannot take "${text}"`, 'write it as key=file, or key=file,other=file');
  const read = async (path: string) => {
    const stats = path === '-' ? undefined : statUserFile(path);
    if (stats?.isFile() || stats?.isDirectory()) return readUserFile(path);
    const { bytes } = await readPipeBytes(path, signal);
    refuseEmptyPipe(path, bytes.toString());
    return bytes;
  };
  return Promise.all(
    pairs.map(async ({ key, items, isList }) => ({
      flag: 'set-file' as const,
      key,
      isList,
      files: await Promise.all(items.map(read)),
    })),
  );
}

async function findChart(reference: string, given: ChartFlags, sources: SourceContext): Promise<Chart> {
  const isAddress = /^[a-z][a-z\d]*:\/\//.test(reference);
  if (isAddress && given.repo) throw usage('--repo has no use beside a whole address', 'give --chart only the name');
  if (!isAddress && !given.repo && (existsSync(reference) || /^[./]|\.(?:tgz|tar\.gz)$/.test(reference))) {
    refuseVersion(reference, given);
    return localChart(reference);
  }
  const flags = isAddress || given.repo ? given : { ...helmRepositoryOf(reference), ...given };
  const name = given.repo ? reference : reference.slice(reference.lastIndexOf('/') + 1);
  const { username, password = process.env.STRAKE_REPO_PASSWORD, caFile, version } = flags;
  const access = { secretName: username && '--username', skipTlsVerify: flags.insecureSkipTlsVerify };
  const isUntagged = reference.startsWith('oci://') && !/[:@]/.test(name);
  const url = isUntagged ? reference.slice(0, -name.length) : flags.repo;
  if (!url) refuseVersion(reference, flags);
  const source: ChartSource = url
    ? { kind: 'helmChart', from: 'repository', repository: { url, ...access }, name, version }
    : { kind: 'helmChart', from: 'url', url: reference, ...access };

  const { file, resolved } = await fetchChartArchive(source, {
    ...sources,
    readSecret: async () => ({
      data: { username: Buffer.from(username ?? ''), password: Buffer.from(password ?? '') },
    }),
    network: {
      ...sources.network,
      plainHttpRegistries: flags.plainHttp,
      caCerts: caFile && readInputFile(caFile).text,
    },
  }).catch(inTermsOfFlags);
  return { path: file, digest: resolved.digest };
}

function inTermsOfFlags(cause: unknown): never {
  if (!(cause instanceof StrakeError) || cause.code !== 'unauthorized') throw cause;
  const waysOn = ['give a valid --username and --password; for a registry, docker login will do'];
  throw new StrakeError(cause.message, { code: cause.code, details: cause.details, waysOn, cause });
}

function refuseVersion(reference: string, { version }: ChartFlags): void {
  if (version)
    throw usage(
      '--version chooses among the versions in a repository',
      `leave it out: ${showUrl(reference)} is one chart`,
    );
}

/** `REPO/NAME` stands for a repository that `helm repo add` has noted. */
function helmRepositoryOf(reference: string): ChartFlags {
  const { HELM_REPOSITORY_CONFIG, HELM_CONFIG_HOME, XDG_CONFIG_HOME } = process.env;
  const configs = XDG_CONFIG_HOME || join(homedir(), process.platform === 'darwin' ? 'Library/Preferences' : '.config');
  const file = HELM_REPOSITORY_CONFIG || join(HELM_CONFIG_HOME || join(configs, 'helm'), 'repositories.yaml');
  const [config] = existsSync(file) ? parseYaml(readInputFile(file).text, file) : [];
  const [, alias] = /^([^/]+)\/[^/]+$/.exec(reference) ?? [];
  const entry = objectsAt(config, 'repositories').find(({ name }) => name === alias);
  if (!entry) {
    throw new StrakeError(`the chart ${reference} is no file or folder, and in no repository that Helm knows`, {
      code: 'not-found',
      waysOn: ['name its repository with --repo URL', 'give its whole address, such as oci://HOST/PATH/NAME'],
    });
  }
  const field = (name: string) => stringAt(entry, name) || undefined;
  return {
    repo: field('url'),
    username: field('username'),
    password: field('password'),
    caFile: field('caFile'),
    insecureSkipTlsVerify: entry.insecure_skip_tls_verify === true,
  };
}
