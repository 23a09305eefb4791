import { StrakeError } from '../base/index.ts';

const mib = 1024 ** 2;
const gib = 1024 ** 3;

/** The pod's limit of ephemeral storage, past which the kubelet evicts it. Outside a pod there is none. */
export function diskBytes(): number {
  return Number(process.env.STRAKE_DISK_MB) * mib || Number.POSITIVE_INFINITY;
}

/** A download and its unpacked files together fit into the quarter of the disk that the cache leaves free. */
const sourceBytes = Math.min(8 * gib, diskBytes() / 8);

export interface UnpackLimits {
  bytes: number;
  entries: number;
}

export const limits = {
  downloadBytes: sourceBytes,
  unpack: { bytes: sourceBytes, entries: 200_000 } satisfies UnpackLimits,
  unpackChart: { bytes: 100 * mib, entries: 200_000 } satisfies UnpackLimits,
  /** An archive may grow by this factor, or to `freeExpansionBytes` if that is more. */
  expansion: 200,
  freeExpansionBytes: 128 * mib,
  pathLength: 1024,
  chartIndexBytes: 256 * mib,
  /** Manifests, image configs, lock files, pages of tags: what is read into memory. */
  documentBytes: 16 * mib,
  tags: 500_000,
  /** Of bundles, indexes and submodules. */
  nesting: 16,
  redirects: 10,
  attempts: 5,
  /** How long a server may send nothing. */
  silenceMs: 60_000,
  retryAfterMs: 120_000,
};

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const [size, unit] = bytes < mib ? [1024, 'KiB'] : bytes < gib ? [mib, 'MiB'] : [gib, 'GiB'];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}

export function tooLarge(what: string, maxBytes: number): StrakeError {
  return new StrakeError(`${what} is larger than the limit of ${formatBytes(maxBytes)}`, { code: 'limit' });
}
