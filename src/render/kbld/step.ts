import { errorAbout, type Json, mapConcurrently } from '../../base/index.ts';
import { formatImageRef, parseImageRef } from '../../sources/index.ts';
import { documentFiles, inputPaths, type RenderRun } from '../run.ts';
import type { KbldStep } from '../steps.ts';
import type { PinnedImage } from './lock.ts';
import type { UnresolvedImage } from './pin.ts';

const concurrentLookups = 8;

/** Replaces every image reference by its digest, or by what a lock or an override says. */
export async function runKbld({ paths, lockedOnly }: KbldStep, run: RenderRun): Promise<string> {
  const resolved = new Map<string, PinnedImage>();
  const request = { files: documentFiles(run, inputPaths(run, paths)), lockedOnly, resolved };
  let pinning = await run.jobs.kbld(request);
  while ('unresolved' in pinning) {
    await mapConcurrently(pinning.unresolved, concurrentLookups, async (image) => {
      const about = (error: unknown) => Promise.reject(errorAbout(`the image ${image.id}`, error));
      resolved.set(image.id, await resolve(image, run).catch(about));
    });
    pinning = await run.jobs.kbld(request);
  }
  run.imageLock = pinning.lock;
  for (const warning of pinning.warnings) run.warnings.push(warning);
  return pinning.text;
}

async function resolve(
  { id, url: image, tagSelection, platform }: UnresolvedImage,
  { reads }: RenderRun,
): Promise<PinnedImage> {
  const ref = parseImageRef(image);
  if (ref.digest && !platform) return { id, url: formatImageRef({ ...ref, tag: undefined }), origins: [] };

  const { image: url, tag = 'latest', index } = await reads.ask('image', { image, tagSelection, platform });
  const origins: Json[] = ref.digest ? [] : [{ resolved: { url: tagSelection ? `${image}:${tag}` : image, tag } }];
  if (platform && index) {
    const { os, architecture, variant } = platform;
    origins.push({ platformSelected: { index, os, architecture, variant } });
  }
  return { id, url, origins };
}
