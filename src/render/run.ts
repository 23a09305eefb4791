import { StrakeError } from '../base/index.ts';
import type { RenderContext } from './context.ts';
import type { RenderJobs } from './jobs.ts';
import type { ImageLock } from './kbld/lock.ts';
import type { KeyedFiles, Reads } from './reads.ts';
import { streamPath } from './steps.ts';
import type { NamedFile, Stream, Workspace } from './workspace.ts';

/** One render, as its steps see it. */
export interface RenderRun {
  readonly context: RenderContext;
  readonly jobs: RenderJobs;
  readonly files: Workspace;
  readonly reads: Reads;
  readonly warnings: string[];
  /** What the last kbld step resolved. */
  imageLock?: ImageLock;
  /** The output of the step before. */
  stream?: Stream;
}

/** The keys of a Secret or ConfigMap. A Secret's values are masked from here on. */
export async function readObject(run: RenderRun, kind: 'Secret' | 'ConfigMap', name: string): Promise<KeyedFiles> {
  const files = await run.reads.ask(kind, name);
  if (kind === 'Secret') for (const [key, bytes] of files) run.context.sources.mask.addFile(bytes, key);
  return files;
}

/** The paths that a step reads: those that it names, else the stream, else the whole root. */
export function inputPaths(run: RenderRun, paths: readonly string[] | undefined): readonly string[] {
  return paths ?? [run.stream ? streamPath : ''];
}

/** The file at a path, or the stream for `-`. */
export function fileAt(run: RenderRun, path: string): NamedFile {
  if (path !== streamPath) return { name: path, bytes: run.files.read(path) };
  if (run.stream) return { name: run.stream.name, bytes: Buffer.from(run.stream.text) };
  throw new StrakeError('the path - names the output of the step before, and there is none', { code: 'invalid' });
}

/** Each file that is named, and those under each folder whose names match: by default YAML and JSON. */
export function documentFiles(run: RenderRun, paths: readonly string[], names = /\.(?:ya?ml|json)$/): NamedFile[] {
  const isFolder = (path: string) => path !== streamPath && run.files.require(path) === 'folder';
  const under = (folder: string) => run.files.list(folder).filter((path) => names.test(path));
  return paths.flatMap((path) => (isFolder(path) ? under(path) : [path])).map((path) => fileAt(run, path));
}
