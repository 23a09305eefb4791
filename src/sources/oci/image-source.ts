import { TreeWriter } from '../archive/tree-writer.ts';
import type { SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import type { Located } from '../located.ts';
import type { ImageSource } from '../source.ts';
import { blobFile } from './blobs.ts';
import { unpackLayers } from './layers.ts';
import { chartLayerOf } from './manifest.ts';
import { imageWithin, openImage } from './resolve.ts';

export async function locateImage(source: ImageSource, context: SourceContext): Promise<Located> {
  const { repository, manifest, tag, image } = await openImage(source.image, source, context);
  const { subPath } = source;
  const what = source.image;
  return {
    what,
    // The id includes the repository, because another one could serve this manifest without having its layers.
    contentId: idOf('image', image, subPath),
    resolved: { kind: 'image', image, digest: manifest.digest, tag },
    async fill(folder, claimRoom) {
      const chosen = await imageWithin(repository, manifest);
      const chart = chartLayerOf(chosen);
      if (chart) {
        const { unpackChart } = await import('../helm/chart-archive.ts');
        return unpackChart(await blobFile(repository, chart), folder, { what, subPath, claimRoom }, context.signal);
      }
      const tree = new TreeWriter(folder, { what, subPath, claimRoom });
      await unpackLayers(repository, chosen, tree);
      return tree.finish();
    },
  };
}
