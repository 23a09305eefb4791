import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { mapConcurrently } from '../base/index.ts';
import type { SourceContext } from './context.ts';
import { idOf } from './digest.ts';
import { isEmptyTree } from './empty-inputs.ts';
import type { Located } from './located.ts';
import type { Fetched, FetchStep, Resolution, Resolved, Source } from './source.ts';

const stepsAtOnce = 4;

async function locate(source: Source, context: SourceContext): Promise<Located> {
  context.signal.throwIfAborted();
  switch (source.kind) {
    case 'inline':
      return (await import('./inline.ts')).locateInline(source, context);
    case 'image':
      return (await import('./oci/image-source.ts')).locateImage(source, context);
    case 'imgpkgBundle':
      return (await import('./bundle/bundle-source.ts')).locateBundle(source, context);
    case 'http':
      return (await import('./http.ts')).locateHttp(source, context);
    case 'git':
      return (await import('./git/git-source.ts')).locateGit(source, context);
    case 'helmChart':
      return (await import('./helm/chart-source.ts')).locateChart(source, context);
  }
}

/** What `fetchSource` would give, without the download wherever the source's protocol allows that. */
export async function resolveSource(source: Source, context: SourceContext): Promise<Resolution> {
  const { contentId, resolved } = await locate(source, context);
  return { contentId, resolved };
}

export async function fetchSource(source: Source, context: SourceContext): Promise<Fetched> {
  const { contentId, resolved, folder, secretFiles } = await fetchTree(source, context);
  return { contentId, resolved, folder, secretFiles };
}

async function fetchTree(source: Source, context: SourceContext) {
  const { contentId, treeId = contentId, resolved, what, fill, secretFiles } = await locate(source, context);
  const { folder, bytes, warnings, title } = await context.cache.tree(treeId, what, context, fill);
  for (const message of warnings) context.onEvent?.({ type: 'warning', message });
  return {
    contentId,
    folder,
    bytes,
    secretFiles,
    resolved: resolved.kind === 'git' ? { ...resolved, commitTitle: title } : resolved,
  };
}

export async function resolveSteps(
  steps: readonly FetchStep[],
  context: SourceContext,
): Promise<Resolution<Resolved[]>> {
  return combine(steps, await mapConcurrently(steps, stepsAtOnce, ({ source }) => resolveSource(source, context)));
}

/** `folder` is the template root: the one step's own folder if it has no path, else the parent of all. */
export async function fetchSteps(steps: readonly FetchStep[], context: SourceContext): Promise<Fetched<Resolved[]>> {
  const trees = await mapConcurrently(steps, stepsAtOnce, ({ source }) => fetchTree(source, context));
  for (const [index, { folder, resolved }] of trees.entries()) {
    const isEmpty = context.onEmpty && resolved.kind !== 'inline' && isEmptyTree(folder);
    if (isEmpty) context.onEmpty?.({ name: `what spec.fetch[${index}] gives`, holds: 'files' });
  }
  const resolution = combine(steps, trees);
  const [first] = trees;
  if (first && steps.length === 1 && !steps[0]?.path)
    return { ...resolution, folder: first.folder, secretFiles: first.secretFiles };

  const places = trees.map(({ folder }, index) => ({ from: folder, to: steps[index]?.path ?? String(index) }));
  const bytes = trees.reduce((sum, tree) => sum + tree.bytes, 0);
  const id = idOf('steps', places);
  const { folder } = await context.cache.tree(id, 'the fetched files', context, async (root, claimRoom) => {
    claimRoom(bytes);
    for (const { from, to } of places) await cp(from, join(root, to), { recursive: true, verbatimSymlinks: true });
    return { bytes, warnings: [] };
  });
  const apart = places.flatMap(({ to }, index) =>
    Array.from(trees[index]?.secretFiles ?? [], ([path, content]) => [`${to}/${path}`, content] as const),
  );
  return { ...resolution, folder, secretFiles: new Map(apart) };
}

function combine(steps: readonly FetchStep[], each: readonly Resolution[]): Resolution<Resolved[]> {
  return {
    contentId: idOf(
      'steps',
      each.map(({ contentId }, index) => [contentId, steps[index]?.path]),
    ),
    resolved: each.map(({ resolved }) => resolved),
  };
}
