// The Secret that Helm keeps for each revision of a release.
import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import { hasFields, isObject, isText, listOf, optional, StrakeError, stringAt, systemCodeOf } from '../base/index.ts';
import type { LiveObject, Resource } from '../manifest/index.ts';
import type { RenderedChart } from '../render/index.ts';
import type { ReleaseName } from './options.ts';

export type HelmStatus =
  | 'deployed'
  | 'superseded'
  | 'failed'
  | `pending-${'install' | 'upgrade' | 'rollback'}`
  | 'uninstalling'
  | 'uninstalled'
  | 'unknown';

export type HelmRecord = RenderedChart &
  ReleaseName & {
    version: number;
    info: { status: HelmStatus; description?: string; first_deployed?: string; last_deployed?: string };
    apply_method?: string;
    /** Strake's own, which Helm passes over: a digest of chart, values and patches. */
    madeFrom?: string;
  };

/** A Secret holds 1 MiB. */
const maxRecordBytes = 2 ** 20;
const maxUnpackedBytes = 256 * 2 ** 20;

export function isReleaseName(name: string): boolean {
  return name.length <= 53 && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/.test(name);
}

export function checkReleaseName(name: string): void {
  if (isReleaseName(name)) return;
  throw new StrakeError(`"${name}" cannot be a Helm release's name`, {
    code: 'invalid',
    waysOn: ['use at most 53 lower-case letters, digits, "-" and ".", with a letter or digit at each end'],
  });
}

export function secretNameOf({ name, namespace }: ReleaseName, version: number): ReleaseName {
  return { namespace, name: `sh.helm.release.v1.${name}.v${version}` };
}

export function decodeRecord(secret: LiveObject): HelmRecord {
  try {
    const bytes = Buffer.from(Buffer.from(stringAt(secret, 'data', 'release') ?? '', 'base64').toString(), 'base64');
    const isPacked = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const record: unknown = JSON.parse(
      (isPacked ? gunzipSync(bytes, { maxOutputLength: maxUnpackedBytes }) : bytes).toString(),
    );
    if (isRecord(record)) return record as HelmRecord;
  } catch {
    // A parser's message can quote the text, which holds Secrets.
  }
  const { namespace, name } = secret.metadata;
  throw new StrakeError(`Helm's record in the Secret ${namespace}/${name} is damaged`, {
    code: 'invalid',
    waysOn: ['restore it from a backup, or delete it'],
  });
}

function isRecord(value: unknown): boolean {
  // Go writes an empty list as null.
  const texts = (list: unknown) => listOf(isText)(list ?? []);
  const isHook = (hook: unknown) => hasFields(hook, { manifest: isText, events: texts, delete_policies: texts });
  return hasFields(value, {
    info: isObject,
    chart: isObject,
    manifest: optional(isText),
    hooks: (hooks) => listOf(isHook)(hooks ?? []),
  });
}

/** What is left out of a record that is too large, least useful first. Strake's own history keeps all of it. */
const omissions: [what: string, without: (record: HelmRecord) => HelmRecord][] = [
  [
    "the chart's files",
    (record) => ({ ...record, chart: { metadata: record.chart.metadata, values: record.chart.values } }),
  ],
  ["the chart's defaults", (record) => ({ ...record, chart: { metadata: record.chart.metadata } })],
  ['the manifest', (record) => ({ ...record, manifest: '' })],
  ['the hooks', (record) => ({ ...record, hooks: [] })],
  ['the values', (record) => ({ ...record, config: {} })],
  ['the notes', (record) => ({ ...record, info: { ...record.info, notes: '' } })],
];

/** A record as it fits its Secret, and in the form that the Secret holds. */
interface Fitted {
  record: HelmRecord;
  packed: string;
}

/** `earlier` is the Secret that it replaces, whose labels and annotations stay. */
export function encodeRecord(
  { record, packed }: Fitted,
  annotations: Record<string, string>,
  now: number,
  earlier?: LiveObject,
): Resource {
  const { name, version, info } = record;
  const labels = {
    ...earlier?.metadata.labels,
    ...{ owner: 'helm', name, status: info.status, version: String(version) },
    [earlier ? 'modifiedAt' : 'createdAt']: String(Math.floor(now / 1000)),
  };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      ...secretNameOf(record, version),
      labels,
      annotations: { ...earlier?.metadata.annotations, ...annotations },
    },
    type: 'helm.sh/release.v1',
    data: { release: Buffer.from(packed).toString('base64') },
  };
}

const compress = promisify(gzip);

/** It compresses on another thread: this one has the app's lease to renew meanwhile. */
export async function packToFit(whole: HelmRecord): Promise<Fitted> {
  let record = whole;
  const lacks: string[] = [];
  for (const [what, without] of omissions) {
    const packed = await packIfItFits(record);
    if (packed) return { record, packed };
    record = without(record);
    lacks.push(what);
    const description = `${whole.info.description} (too large for Helm's record, which lacks ${lacks.join(', ')})`;
    record = { ...record, info: { ...record.info, description } };
  }
  return { record, packed: (await compress(JSON.stringify(record))).toString('base64') };
}

/** It gives up as soon as the record cannot fit, since all of a large one takes seconds. */
async function packIfItFits(record: HelmRecord): Promise<string | undefined> {
  try {
    return (await compress(JSON.stringify(record), { maxOutputLength: (maxRecordBytes / 4) * 3 })).toString('base64');
  } catch (error) {
    if (systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}
