import type { Json } from '../../base/index.ts';
import { sortedYaml } from '../../manifest/index.ts';
import { formatImagesLock, idAnnotation, originsAnnotation } from '../../sources/index.ts';
import { configApiVersion } from './config.ts';

export interface PinnedImage {
  /** The reference as the input has it. */
  id: string;
  /** The reference that replaces it. */
  url: string;
  /** How `id` was resolved to `url`, in kbld's terms. */
  origins: Json[];
}

/** What a kbld step found and resolved. */
export interface ImageLock {
  /** Sorted by id. */
  images: PinnedImage[];
  searchRules: Json[];
}

/** A kbld Config that repeats the resolution with no registry: kbld's `--lock-output`. */
export function formatKbldLock({ images, searchRules }: ImageLock): string {
  return sortedYaml({
    apiVersion: configApiVersion,
    kind: 'Config',
    overrides: images.map(({ id, url }) => ({ image: id, newImage: url, preresolved: true })),
    searchRules: searchRules.length > 0 ? searchRules : undefined,
  });
}

/** A bundle's `.imgpkg/images.yml`: kbld's `--imgpkg-lock-output`. */
export function formatImgpkgLock({ images }: ImageLock): string {
  const entries = images.map(({ id, url, origins }) => ({
    image: url,
    annotations: { [idAnnotation]: id, ...(origins.length > 0 && { [originsAnnotation]: sortedYaml(origins) }) },
  }));
  return formatImagesLock(entries);
}
