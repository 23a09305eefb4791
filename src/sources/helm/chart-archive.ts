import { decodeText, StrakeError, stringAt } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { addTarEntry, readTar } from '../archive/tar.ts';
import { type TreeOptions, TreeWriter } from '../archive/tree-writer.ts';
import { tarChunks } from '../archive/unpack.ts';
import type { TreeFacts } from '../cache/cache.ts';
import { readAll } from '../chunks.ts';
import { limits } from '../limits.ts';

export interface ChartIdentity {
  name: string;
  version: string;
  appVersion?: string;
}

/** A chart's archive that the caller has been shown to have access to. */
export interface FoundChart extends ChartIdentity {
  what: string;
  digest: string;
  /** The repository, where the archive itself has not been seen to have this digest yet. */
  vouchedBy?: string;
  file(): Promise<string>;
}

/** A chart is packed inside one folder, which becomes the root. */
function withoutTopFolder(name: string): string {
  return name.replace(/^(\.\/)*[^/]+(\/+|$)/, '');
}

function notAChart(what: string): StrakeError {
  return new StrakeError(`${what} is not a Helm chart: it has no Chart.yaml with a name and a version`, {
    code: 'invalid',
    waysOn: ['make the archive with: helm package'],
  });
}

export async function unpackChart(
  file: string,
  folder: string,
  options: Pick<TreeOptions, 'what' | 'subPath' | 'claimRoom'>,
  signal: AbortSignal,
): Promise<TreeFacts> {
  const { what } = options;
  const tree = new TreeWriter(folder, { ...options, limits: limits.unpackChart });
  let isChart = false;
  await readTar(tarChunks(file, what, tree.limits.bytes), { what, signal }, ({ header, content }) => {
    const name = withoutTopFolder(header.name);
    isChart ||= name === 'Chart.yaml';
    const linkname = header.type === 'link' ? withoutTopFolder(header.linkname) : header.linkname;
    return addTarEntry(tree, { header: { ...header, name, linkname }, content });
  });
  if (!isChart) throw notAChart(what);
  return tree.finish();
}

export async function readChartIdentity(file: string, what: string, signal: AbortSignal): Promise<ChartIdentity> {
  let text = '';
  await readTar(tarChunks(file, what, limits.unpackChart.bytes), { what, signal }, async ({ header, content }) => {
    if (withoutTopFolder(header.name) === 'Chart.yaml') text = decodeText(await readAll(content, what), 'Chart.yaml');
    return text !== '';
  });
  return identityFrom(text && parseYaml(text, `${what}/Chart.yaml`, { scalarsAsText: true })[0], what);
}

/** From the fields of a Chart.yaml. */
export function identityFrom(chart: unknown, what: string): ChartIdentity {
  const [name, version] = [stringAt(chart, 'name'), stringAt(chart, 'version')];
  if (!name || !version) throw notAChart(what);
  return { name, version, appVersion: stringAt(chart, 'appVersion') };
}
