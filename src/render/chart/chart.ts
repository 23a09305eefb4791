import { createHash } from 'node:crypto';
import { createReadStream, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { asText, decodeText, listFiles, readUserFile, StrakeError, statUserFile, valueAt } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { gunzipped, readAll, readTar } from '../../sources/index.ts';
import type { NamedFile } from '../workspace.ts';
import { ignoredIn } from './helmignore.ts';

export interface Chart {
  /**
   * The path of an archive or a folder. A function fetches a chart that is known by its digest, once its files are
   * needed.
   */
  path: string | (() => Promise<string>);
  /** Equal digests mean equal charts. */
  digest: string;
}

export type ChartName = { name: string; version: string };

/** What Helm itself unpacks at most. */
export const maxChartBytes = 100 * 2 ** 20;
export const maxArchiveDepth = 8;

const packedSubchart = /^(?:charts\/[^/]+\/)*charts\/[^/]+\.tgz$/;

export async function pathOf({ path }: Pick<Chart, 'path'>): Promise<string> {
  return typeof path === 'string' ? path : path();
}

/** A chart on this machine. `given` is what messages call it. */
export function localChart(place: string, given = place): Chart {
  const path = resolve(place);
  const isFolder = statUserFile(path, given).isDirectory();
  if (isFolder && !existsSync(join(path, 'Chart.yaml'))) {
    throw new StrakeError(`${given} is not a Helm chart: it holds no Chart.yaml`, {
      code: 'not-found',
      waysOn: ['name the folder that does, or deploy plain manifests with -f'],
    });
  }
  const hash = createHash('sha256');
  if (!isFolder) hash.update(readUserFile(path, given));
  for (const name of isFolder ? chartFilesIn(path) : []) {
    const bytes = readUserFile(join(path, name), join(given, name));
    hash.update(`${name}\0${bytes.length}\0`).update(bytes);
  }
  return { path, digest: `sha256:${hash.digest('hex')}` };
}

/** What a Chart.yaml says. Whether it is complete is for Helm to judge. */
export function chartNameIn(description: Uint8Array | undefined, file: string): ChartName {
  const [metadata] = parseYaml(decodeText(description ?? '', file), file, { roundIntegers: true });
  return { name: asText(valueAt(metadata, 'name') ?? ''), version: asText(valueAt(metadata, 'version') ?? '') };
}

export async function readChartName(chart: Chart, signal: AbortSignal): Promise<string> {
  return (await readChartIdentity(chart, signal)).name;
}

export async function readChartIdentity(chart: Chart, signal: AbortSignal): Promise<ChartName> {
  const files = await readChartFiles(chart, /^Chart\.yaml$/, signal);
  return chartNameIn(files.get('Chart.yaml'), 'Chart.yaml');
}

function chartFilesIn(folder: string): string[] {
  const isIgnored = ignoredIn(folder);
  return [...filesUnder(folder)].filter((name) => !isIgnored(name));
}

/** The files under a folder. Like Helm, it follows links, to folders too. */
export function* filesUnder(root: string): Generator<string> {
  const folders = new Map([[realpathSync(root), '']]);
  for (const [folder, prefix] of folders) {
    for (const entry of listFiles(folder)) {
      const [path, name] = [join(folder, entry.path), posix.join(prefix, entry.path)];
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory() && !folders.has(realpathSync(path))) folders.set(realpathSync(path), name);
      if (stats?.isFile() && !name.startsWith('.git/')) yield name;
    }
  }
}

/** The files that `wanted` picks, by their paths from the chart's root. A packed sub-chart is read as a folder. */
export async function readChartFiles(
  chart: Pick<Chart, 'path'>,
  wanted: RegExp,
  signal: AbortSignal,
): Promise<Map<string, Uint8Array>> {
  const path = await pathOf(chart);
  const files = new Map<string, Uint8Array>();
  let room = maxChartBytes;
  const visit = async (name: string, read: () => Promise<Uint8Array>, depth: number) => {
    const isPacked = packedSubchart.test(name) && depth < maxArchiveDepth;
    if (!isPacked && !wanted.test(name)) return;
    const bytes = await read();
    room -= bytes.length;
    if (room < 0) throw new StrakeError('the chart unpacks to more than Helm takes', { code: 'limit' });
    if (isPacked) await unpack(Readable.from([bytes]), name, `${name.slice(0, -'.tgz'.length)}/`, depth + 1);
    else files.set(name, bytes);
  };
  const unpack = (gzipped: AsyncIterable<Buffer>, what: string, prefix: string, depth: number) =>
    readTar(gunzipped(gzipped, what, maxChartBytes), { what, signal }, async ({ header, content }) => {
      const parts = posix.normalize(header.name.replaceAll('\\', '/')).split('/');
      if (header.type !== 'file' || parts.includes('..')) return;
      await visit(prefix + parts.slice(1).join('/'), () => readAll(content, what, maxChartBytes), depth);
    });

  if (!statSync(path).isDirectory()) await unpack(createReadStream(path), basename(path), '', 0);
  else for (const name of chartFilesIn(path)) await visit(name, async () => readUserFile(join(path, name)), 0);
  return files;
}

/** Whether the word `lookup` stands anywhere in the chart, or in values, which a chart may evaluate with `tpl`. */
export async function mayLookUp(chart: string, values: readonly NamedFile[]): Promise<boolean> {
  const files = await readChartFiles({ path: chart }, /./, new AbortController().signal);
  return [...files.values(), ...values.map(({ bytes }) => bytes)].some((bytes) =>
    Buffer.from(bytes).includes('lookup'),
  );
}
