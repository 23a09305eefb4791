import {
  canonicalJson,
  decodeText,
  errorAbout,
  isObject,
  type Json,
  objectAt,
  objectsAt,
  stringAt,
  uniqueBy,
} from '../../base/index.ts';
import { parseDocuments, sortedYaml, toYaml } from '../../manifest/index.ts';
import type { NamedFile } from '../workspace.ts';
import { KbldConfig, matchesImage, type Override } from './config.ts';
import type { ImageLock, PinnedImage } from './lock.ts';
import { replaceImages } from './search.ts';

const imagesAnnotation = 'kbld.k14s.io/images';

export interface PinRequest {
  files: readonly NamedFile[];
  lockedOnly?: boolean;
  /** What has become of the images that an earlier call gave as `unresolved`. */
  resolved: ReadonlyMap<string, PinnedImage>;
}

/** An image that no lock or override settles. */
export type UnresolvedImage = { id: string; url: string } & Pick<Override, 'tagSelection' | 'platform'>;

export type Pinning = { unresolved: UnresolvedImage[] } | { text: string; lock: ImageLock; warnings: string[] };

/** Replaces every image reference, or says which have to be resolved first. */
export function pinImages({ files, lockedOnly, resolved }: PinRequest): Pinning {
  const config = new KbldConfig();
  const documents = files
    .flatMap(({ name, bytes }) => parseDocuments(decodeText(bytes, name), name))
    .filter(({ value, origin }) => !config.consume(value, origin))
    .flatMap(({ value }) => (stringAt(value, 'kind') === 'List' ? objectsAt(value, 'items') : [value]));
  const rules = config.searchRules;

  const found = new Set<string>();
  const note = (image: string) => {
    found.add(image);
    return image;
  };
  for (const document of documents) replaceImages(document, rules, note);
  const warnings: string[] = [];
  const choices = [...found].sort().map((id) => resolved.get(id) ?? choose(id, config, lockedOnly, warnings));
  const images = choices.filter((choice) => 'origins' in choice);
  if (images.length < choices.length) return { unresolved: choices.filter((choice) => !('origins' in choice)) };

  const byId = new Map(images.map((image) => [image.id, image]));
  const rewrite = (document: Json) => {
    const used: PinnedImage[] = [];
    const result = replaceImages(document, rules, (id) => {
      const image = byId.get(id);
      if (image) used.push(image);
      return image?.url ?? id;
    });
    return toYaml(annotated(result, used));
  };
  return { text: documents.map(rewrite).join('---\n'), lock: { images, searchRules: config.writtenRules }, warnings };
}

function choose(
  id: string,
  config: KbldConfig,
  lockedOnly: boolean | undefined,
  warnings: string[],
): PinnedImage | UnresolvedImage {
  const override = config.overrides.find(({ matcher }) => matchesImage(matcher, id));
  const url = override?.newImage ?? id;
  if (override?.preresolved) {
    const noted = override.origins.some((origin) => stringAt(origin, 'preresolved', 'url') === url);
    return { id, url, origins: noted ? override.origins : [...override.origins, { preresolved: { url } }] };
  }
  if (!override && lockedOnly) {
    warnings.push(`the image ${id} is not in the lock, and is left as it is`);
    return { id, url, origins: [] };
  }
  const built = !override?.tagSelection && config.built.find(({ matcher }) => matchesImage(matcher, url));
  if (built) {
    const wayOn = 'build and push it first, then give its digest in an override or an image lock';
    throw errorAbout(
      `the image ${id}`,
      built.source.invalid('would build it, and Strake builds no images', undefined, wayOn),
    );
  }
  return { id, url, tagSelection: override?.tagSelection, platform: override?.platform };
}

/** Notes on a resource where its images came from. */
function annotated(document: Json, images: readonly PinnedImage[]): Json {
  const entries = images.filter(({ origins }) => origins.length > 0).map(({ url, origins }) => ({ url, origins }));
  if (entries.length === 0 || !isObject(document)) return document;
  const distinct = uniqueBy(entries, canonicalJson);
  const note = sortedYaml(distinct.sort((a, b) => Number(a.url > b.url) - Number(a.url < b.url)));
  const annotations = { ...objectAt(document, 'metadata', 'annotations'), [imagesAnnotation]: note };
  return { ...document, metadata: { ...objectAt(document, 'metadata'), annotations } };
}
