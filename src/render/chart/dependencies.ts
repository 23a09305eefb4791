// What `helm dependency build` does, without writing to the chart's folder.

import { createHash } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import {
  asText,
  decodeText,
  errorAbout,
  isUnder,
  mapConcurrently,
  objectsAt,
  StrakeError,
  uniqueBy,
} from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import {
  type ChartRepository,
  type ChartSource,
  fetchChartArchive,
  type SourceContext,
  selectChartVersion,
  showUrl,
} from '../../sources/index.ts';
import { type Chart, chartNameIn, maxArchiveDepth, maxChartBytes, pathOf, readChartFiles } from './chart.ts';

export interface RepositoryAccess {
  /** The URL that `@NAME` or `alias:NAME` stands for. */
  urlOfAlias?(name: string): string | undefined;
  /** The login for a repository, and the context that can read it. */
  accessTo?(url: string): { repository: ChartRepository; sources: SourceContext } | undefined;
}

export interface DependencyContext extends RepositoryAccess {
  sources: SourceContext;
  /** A `file://` dependency must lie under this folder. Without it, none is allowed. */
  root?: string;
}

interface Dependency {
  name: string;
  /** A range, or with `isLocked` the exact version. */
  version: string;
  repository: string;
  isLocked?: boolean;
}

type Files = Map<string, Uint8Array>;

/** What all the dependencies of one chart may still take. */
interface Allowance {
  charts: number;
  bytes: number;
}

const descriptionFile = /^(?:(?:Chart|requirements)\.(?:yaml|lock)|charts\/[^/]+\/Chart\.yaml)$/;
const maxDependencies = 200;
const fetchesAtOnce = 4;

/** The chart itself if it holds all its dependencies, else a copy in the cache that does. */
export async function withDependencies(chart: Chart, context: DependencyContext): Promise<Chart> {
  const files = await filesWithDependencies(await pathOf(chart), context);
  if (!files) return chart;
  const hash = createHash('sha256');
  for (const [name, bytes] of files) hash.update(`${name}\0${bytes.length}\0`).update(bytes);
  const hex = hash.digest('hex');
  const { folder } = await context.sources.cache.tree(`chart-${hex}`, 'the chart', context.sources, async (into) => {
    for (const [name, bytes] of files) {
      await mkdir(dirname(join(into, name)), { recursive: true });
      await writeFile(join(into, name), bytes);
    }
    return { bytes: sizeOf(files), warnings: [] };
  });
  return { path: folder, digest: `sha256:${hex}` };
}

/** A chart's archive, or a folder that adds the dependencies which the archive lacks. Its login goes to its own server alone. */
export async function fetchChartWithDependencies(source: ChartSource, sources: SourceContext) {
  const { file, resolved } = await fetchChartArchive(source, sources);
  const own = source.from === 'repository' ? source.repository : source.from === 'url' ? source : undefined;
  const accessTo = (url: string) =>
    own && isSameServer(own.url, url)
      ? { repository: { url, secretName: own.secretName, skipTlsVerify: own.skipTlsVerify }, sources }
      : undefined;
  const { path } = await withDependencies({ path: file, digest: resolved.digest }, { sources, accessTo });
  return { file: path, resolved };
}

export function isSameServer(one: string, other: string): boolean {
  const serverOf = (url: string) => (URL.canParse(url) ? `${new URL(url).protocol}//${new URL(url).host}` : url);
  return serverOf(one) === serverOf(other);
}

/** All the files of a chart and of the dependencies that it lacks. Undefined if it lacks none. */
export function filesWithDependencies(path: string, context: DependencyContext): Promise<Files | undefined> {
  return complete(path, context, { charts: maxDependencies, bytes: maxChartBytes }, 0);
}

async function complete(
  path: string,
  context: DependencyContext,
  allowance: Allowance,
  depth: number,
): Promise<Files | undefined> {
  const { signal } = context.sources;
  const missing = missingDependencies(await readChartFiles({ path }, descriptionFile, signal), path, context);
  if (missing.length === 0) return undefined;
  allowance.charts -= missing.length;
  if (allowance.charts < 0 || depth >= maxArchiveDepth) {
    const waysOn = ['check that no two charts depend on each other'];
    throw new StrakeError('the chart has too many dependencies, or they nest too deep', { code: 'limit', waysOn });
  }

  const fetched = await mapConcurrently(missing, fetchesAtOnce, async (dependency) => {
    try {
      const isLocal = dependency.repository.startsWith('file://');
      const place = isLocal ? localFolderOf(dependency, path, context) : await download(dependency, context);
      const completed = isLocal ? await complete(place, context, allowance, depth + 1) : undefined;
      const files = completed ?? (await readChartFiles({ path: place }, /./, signal));
      allowance.bytes -= sizeOf(files);
      if (allowance.bytes < 0) throw new StrakeError('the chart unpacks to more than Helm takes', { code: 'limit' });
      checkIdentity(dependency, files);
      return files;
    } catch (error) {
      throw errorAbout(`the dependency ${dependency.name}`, error);
    }
  });

  const files = await readChartFiles({ path }, /./, signal);
  // The ignored files are gone already. If the list stayed, Helm would apply it to the dependencies' files as well.
  files.delete('.helmignore');
  for (const [index, subchart] of fetched.entries()) {
    for (const [name, bytes] of subchart) files.set(`charts/fetched-${index}/${name}`, bytes);
  }
  return files;
}

/** As for Helm, a chart of the right name in `charts/` will do, whatever its version. */
function missingDependencies(files: Files, path: string, { sources }: DependencyContext): Dependency[] {
  const present = [...files].flatMap(([name, bytes]) => (name.startsWith('charts/') ? chartNameIn(bytes, name) : []));
  const declared = dependenciesIn(files, 'requirements.yaml') ?? dependenciesIn(files, 'Chart.yaml') ?? [];
  const lockFile = files.has('requirements.yaml') ? 'requirements.lock' : 'Chart.lock';
  const locked = dependenciesIn(files, lockFile);

  const missing = declared.flatMap((dependency) => {
    const { name, version, repository } = dependency;
    const held = present.filter((chart) => chart.name === name).map((chart) => chart.version);
    if (held.length === 0) return repository ? [locked ? lockedAs(dependency, locked, lockFile) : dependency] : [];
    if (statSync(path).isDirectory() && repository && !fits(held, version)) {
      const message = `charts/ holds ${name} ${held.join(', ')}, which is used, though the chart asks for ${version}; remove it to have that fetched`;
      sources.onEvent?.({ type: 'warning', message });
    }
    return [];
  });
  // Aliases name one chart several times.
  return uniqueBy(missing, ({ repository, name, version }) => `${repository} ${name} ${version}`);
}

function dependenciesIn(files: Files, file: string): Dependency[] | undefined {
  const bytes = files.get(file);
  const [document] = bytes ? parseYaml(decodeText(bytes, file), file, { scalarsAsText: true }) : [];
  if (document === undefined) return undefined;
  return objectsAt(document, 'dependencies').map(({ name, version, repository }) => ({
    name: asText(name ?? ''),
    version: asText(version ?? ''),
    repository: asText(repository ?? ''),
  }));
}

/** A range that cannot be read is for Helm to judge. */
function fits(versions: readonly string[], range: string): boolean {
  try {
    return !range || selectChartVersion(versions, range) !== undefined;
  } catch {
    return true;
  }
}

function aliasIn(repository: string): string | undefined {
  return /^(?:@|alias:)(.+)$/.exec(repository)?.[1];
}

/** A lock has the URL where the chart has an alias. */
function lockedAs(dependency: Dependency, locked: readonly Dependency[], file: string): Dependency {
  const { name, version, repository } = dependency;
  if (repository.startsWith('file://')) return dependency;
  const isSame = (url: string) => aliasIn(repository) || url.replace(/\/$/, '') === repository.replace(/\/$/, '');
  const entry = locked.find((one) => one.name === name && isSame(one.repository) && fits([one.version], version));
  if (entry) return { ...entry, isLocked: true };
  throw new StrakeError(`the lock has no version of ${name} that fits ${version} in ${showUrl(repository)}`, {
    code: 'invalid',
    at: { file },
    waysOn: ['bring it up to date with helm dependency update'],
  });
}

function localFolderOf({ repository }: Dependency, chart: string, { root }: DependencyContext): string {
  const named = resolve(chart, repository.slice('file://'.length));
  const folder = existsSync(named) ? realpathSync(named) : named;
  if (root === undefined || !statSync(chart).isDirectory() || !isUnder(realpathSync(root), folder)) {
    throw new StrakeError(`${repository} lies outside the fetched files`, {
      code: 'forbidden',
      waysOn: ['fetch the folder that holds both charts, or pack the chart with helm package --dependency-update'],
    });
  }
  if (existsSync(join(folder, 'Chart.yaml'))) return folder;
  throw new StrakeError(`${repository} holds no Chart.yaml`, { code: 'not-found' });
}

async function download(dependency: Dependency, context: DependencyContext): Promise<string> {
  const { name, version, isLocked } = dependency;
  const alias = aliasIn(dependency.repository);
  const url = alias ? context.urlOfAlias?.(alias) : dependency.repository;
  if (!url) {
    const added = context.urlOfAlias ? [`helm repo add ${alias} URL`] : [];
    const waysOn = [...added, "write the repository's URL in Chart.yaml, or commit Chart.lock"];
    throw new StrakeError(`no repository is known as ${alias}`, { code: 'not-found', waysOn });
  }
  const { repository, sources } = context.accessTo?.(url) ?? { repository: { url }, sources: context.sources };
  // A tenant must show each time that it may read the chart, since the cache serves all of them.
  const noteKey = isLocked && !sources.tenantGuard ? ['locked chart', url, name, version] : undefined;
  const noted = noteKey && (await sources.cache.readNote(noteKey));
  const cached = typeof noted === 'string' && (await sources.cache.findBlob(noted));
  if (cached) return cached;
  const source = { kind: 'helmChart', from: 'repository', repository, name, version } as const;
  const { file, resolved } = await fetchChartArchive(source, sources);
  if (noteKey) await sources.cache.writeNote(noteKey, resolved.digest);
  return file;
}

/** Helm would leave out a sub-chart that does not match, or ignore its alias and condition. */
function checkIdentity({ name, version, repository }: Dependency, files: Files): void {
  const found = chartNameIn(files.get('Chart.yaml'), 'Chart.yaml');
  if (found.name === name && fits([found.version], version)) return;
  const message = `${showUrl(repository)} gives ${found.name} ${found.version}, not ${name} ${version}`;
  throw new StrakeError(message, { code: 'invalid' });
}

function sizeOf(files: Files): number {
  return [...files.values()].reduce((sum, { length }) => sum + length, 0);
}
