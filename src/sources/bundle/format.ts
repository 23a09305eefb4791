import { posix } from 'node:path';
import { decodeText, parseJson, StrakeError, valueAt } from '../../base/index.ts';
import { readTar } from '../archive/tar.ts';
import { readAll } from '../chunks.ts';
import { dashed } from '../digest.ts';
import { readBlob } from '../oci/blobs.ts';
import type { Descriptor, Manifest } from '../oci/manifest.ts';
import { parseImageRef } from '../oci/reference.ts';
import type { OpenImage } from '../oci/resolve.ts';
import { type LockedImage, parseImagesLock } from './lock-files.ts';

export const bundleLabel = 'dev.carvel.imgpkg.bundle';
export const lockPath = '.imgpkg/images.yml';

/** The tag by which a copy says that all of a bundle's images lie beside it. */
export function locationsTag(digest: string): string {
  return `${dashed(digest)}.image-locations.imgpkg`;
}

export function isBundleConfig(config: Buffer): boolean {
  return valueAt(parseJson(config), 'config', 'Labels', bundleLabel) !== undefined;
}

export async function isBundle({ repository, manifest }: Pick<OpenImage, 'repository' | 'manifest'>): Promise<boolean> {
  return manifest.config !== undefined && isBundleConfig(await readBlob(repository, manifest.config));
}

export function notABundle(what: string): StrakeError {
  return new StrakeError(`${what} is a plain image, not a bundle`, {
    code: 'invalid',
    waysOn: ['use -i in place of -b, or an image source in place of imgpkgBundle'],
  });
}

export function notAPlainImage(what: string): StrakeError {
  return new StrakeError(`${what} is a bundle, not a plain image`, {
    code: 'invalid',
    waysOn: ['use -b in place of -i'],
  });
}

export function bundleLayer({ layers }: Manifest, what: string): Descriptor {
  const [layer, another] = layers;
  if (layer && !another) return layer;
  throw new StrakeError(`the bundle ${what} has ${layers.length} layers; a bundle has one`, { code: 'invalid' });
}

/** The lock in a bundle's layer, which is read no further than that. */
export async function readLayerLock(
  tar: AsyncIterable<Buffer>,
  what: string,
  signal: AbortSignal,
): Promise<LockedImage[]> {
  const file = `${what}/${lockPath}`;
  let bytes: Buffer | undefined;
  await readTar(tar, { what, signal }, async ({ header, content }) => {
    if (posix.join('.', header.name) === lockPath) bytes = await readAll(content, file);
    return bytes !== undefined;
  });
  if (!bytes) throw new StrakeError(`the bundle ${what} has no ${lockPath}`, { code: 'invalid' });
  return parseImagesLock(decodeText(bytes, file), file);
}

/** The digest of a lock's entry, which always has one. */
export function lockedDigest({ image }: Pick<LockedImage, 'image'>): string {
  return parseImageRef(image).digest ?? '';
}
