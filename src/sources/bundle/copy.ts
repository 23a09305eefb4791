import { StrakeError } from '../../base/index.ts';
import type { SourceContext } from '../context.ts';
import { isForeign } from '../oci/manifest.ts';
import { parseImageRef } from '../oci/reference.ts';
import { openRepository } from '../oci/repository.ts';
import { type CopyOptions, type Item, layersOf } from './artifacts.ts';
import { readTarItems } from './from-tar.ts';
import { type CopyRoot, type GatherOptions, gather } from './gather.ts';
import { copyToRepository } from './to-repository.ts';
import { copyToTar } from './to-tar.ts';

export interface CopyRequest extends CopyOptions, GatherOptions {
  from: { tar: string } | { wanted: readonly CopyRoot[] };
  to: { tar: string } | { repository: string };
  repoBasedTags?: boolean;
}

export interface CopiedImage {
  kind: 'root' | 'bundle' | 'image' | 'signature';
  /** As it was named at the source. */
  from: string;
  /** Where it is now; in a tar it keeps its name. */
  image: string;
  tag?: string;
}

/** Copies bundles or images with all that belongs to them. What the target has already is not copied again. */
export async function copyImages(request: CopyRequest, context: SourceContext): Promise<CopiedImage[]> {
  const { from, to, includeNonDistributable = false } = request;
  const target = 'tar' in to ? to.tar : await openTarget(to.repository, context);
  const items =
    'tar' in from
      ? await readTarItems(from.tar, includeNonDistributable, context.signal)
      : await gather(from.wanted, request, context);
  if (!includeNonDistributable && layersOf(items, true).some(isForeign)) {
    const message =
      'layers that are marked non-distributable stay behind; --include-non-distributable-layers copies them';
    context.onEvent?.({ type: 'warning', message });
  }
  await (typeof target === 'string'
    ? copyToTar(items, target, request, context)
    : copyToRepository(items, target, request));
  return items.map((item) => ({
    kind: kindOf(item),
    from: item.name,
    image: typeof target === 'string' ? item.name : `${target.name}@${item.artifact.manifest.digest}`,
    tag: item.tag,
  }));
}

function openTarget(text: string, context: SourceContext) {
  const ref = parseImageRef(text);
  if (!ref.tag && !ref.digest) return openRepository(ref, { push: true }, context);
  throw new StrakeError(`${text} must name a repository, without a tag or a digest`, { code: 'usage' });
}

function kindOf({ isRootBundle, lock, artifact, tag = '' }: Item): CopiedImage['kind'] {
  if (lock) return isRootBundle ? 'root' : 'bundle';
  return artifact.manifest.subject || /^sha\d+-\w+\.(sig|att|sbom)$/.test(tag) ? 'signature' : 'image';
}
