import { lstat, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText, mapConcurrently, StrakeError } from '../../base/index.ts';
import { TreeWriter } from '../archive/tree-writer.ts';
import type { ClaimRoom, TreeFacts } from '../cache/cache.ts';
import { dashed } from '../digest.ts';
import { limits, tooLarge } from '../limits.ts';
import { unpackLayers } from '../oci/layers.ts';
import { findManifest } from '../oci/manifests.ts';
import { parseImageRef } from '../oci/reference.ts';
import type { Repository } from '../oci/repository.ts';
import { type OpenImage, openImage } from '../oci/resolve.ts';
import { isBundle, locationsTag, lockedDigest, lockPath } from './format.ts';
import { formatImagesLock, type LockedImage, parseImagesLock } from './lock-files.ts';

const lookupsAtOnce = 8;
const nestedPath = '.imgpkg/bundles';

export interface UnpackOptions {
  recursive?: boolean;
  writable?: boolean;
  secretName?: string;
  claimRoom?: ClaimRoom;
}

export const copiedNote = (repository: Pick<Repository, 'name'>, digest: string) => ['copied', repository.name, digest];

/** Whether a copy put this bundle here. The answer is kept, so that a bundle pinned by digest needs no network. */
export function wasCopied({ repository, manifest }: OpenImage): Promise<boolean> {
  const ask = async () => (await findManifest(repository, locationsTag(manifest.digest))) !== undefined;
  return remembered(repository, copiedNote(repository, manifest.digest), ask);
}

/** Other tools copy images without leaving imgpkg's mark. */
function holdsAll({ repository, manifest }: OpenImage, images: readonly LockedImage[]): Promise<boolean> {
  return remembered(repository, ['holds', repository.name, manifest.digest], async () => {
    for (const image of images) if (!(await findManifest(repository, lockedDigest(image)))) return false;
    return true;
  });
}

async function remembered({ context }: Repository, key: unknown[], ask: () => Promise<boolean>): Promise<boolean> {
  const known = await context.cache.readNote(key);
  if (typeof known === 'boolean') return known;
  const answer = await ask();
  await context.cache.writeNote(key, answer);
  return answer;
}

/** Unpacks a bundle, with its lock pointing at the bundle's own repository if the images are there. */
export async function unpackBundle(
  root: OpenImage,
  folder: string,
  options: UnpackOptions,
): Promise<TreeFacts & { relocated: boolean }> {
  const first = await unpackOne(root, folder, options, limits.unpack.bytes);
  const facts = { bytes: first.bytes, warnings: first.warnings, relocated: first.relocated };
  const seen = new Set([root.manifest.digest]);
  // The list grows as nested bundles are found.
  const pending = options.recursive ? [first.images] : [];
  for (const images of pending) {
    const unseen = images.filter((image) => !seen.has(lockedDigest(image)) && seen.add(lockedDigest(image)));
    const opened = await mapConcurrently(unseen, lookupsAtOnce, ({ image }) => openNested(image, root, options));
    for (const bundle of opened) {
      if (!(await isBundle(bundle))) continue;
      const place = join(folder, nestedPath, dashed(bundle.manifest.digest));
      const nested = await unpackOne(bundle, place, options, limits.unpack.bytes - facts.bytes);
      facts.bytes += nested.bytes;
      facts.warnings.push(...nested.warnings);
      pending.push(nested.images);
    }
  }
  return facts;
}

function openNested(image: string, { repository }: OpenImage, { secretName }: UnpackOptions): Promise<OpenImage> {
  const foreign = parseImageRef(image).registry !== repository.registry;
  return openImage(image, { secretName, foreign }, repository.context);
}

async function unpackOne(
  bundle: OpenImage,
  folder: string,
  { writable, recursive, claimRoom }: UnpackOptions,
  maxBytes: number,
) {
  const { repository, manifest, image: what } = bundle;
  const tree = new TreeWriter(folder, { what, writable, claimRoom, limits: { ...limits.unpack, bytes: maxBytes } });
  await unpackLayers(repository, manifest, tree);
  if (recursive) tree.remove(nestedPath);
  const facts = tree.finish();

  const file = join(folder, lockPath);
  const found = await lstat(file).catch(() => undefined);
  if (!found?.isFile()) throw new StrakeError(`the bundle ${what} has no ${lockPath}`, { code: 'invalid' });
  const name = `${what}/${lockPath}`;
  if (found.size > limits.documentBytes) throw tooLarge(name, limits.documentBytes);
  const locked = parseImagesLock(decodeText(await readFile(file), name), name);
  if (locked.length === 0 || !((await wasCopied(bundle)) || (await holdsAll(bundle, locked)))) {
    return { ...facts, images: locked, relocated: false };
  }
  const images = locked.map((entry) => ({ ...entry, image: `${repository.name}@${lockedDigest(entry)}` }));
  await rm(file);
  await writeFile(file, formatImagesLock(images), { mode: found.mode });
  return { ...facts, images, relocated: true };
}
