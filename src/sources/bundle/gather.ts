import { mapConcurrently, StrakeError, uniqueBy } from '../../base/index.ts';
import { tarChunks } from '../archive/unpack.ts';
import { fileChunks } from '../chunks.ts';
import type { SourceContext } from '../context.ts';
import { dashed, verified } from '../digest.ts';
import { limits } from '../limits.ts';
import { blobFile, blobName, findCachedBlob, readBlob, streamBlob } from '../oci/blobs.ts';
import type { Descriptor, Manifest } from '../oci/manifest.ts';
import { findManifest, readManifest } from '../oci/manifests.ts';
import { listReferrers } from '../oci/referrers.ts';
import type { Repository } from '../oci/repository.ts';
import { openImage } from '../oci/resolve.ts';
import type { Verification } from '../source.ts';
import { type Artifact, flatten, type Item } from './artifacts.ts';
import { bundleLayer, isBundleConfig, lockedDigest, notABundle, notAPlainImage, readLayerLock } from './format.ts';

export interface CopyRoot {
  as: 'bundle' | 'image';
  image: string;
  /** The tag to give the copy, where `image` has none. */
  tag?: string;
}

export interface GatherOptions {
  concurrency: number;
  signatures: boolean;
  verification?: Verification;
}

type Found = Item & { repository: Repository };

/** Reads the manifests of everything that a copy must carry: the images, nested bundles, and their signatures. */
export async function gather(
  wanted: readonly CopyRoot[],
  options: GatherOptions,
  context: SourceContext,
): Promise<Item[]> {
  const { concurrency, verification } = options;
  const items = await mapConcurrently(wanted, concurrency, async ({ as, image, tag }): Promise<Found> => {
    const opened = await openImage(image, { verification }, context);
    const item = await readItem(opened.repository, opened.manifest, opened.image);
    if (Boolean(item.lock) !== (as === 'bundle')) throw item.lock ? notAPlainImage(image) : notABundle(image);
    return { ...item, tag: tag ?? opened.tag, isRootBundle: as === 'bundle' };
  });
  const named = new Set(items.map(({ name }) => name));
  for (let [level, depth] = [[...items], 0]; level.length > 0; depth++) {
    if (depth > limits.nesting)
      throw new StrakeError(`bundles are nested more than ${limits.nesting} deep`, { code: 'limit' });
    const entries = level.flatMap(({ lock = [], repository }) =>
      lock.map(({ image }) => ({ image, beside: repository })),
    );
    const unseen = entries.filter(({ image }) => !named.has(image) && named.add(image));
    level = await mapConcurrently(unseen, concurrency, ({ image, beside }) => readLocked(image, beside));
    items.push(...level);
  }
  return options.signatures ? [...items, ...(await gatherSignatures(items, concurrency))] : items;
}

/** An earlier copy has put the images beside their bundle, and their first home may be out of reach. */
async function readLocked(image: string, beside: Repository): Promise<Found> {
  const copied = await findManifest(beside, lockedDigest({ image }));
  const { repository, manifest } = copied
    ? { repository: beside, manifest: copied }
    : await openImage(image, {}, beside.context);
  return readItem(repository, manifest, image);
}

async function readItem(repository: Repository, manifest: Manifest, name: string): Promise<Found> {
  const artifact = await readArtifact(repository, manifest);
  if (!artifact.config || !isBundleConfig(artifact.config)) return { artifact, name, repository };
  const layer = await blobFile(repository, bundleLayer(manifest, name));
  const lock = await readLayerLock(tarChunks(layer, name, limits.unpack.bytes), name, repository.context.signal);
  return { artifact, name, repository, lock };
}

async function readArtifact(repository: Repository, manifest: Manifest, depth = 0): Promise<Artifact> {
  if (depth > limits.nesting)
    throw new StrakeError(`indexes are nested more than ${limits.nesting} deep`, { code: 'limit' });
  const readChild = async ({ digest }: Descriptor) =>
    readArtifact(repository, await readManifest(repository, digest), depth + 1);
  return {
    manifest,
    repository: repository.name,
    config: manifest.config && (await readBlob(repository, manifest.config)),
    layers: manifest.layers.map((layer) => ({
      ...layer,
      heldBy: repository,
      open: () => layerContent(repository, layer),
    })),
    children: await mapConcurrently(manifest.manifests, 4, readChild),
  };
}

/** Streams a layer without caching it, since a bundle's images would flood the cache. */
async function* layerContent(repository: Repository, layer: Descriptor): AsyncGenerator<Buffer> {
  const cached = await findCachedBlob(repository, layer);
  yield* cached
    ? fileChunks(cached)
    : verified(streamBlob(repository, layer), layer.digest, blobName(repository, layer));
}

/** What cosign attaches to an image or to one of its platforms, by tag or as a referrer. */
async function gatherSignatures(items: readonly Found[], concurrency: number): Promise<Item[]> {
  const all = items.flatMap(({ artifact, repository }) =>
    flatten(artifact).map(({ manifest }) => ({ digest: manifest.digest, repository })),
  );
  const subjects = uniqueBy(all, ({ digest }) => digest);
  const attached = await mapConcurrently(subjects, concurrency, async ({ digest, repository }) => {
    const tags = ['sig', 'att', 'sbom'].map((suffix) => `${dashed(digest)}.${suffix}`);
    const references = [...tags, ...(await listReferrers(repository, digest)).map((referrer) => referrer.digest)];
    return mapConcurrently(references, tags.length, async (reference): Promise<Item[]> => {
      const manifest = await findManifest(repository, reference);
      if (!manifest) return [];
      const tag = tags.includes(reference) ? reference : undefined;
      return [
        { artifact: await readArtifact(repository, manifest), name: `${repository.name}@${manifest.digest}`, tag },
      ];
    });
  });
  return attached.flat(2);
}
