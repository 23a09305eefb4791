import { open } from 'node:fs/promises';
import { StrakeError, statUserFile } from '../../base/index.ts';
import { listTar, readAt } from '../archive/flat-tar.ts';
import { gunzipped } from '../archive/gzip.ts';
import { fileChunks } from '../chunks.ts';
import { verified } from '../digest.ts';
import { limits, tooLarge } from '../limits.ts';
import type { Descriptor } from '../oci/manifest.ts';
import { artifactsOf, type Item, layersOf } from './artifacts.ts';
import { bundleLayer, isBundleConfig, lockedDigest, readLayerLock } from './format.ts';
import { catalogName, layerFileName, parseCatalog } from './tar-catalog.ts';

const maxCatalogBytes = 256 * 1024 ** 2;

/** What a tar of `strake bundle copy` or `imgpkg copy` holds. One that lacks anything is refused before any upload. */
export async function readTarItems(path: string, includeForeign: boolean, signal: AbortSignal): Promise<Item[]> {
  const lacks = (what: string) =>
    new StrakeError(`the tar lacks ${what}: it was cut short, or is not one that a copy made`, {
      code: 'invalid',
      at: { file: path },
      waysOn: ['carry the file over again, uncompressed, or make it with: strake bundle copy --to-tar'],
    });
  if (!statUserFile(path).isFile())
    throw new StrakeError('this is not a file', { code: 'invalid', at: { file: path } });
  const file = await open(path);
  try {
    const spans = await listTar(file);
    const spanOf = (name: string) => {
      const span = spans.get(name);
      if (!span) throw lacks(name);
      return span;
    };
    const content = (layer: Descriptor) => {
      const { start, size } = spanOf(layerFileName(layer));
      return verified(fileChunks(path, start, size), layer.digest, `${layerFileName(layer)} in ${path}`);
    };
    if (spanOf(catalogName).size > maxCatalogBytes) throw tooLarge(`${catalogName} in ${path}`, maxCatalogBytes);
    const items = parseCatalog(await readAt(file, spanOf(catalogName)), path, content);
    for (const layer of layersOf(items, includeForeign)) {
      if (spanOf(layerFileName(layer)).size !== layer.size) throw lacks(`part of ${layerFileName(layer)}`);
    }

    const held = new Set(artifactsOf(items).map(({ manifest }) => manifest.digest));
    for (const item of items) {
      const { config, manifest } = item.artifact;
      if (!config || !isBundleConfig(config)) continue;
      const layer = gunzipped(content(bundleLayer(manifest, item.name)), item.name, limits.unpack.bytes);
      item.lock = await readLayerLock(layer, item.name, signal);
      const missing = item.lock.find((entry) => !held.has(lockedDigest(entry)));
      if (missing) throw lacks(missing.image);
    }
    return items;
  } finally {
    await file.close();
  }
}
