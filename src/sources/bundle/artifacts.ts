import { uniqueBy } from '../../base/index.ts';
import { type Descriptor, isForeign, type Manifest } from '../oci/manifest.ts';
import type { OutgoingBlob } from '../oci/upload.ts';
import type { LockedImage } from './lock-files.ts';

/** An image or an index with everything under it, wherever it lies. */
export interface Artifact {
  manifest: Manifest;
  /** The repository that it was read from. */
  repository: string;
  /** An image's config. */
  config?: Buffer;
  /** An image's layers. Their content is verified as it is read. */
  layers: OutgoingBlob[];
  /** An index's entries. */
  children: Artifact[];
}

/** One thing that a copy carries. */
export interface Item {
  artifact: Artifact;
  /** As its lock or the user named it, with a digest. */
  name: string;
  tag?: string;
  isRootBundle?: boolean;
  /** Present for a bundle. */
  lock?: LockedImage[];
}

/** An artifact and all under it, entries before their index. */
export function flatten(artifact: Artifact): Artifact[] {
  return [...artifact.children.flatMap(flatten), artifact];
}

export function artifactsOf(items: readonly Item[]): Artifact[] {
  return uniqueBy(
    items.flatMap(({ artifact }) => flatten(artifact)),
    ({ manifest }) => manifest.digest,
  );
}

/** Each layer once, however many images share it. */
export function layersOf(items: readonly Item[], includeForeign: boolean): OutgoingBlob[] {
  const layers = artifactsOf(items).flatMap((artifact) => artifact.layers);
  return uniqueBy(
    layers.filter((layer) => includeForeign || !isForeign(layer)),
    ({ digest }) => digest,
  );
}

export interface CopyOptions {
  concurrency: number;
  includeNonDistributable?: boolean;
  /** Called once with every blob that the copy needs, then again as each is in place. */
  onPlan?(blobs: readonly Descriptor[]): void;
  onBlob?(blob: Descriptor, outcome: 'copied' | 'present'): void;
}
