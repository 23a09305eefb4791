import { mapConcurrently, uniqueBy } from '../../base/index.ts';
import { chunksOf } from '../chunks.ts';
import { dashed } from '../digest.ts';
import { findManifest } from '../oci/manifests.ts';
import { parseImageRef } from '../oci/reference.ts';
import type { Repository } from '../oci/repository.ts';
import { putManifest, uploadBlob } from '../oci/upload.ts';
import { artifactsOf, type CopyOptions, flatten, type Item, layersOf } from './artifacts.ts';
import { locationsTag, lockedDigest } from './format.ts';
import { imgpkgDocument } from './lock-files.ts';
import { pushLayerImage } from './pack.ts';
import { copiedNote } from './unpack-bundle.ts';

/** Puts everything into one repository. The root's tag comes last, so whoever sees it finds the rest in place. */
export async function copyToRepository(
  items: readonly Item[],
  target: Repository,
  options: CopyOptions & { repoBasedTags?: boolean },
): Promise<void> {
  const { concurrency } = options;
  const configs = artifactsOf(items).flatMap(({ manifest, config }) =>
    manifest.config && config ? [{ ...manifest.config, open: () => chunksOf(config) }] : [],
  );
  const blobs = uniqueBy(
    [...layersOf(items, Boolean(options.includeNonDistributable)), ...configs],
    ({ digest }) => digest,
  );
  options.onPlan?.(blobs);
  // The largest first, so that none of them runs alone at the end.
  await mapConcurrently(
    blobs.sort((a, b) => b.size - a.size),
    concurrency,
    async (blob) => {
      const sent = await uploadBlob(target, blob);
      options.onBlob?.(blob, sent ? 'copied' : 'present');
    },
  );

  const put = async ({ artifact, name }: Item) => {
    for (const { manifest } of artifact.children.flatMap(flatten)) await putManifest(target, manifest);
    // A tag keeps a registry's garbage collection away.
    const prefix = options.repoBasedTags ? tagPrefixFor(name) : '';
    await putManifest(target, artifact.manifest, `${prefix}${dashed(artifact.manifest.digest)}.imgpkg`);
  };
  const isReferrer = ({ artifact }: Item) => artifact.manifest.subject !== undefined;
  await mapConcurrently(
    items.filter((item) => !isReferrer(item)),
    concurrency,
    put,
  );
  await mapConcurrently(items.filter(isReferrer), 1, put);

  const bundles = uniqueBy(
    items.filter(({ lock }) => lock),
    ({ artifact }) => artifact.manifest.digest,
  );
  const digests = new Set(bundles.map(({ artifact }) => artifact.manifest.digest));
  await mapConcurrently(bundles, concurrency, (bundle) => markAsCopied(bundle, digests, target));
  for (const { artifact, tag } of items.toSorted(
    (a, b) => Number(a.isRootBundle ?? false) - Number(b.isRootBundle ?? false),
  )) {
    if (tag) await putManifest(target, artifact.manifest, tag);
  }
}

/** The end of the source's path, as much as fits into a tag beside the digest. */
function tagPrefixFor(name: string): string {
  return `${parseImageRef(name).repository.replaceAll('/', '-').slice(-49).replace(/^\W+/, '')}-`;
}

async function markAsCopied(
  { artifact, lock = [] }: Item,
  bundleDigests: ReadonlySet<string>,
  target: Repository,
): Promise<void> {
  const { digest } = artifact.manifest;
  if (!(await findManifest(target, locationsTag(digest)))) {
    const names = [...new Set(lock.map(({ image }) => image))].sort();
    const images = names.map((image) => ({ image, isBundle: bundleDigests.has(lockedDigest({ image })) }));
    const text = Buffer.from(imgpkgDocument({ images, kind: 'ImageLocations' }));
    const entry = { name: 'image-locations.yml', mode: 0o600, file: { size: text.length, open: () => [text] } };
    await pushLayerImage(target, [entry], {}, locationsTag(digest));
  }
  await target.context.cache.writeNote(copiedNote(target, digest));
}
