// The files that ytt's flags name: where they are read from, and where output is written to.

import { lstatSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isUnder, listFiles, makeFolder, readUserFile, StrakeError, statUserFile, writingTo } from '../base/index.ts';
import { type InputOptions, readValueBytes } from '../installs/index.ts';
import { type OutputFile, outputBytes, type YttFile } from '../ytt/index.ts';
import { inputOptions } from './input-options.ts';

export interface ReadingFlags {
  debug?: boolean;
  allowSymlinkDestination?: string[];
  dangerousAllowAllSymlinkDestinations?: boolean;
}

export class TemplateFileReader {
  readonly options: InputOptions;
  private readonly flags: ReadingFlags;
  private hasReadStdin = false;

  constructor(flags: ReadingFlags) {
    this.flags = flags;
    this.options = inputOptions(flags, new AbortController().signal);
  }

  async readAll(references: readonly string[]): Promise<YttFile[]> {
    const files: YttFile[][] = [];
    for (const reference of references) files.push(await this.read(reference));
    return files.flat();
  }

  /** A file, a folder, a URL or `-`. `NAME=REFERENCE` gives a single file another path. */
  async read(reference: string): Promise<YttFile[]> {
    const [first = '', second, extra] = isUrl(reference) ? [reference] : reference.split('=');
    if (extra !== undefined) {
      throw new StrakeError(`'${reference}' has more than one '='`, { code: 'usage', waysOn: ['write NAME=PATH'] });
    }
    const location = second ?? first;
    const originalPath = location === '-' ? 'stdin.yml' : basename(location);
    const path = (second !== undefined && first) || originalPath;
    const stats = location === '-' || isUrl(location) ? undefined : statUserFile(location);
    if (!stats?.isFile() && !stats?.isDirectory())
      return [{ path, originalPath, content: await this.stream(location) }];

    if (lstatSync(location).isSymbolicLink()) this.checkLink(location);
    if (stats.isFile()) return [lazyFile(location, path, originalPath)];
    return listFiles(location).map((entry) => {
      if (entry.link) this.checkLink(join(location, entry.path));
      return lazyFile(join(location, entry.path), entry.path, entry.path);
    });
  }

  private async stream(location: string): Promise<Uint8Array> {
    if (location === '-' && this.hasReadStdin) {
      throw new StrakeError('standard input can be read only once', {
        code: 'usage',
        waysOn: ["give '-' to one flag"],
      });
    }
    this.hasReadStdin ||= location === '-';
    if (isUrl(location)) return (await import('./read-url.ts')).readUrlBytes(location, this.flags);
    return readValueBytes(location, this.options);
  }

  /** A link in someone else's package could otherwise put any of the user's files into the output. */
  private checkLink(link: string): void {
    if (this.flags.dangerousAllowAllSymlinkDestinations) return;
    statUserFile(link);
    const destination = realpathSync(link);
    if (this.flags.allowSymlinkDestination?.some((allowed) => isUnder(allowed, destination))) return;
    throw new StrakeError(`this is a symbolic link, to ${destination}`, {
      code: 'forbidden',
      at: { file: link },
      waysOn: [`allow it with --allow-symlink-destination ${dirname(destination)}`],
    });
  }
}

const isUrl = (reference: string) => /^https?:\/\//.test(reference);

function lazyFile(location: string, path: string, originalPath: string): YttFile {
  let bytes: Buffer | undefined;
  return {
    path,
    originalPath,
    get content() {
      bytes ??= readUserFile(location);
      return bytes;
    },
  };
}

export async function emptyFolder(folder: string, files: readonly OutputFile[]): Promise<void> {
  const paths = new Set<string>();
  const twice = files.find(({ path }) => paths.size === paths.add(path).size);
  if (twice) throw new StrakeError(`two files would be written to ${twice.path}`, { code: 'invalid' });
  if (isUnder(folder, process.cwd())) {
    throw new StrakeError(`emptying '${folder}' would delete the current folder`, { code: 'usage' });
  }
  await writingTo(folder, () => rmSync(folder, { recursive: true, force: true }));
}

/** Writes files that only the user can read, since they often hold secrets. */
export async function writeOutputFiles(
  folder: string,
  files: readonly OutputFile[],
  report: (path: string) => void,
): Promise<void> {
  await writingTo(folder, () => makeFolder(folder, 0o700));
  for (const { path, content } of files) {
    const destination = join(folder, path);
    report(destination);
    await writingTo(destination, () => {
      makeFolder(dirname(destination), 0o700);
      writeFileSync(destination, outputBytes(content), { mode: 0o700 });
    });
  }
}
