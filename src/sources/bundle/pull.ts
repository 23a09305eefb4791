import { readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { cacheDir, makeFolder, StrakeError, writingTo } from '../../base/index.ts';
import { TreeWriter } from '../archive/tree-writer.ts';
import type { SourceContext } from '../context.ts';
import { unpackLayers } from '../oci/layers.ts';
import { imageWithin, type OpenImage, openImage } from '../oci/resolve.ts';
import type { Verification } from '../source.ts';
import { isBundle, notABundle, notAPlainImage } from './format.ts';
import { unpackBundle } from './unpack-bundle.ts';

/** Starts the name of the folder, within the output, where a pull unpacks. A killed one leaves it behind. */
export const stagingPrefix = '.strake-';

export interface PullOptions {
  /** `either` takes a bundle as a plain image, with its lock as it was pushed. */
  as: 'bundle' | 'image' | 'either';
  /** Whatever it holds is replaced, once the pull has succeeded. */
  output: string;
  /** Gets the unpacked files before they replace the output. If it throws, the output stays as it is. */
  beforeReplacing(folder: string): Promise<unknown>;
  recursive?: boolean;
  verification?: Verification;
}

export async function pullFiles(text: string, options: PullOptions, context: SourceContext) {
  const opened = await openImage(text, options, context);
  if (options.as !== 'either' && (await isBundle(opened)) !== (options.as === 'bundle')) {
    throw options.as === 'bundle' ? notABundle(text) : notAPlainImage(text);
  }
  const { warnings, relocated } = await replacingContent(options, (folder) =>
    options.as === 'bundle'
      ? unpackBundle(opened, folder, { recursive: options.recursive, writable: true })
      : unpackImage(opened, folder),
  );
  for (const message of warnings) context.onEvent?.({ type: 'warning', message });
  return { image: opened.image, tag: opened.tag, relocated };
}

async function unpackImage({ repository, manifest, image }: OpenImage, folder: string) {
  const tree = new TreeWriter(folder, { what: image, writable: true });
  await unpackLayers(repository, await imageWithin(repository, manifest), tree);
  return { ...tree.finish(), relocated: false };
}

/** Replaces what a folder holds. The folder itself stays, since it may be a mount point or a link. */
async function replacingContent<Result>(
  { output, beforeReplacing }: PullOptions,
  fill: (folder: string) => Promise<Result>,
): Promise<Result> {
  const made = await writingTo(output, () => makeFolder(output));
  await refuseIfPrecious(output);
  const old = await writingTo(output, () => readdir(output));
  const staging = await writingTo(output, () => mkdtemp(join(output, stagingPrefix)));
  try {
    const result = await fill(staging);
    await writingTo(output, () => beforeReplacing(staging));
    // Synchronous, so that no interrupt comes between the old content and the new.
    await writingTo(output, () => {
      for (const name of old) rmSync(join(output, name), { recursive: true, force: true });
      for (const name of readdirSync(staging)) renameSync(join(staging, name), join(output, name));
      rmdirSync(staging);
    });
    return result;
  } catch (error) {
    await rm(made ?? staging, { recursive: true, force: true });
    throw error;
  }
}

async function refuseIfPrecious(output: string): Promise<void> {
  const folder = join(await realpath(output), sep);
  const precious = { 'the current folder': process.cwd(), 'your home folder': homedir(), "Strake's cache": cacheDir() };
  for (const [name, path] of Object.entries(precious)) {
    if (!join(await realpath(path).catch(() => path), sep).startsWith(folder)) continue;
    throw new StrakeError(`a pull replaces all that is in ${output}, which holds ${name}`, {
      code: 'usage',
      waysOn: ['name a folder of its own'],
    });
  }
}
