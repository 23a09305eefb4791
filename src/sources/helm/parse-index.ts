import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { text as readText } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import {
  appendTo,
  asText,
  decodeText,
  isObject,
  objectAt,
  objectsAt,
  parseJson,
  StrakeError,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { fileChunks } from '../chunks.ts';
import { compareVersions, parseLooseVersion, type Version } from '../versions/version.ts';
import { indexBatches } from './index-batches.ts';
import { jsonBatches } from './json-batches.ts';

const promptlyParsedBytes = 2 * 2 ** 20;

const textFields = ['appVersion', 'kubeVersion', 'description', 'icon', 'home', 'created', 'digest'] as const;

/** What is kept of an index's entry. */
export interface ChartVersion extends Partial<Record<(typeof textFields)[number], string>> {
  name: string;
  version: string;
  /** As written: it may be relative to the repository. */
  url: string;
  keywords: readonly string[];
  category?: string;
  deprecated: boolean;
}

export type Charts = ReadonlyMap<string, readonly ChartVersion[]>;

/** Each chart's versions, highest first. The file is parsed in batches, between which other work gets its turn. */
export async function parseIndex(file: string, what: string, signal: AbortSignal): Promise<Charts> {
  const start = await startOf(file);
  const isUtf16 = start.includes('\0');
  try {
    const batchesOf = /^\s*\{/.test(start) ? jsonBatches : indexBatches;
    return await collect(batchesOf(fileChunks(file)), what, signal);
  } catch (error) {
    if (!(error instanceof StrakeError) || error.code !== 'invalid') throw error;
    // An alias may reach across batches, and only the whole file gives an error its true line. That is not worth a stall.
    const isLarge = (await stat(file)).size > promptlyParsedBytes;
    if (error.at && isLarge && !/alias/.test(error.message) && !isUtf16)
      throw new StrakeError(error.message, { code: 'invalid', at: { file: what } });
    return collect([decodeText(await readFile(file), what)], what, signal);
  }
}

const startOf = (file: string) => readText(createReadStream(file, { end: 1023 }));

async function collect(
  documents: AsyncIterable<string> | Iterable<string>,
  what: string,
  signal: AbortSignal,
): Promise<Charts> {
  const found = new Map<string, { chart: ChartVersion; order: Version }[]>();
  const shared = stringPool();
  const breathe = () => setImmediate().then(() => signal.throwIfAborted());
  for await (const text of documents) {
    const document = (/^\s*\{/.test(text) && parseJson(text)) || parseYaml(text, what, { scalarsAsText: true })[0];
    if (!isObject(document) || !('entries' in document || 'apiVersion' in document)) {
      throw new StrakeError(`${what} is not the index of a Helm repository`, {
        code: 'invalid',
        waysOn: ["check the repository's URL"],
      });
    }
    const entries = objectAt(document, 'entries') ?? {};
    for (const name of Object.keys(entries)) {
      for (const entry of objectsAt(entries, name)) {
        const chart = chartVersion(name, entry, shared);
        const order = chart && parseLooseVersion(chart.version);
        if (chart && order) appendTo(found, chart.name, { chart, order });
      }
      await breathe();
    }
  }
  const charts = new Map<string, ChartVersion[]>();
  for (const [name, versions] of found) {
    charts.set(
      name,
      versions.sort((a, b) => compareVersions(b.order, a.order)).map(({ chart }) => chart),
    );
    await breathe();
  }
  return charts;
}

function chartVersion(name: string, entry: unknown, shared: (text: string) => string): ChartVersion | undefined {
  const [version, url] = [stringAt(entry, 'version'), stringAt(entry, 'urls', 0)];
  if (!version || !url) return undefined;
  const category = stringAt(entry, 'annotations', 'category');
  const chart: ChartVersion = {
    name: shared(name),
    version: shared(version),
    url: shared(url),
    keywords: stringsAt(entry, 'keywords').map(shared),
    category: category && shared(category),
    deprecated: asText(valueAt(entry, 'deprecated')) === 'true',
  };
  for (const field of textFields) {
    const text = stringAt(entry, field);
    chart[field] = text && shared(text);
  }
  return chart;
}

/** Versions repeat their texts. Each is kept once, as a copy: a slice would keep its whole batch in memory. */
function stringPool(): (text: string) => string {
  const pool = new Map<string, string>();
  return (text) => {
    const known = pool.get(text);
    if (known !== undefined) return known;
    const copy = Buffer.from(text).toString();
    pool.set(copy, copy);
    return copy;
  };
}
