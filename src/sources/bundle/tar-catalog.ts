// The `manifest.json` of imgpkg's tar: the text of every manifest and config. Layers are files beside it.
import { isUtf8 } from 'node:buffer';
import {
  type Json,
  objectAt,
  objectsAt,
  parseJson,
  StrakeError,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { checkDigest, dashed, digestOf } from '../digest.ts';
import { limits } from '../limits.ts';
import { type Descriptor, parseManifest } from '../oci/manifest.ts';
import { isTag } from '../oci/reference.ts';
import type { Artifact, Item } from './artifacts.ts';

export const catalogName = 'manifest.json';
const rootLabel = 'dev.carvel.imgpkg.copy.root-bundle';

export function layerFileName({ digest }: Descriptor): string {
  return `${dashed(digest)}.tar.gz`;
}

export function formatCatalog(items: readonly Item[]): Buffer {
  const entries = items.map((item) => {
    const entry = describe(item.artifact, item);
    return item.artifact.config ? { ImageIndex: null, Image: entry } : { ImageIndex: entry, Image: null };
  });
  return Buffer.from(JSON.stringify(entries));
}

function describe({ manifest, repository, config, children }: Artifact, item: Item): Json {
  const labels = item.isRootBundle ? { [rootLabel]: '' } : null;
  const common = {
    Refs: [`${repository}@${manifest.digest}`],
    Tag: item.tag ?? '',
    OrigRef: item.name,
    Labels: labels,
  };
  const own = { MediaType: manifest.mediaType, Digest: manifest.digest, Raw: asText(manifest.bytes, item) };
  if (!config) {
    const under = (isImage: boolean) =>
      children.filter((child) => Boolean(child.config) === isImage).map((child) => describe(child, item));
    return { ...common, ...own, Images: under(true), Indexes: under(false) };
  }
  const diffIds = stringsAt(parseJson(config), 'rootfs', 'diff_ids');
  const layers = manifest.layers.map(({ mediaType, digest, size }, index) => ({
    MediaType: mediaType,
    Digest: digest,
    DiffID: diffIds[index] ?? '',
    Size: size,
  }));
  return {
    ...common,
    Manifest: own,
    Config: { Digest: manifest.config?.digest, Raw: asText(config, item) },
    Layers: layers,
  };
}

function asText(bytes: Buffer, { name }: Item): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new StrakeError(`${name} has a binary config, which imgpkg's tar cannot hold`, {
    code: 'unsupported',
    waysOn: ['copy it with --to-repo'],
  });
}

/** `open` gives a layer's content from the tar. */
export function parseCatalog(bytes: Buffer, file: string, open: (layer: Descriptor) => AsyncIterable<Buffer>): Item[] {
  const damaged = () =>
    new StrakeError(`its ${catalogName} is not that of a copied bundle or image`, { code: 'invalid', at: { file } });
  const textAt = (holder: unknown, digest: string | undefined) => {
    const raw = Buffer.from(stringAt(holder, 'Raw') ?? '');
    if (!digest) throw damaged();
    checkDigest(`an entry of ${file}`, digest, digestOf(raw, digest));
    return raw;
  };
  const read = (entry: unknown, depth: number): Artifact => {
    if (depth > limits.nesting) throw damaged();
    const holder = objectAt(entry, 'Manifest') ?? entry;
    const digest = stringAt(holder, 'Digest');
    const manifest = parseManifest(textAt(holder, digest), file, digest);
    return {
      manifest,
      repository: stringAt(entry, 'Refs', 0)?.split('@')[0] ?? '',
      config: manifest.config && textAt(objectAt(entry, 'Config'), manifest.config.digest),
      layers: manifest.layers.map((layer) => ({ ...layer, open: () => open(layer) })),
      children: [...objectsAt(entry, 'Images'), ...objectsAt(entry, 'Indexes')].map((child) => read(child, depth + 1)),
    };
  };
  const entries = objectsAt(parseJson(bytes)).map((entry) => objectAt(entry, 'Image') ?? objectAt(entry, 'ImageIndex'));
  if (entries.length === 0) throw damaged();
  return entries.map((entry) => {
    const artifact = read(entry, 0);
    const tag = stringAt(entry, 'Tag') || undefined;
    if (tag && !isTag(tag)) throw damaged();
    const name = stringAt(entry, 'OrigRef') || `${artifact.repository}@${artifact.manifest.digest}`;
    return { artifact, name, tag, isRootBundle: valueAt(entry, 'Labels', rootLabel) !== undefined };
  });
}
