import type { SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import type { Located } from '../located.ts';
import { openImage } from '../oci/resolve.ts';
import { readKeyed } from '../secrets.ts';
import type { BundleSource } from '../source.ts';
import { isBundle, notABundle } from './format.ts';
import { unpackBundle, wasCopied } from './unpack-bundle.ts';

export async function locateBundle(source: BundleSource, context: SourceContext): Promise<Located> {
  const bundle = await openImage(source.image, source, context);
  const { image, manifest, tag } = bundle;
  const contentId = idOf('bundle', image, await wasCopied(bundle), Boolean(source.recursive));
  return {
    what: source.image,
    contentId,
    // Nested bundles may be in repositories that others who can pull this one cannot.
    treeId: source.recursive ? idOf(contentId, await credentialsOf(source, context)) : undefined,
    resolved: { kind: 'imgpkgBundle', image, digest: manifest.digest, tag },
    async fill(folder, claimRoom) {
      if (!(await isBundle(bundle))) throw notABundle(source.image);
      const { bytes, warnings } = await unpackBundle(bundle, folder, { ...source, claimRoom });
      return { bytes, warnings };
    },
  };
}

async function credentialsOf({ secretName }: BundleSource, context: SourceContext): Promise<unknown> {
  const { data } = secretName ? await readKeyed('Secret', secretName, context) : { data: {} };
  return [
    context.ambientCredentials,
    context.cloudIdentity?.isGranted,
    Object.entries(data).map(([key, bytes]) => [key, Buffer.from(bytes).toString()]),
  ];
}
