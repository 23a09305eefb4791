// A kustomization's `helmCharts`. Left to itself, kustomize would download them into the kustomization's folder, and run
// Helm outside a tenant's limits. So each is rendered here, and joins the `resources` of a private copy.
import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import {
  decodeText,
  errorAbout,
  isUnder,
  type JsonObject,
  objectAt,
  omit,
  readUserFile,
  stringAt,
  stringsAt,
} from '../../base/index.ts';
import { parseDocuments, toYaml } from '../../manifest/index.ts';
import { download, Fields, fetchChartArchive } from '../../sources/index.ts';
import { readChartFiles } from '../chart/chart.ts';
import type { RenderRun } from '../run.ts';
import type { NamedFile } from '../workspace.ts';
import { helmTemplate } from './helm.ts';
import { kustomizationNames } from './kustomize-guard.ts';

/** A kustomization that has `helmCharts`. */
interface ChartUser {
  /** From the root of the files. */
  file: string;
  document: JsonObject;
  charts: Fields[];
}

export interface KustomizationTree {
  /** All that kustomize reads for it, from the root of the files. */
  folders: string[];
  chartUsers: ChartUser[];
}

const folderFields = ['resources', 'bases', 'components', 'generators', 'transformers', 'validators'];

const switches = { includeCRDs: '--include-crds', skipHooks: '--no-hooks', skipTests: '--skip-tests' };
const chartFields = [
  ...['name', 'version', 'repo', 'devel', 'releaseName', 'nameTemplate', 'namespace', 'kubeVersion', 'apiVersions'],
  ...['valuesFile', 'additionalValuesFiles', 'valuesInline', 'valuesMerge', 'debug', ...Object.keys(switches)],
];

/** Follows a kustomization to those that it builds on. What cannot be followed is left for kustomize to report. */
export function kustomizationTree(path: string, { files }: RenderRun): KustomizationTree {
  const folders = new Set([path]);
  const chartUsers: ChartUser[] = [];
  for (const folder of folders) {
    const file = kustomizationNames
      .map((name) => posix.join(folder, name))
      .find((name) => files.kindOf(name) === 'file');
    const text = file ? decodeText(files.read(file), file) : '';
    const [parsed] = parseDocuments(text, file ?? '');
    const document = objectAt(parsed?.value);
    if (!file || !parsed || !document) continue;
    const charts = new Fields(document, { path: [], locate: (field) => parsed.origin.at(field) }).children(
      'helmCharts',
      chartFields,
    );
    if (charts.length > 0) chartUsers.push({ file, document, charts });
    for (const entry of folderFields.flatMap((field) => stringsAt(document, field))) {
      const base = folderAt(join(files.root, folder, entry), files.root);
      if (base !== undefined) folders.add(base);
    }
  }
  return { folders: [...folders], chartUsers };
}

function folderAt(path: string, root: string): string | undefined {
  try {
    const real = realpathSync.native(join(path, '/'));
    return isUnder(root, real) ? relative(root, real) : undefined;
  } catch {
    return undefined;
  }
}

/** Rewrites the kustomization under `copy`, so that it names what its charts render to. */
export async function inflateCharts(user: ChartUser, copy: string, run: RenderRun): Promise<void> {
  const { file, document, charts } = user;
  const outputs: Record<string, string> = {};
  for (const [index, chart] of charts.entries()) {
    outputs[`rendered-helm-chart-${index}.yaml`] = await renderEntry(chart, user, run).catch((error) =>
      Promise.reject(errorAbout(`the chart ${chart.text('name') ?? index}`, error)),
    );
  }
  const resources = [...stringsAt(document, 'resources'), ...Object.keys(outputs)];
  outputs[posix.basename(file)] = toYaml({ ...omit(document, ['helmCharts', 'helmGlobals']), resources });
  for (const [name, text] of Object.entries(outputs)) {
    const path = join(copy, posix.dirname(file), name);
    // A link of that name would be written through.
    rmSync(path, { force: true });
    writeFileSync(path, text, { mode: 0o600 });
  }
}

/** The chart and the values of one of a kustomization's `helmCharts`. */
export async function chartInputsOf(entry: Fields, { file, document }: ChartUser, run: RenderRun) {
  const folder = posix.dirname(file);
  const home = posix.join(folder, stringAt(document, 'helmGlobals', 'chartHome') || 'charts');
  const chart = await locateChart(entry, home, run);
  return { chart, values: await valuesOf(entry, chart, folder, run) };
}

async function renderEntry(entry: Fields, user: ChartUser, run: RenderRun): Promise<string> {
  const { document } = user;
  const { chart, values } = await chartInputsOf(entry, user, run);
  const option = (flag: string, value: string | undefined) => (value ? [`${flag}=${value}`] : []);
  const flags = [
    ...option('--namespace', entry.text('namespace') ?? stringAt(document, 'namespace')),
    ...option('--name-template', entry.text('nameTemplate')),
    ...option('--kube-version', entry.text('kubeVersion')),
    ...entry.texts('apiVersions').flatMap((api) => option('--api-versions', api)),
    ...Object.entries(switches).flatMap(([field, flag]) => (entry.flag(field) ? flag : [])),
  ];
  const name = entry.text('releaseName') ?? (entry.text('nameTemplate') ? undefined : 'release-name');
  return helmTemplate({ name, flags, values, ...chart }, run);
}

export type ChartPlace = { path: string; archive?: undefined } | { archive: string; path?: undefined };

/** As for kustomize, a chart that lies in the charts' home is not downloaded. */
async function locateChart(entry: Fields, home: string, run: RenderRun): Promise<ChartPlace> {
  const [name, url, version] = [entry.requiredText('name'), entry.text('repo'), entry.text('version')];
  const path = posix.join(home, url && version ? `${name}-${version}` : '', name);
  if (!url || run.files.kindOf(path)) return { path };
  const range = version ?? (entry.flag('devel') ? '>=0.0.0-0' : undefined);
  const source = { kind: 'helmChart', from: 'repository', repository: { url }, name, version: range } as const;
  return { archive: (await fetchChartArchive(source, run.context.sources)).file };
}

/** In the order in which they apply. `valuesMerge` says whether the inline values or the file's win. */
async function valuesOf(entry: Fields, chart: ChartPlace, folder: string, run: RenderRun): Promise<NamedFile[]> {
  const { sources } = run.context;
  const read = async (name: string): Promise<NamedFile> => ({
    name,
    bytes: /^https?:\/\//.test(name)
      ? readUserFile((await download(name, sources)).file)
      : run.files.read(posix.join(folder, name)),
  });
  const defaults = async (): Promise<NamedFile[]> => {
    if (chart.archive === undefined) {
      const name = posix.join(chart.path, 'values.yaml');
      return run.files.kindOf(name) ? [{ name, bytes: run.files.read(name) }] : [];
    }
    const files = await readChartFiles({ path: chart.archive }, /^values\.yaml$/, sources.signal);
    return Array.from(files, ([name, bytes]) => ({ name, bytes }));
  };
  const [valuesFile, mode = 'override'] = [entry.text('valuesFile'), entry.text('valuesMerge')];
  if (!['override', 'merge', 'replace'].includes(mode))
    throw entry.invalid('must be override, merge or replace', 'valuesMerge');
  const given = objectAt(entry.value('valuesInline'));
  const inline =
    given && Object.keys(given).length > 0 ? [{ name: 'valuesInline', bytes: Buffer.from(toYaml(given)) }] : [];
  const fromFile = valuesFile ? [await read(valuesFile)] : mode === 'merge' ? await defaults() : [];
  const base =
    mode === 'merge'
      ? [...inline, ...fromFile]
      : mode === 'replace' && inline.length > 0
        ? inline
        : [...fromFile, ...inline];
  return [...base, ...(await Promise.all(entry.texts('additionalValuesFiles').map(read)))];
}
