import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { messageOf, StrakeError, systemCodeOf } from './error.ts';
import { decodeText } from './text.ts';

export interface FolderEntry {
  /** From the folder that was listed, with forward slashes. */
  path: string;
  /** A symbolic link, to whatever: it is listed and never entered, so no loop can form. */
  link: boolean;
}

/** The files and links under a folder, sorted by path. What macOS adds to hold a file's attributes is no file of the user's. */
export function listFiles(folder: string): FolderEntry[] {
  const entries: FolderEntry[] = [];
  const visit = (prefix: string) => {
    const place = join(folder, prefix);
    for (const entry of explaining(place, () => readdirSync(place, { withFileTypes: true }))) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) visit(`${path}/`);
      else if (entry.isSymbolicLink()) entries.push({ path, link: true });
      else if (entry.isFile() && !isAppleDouble(place, entry.name)) entries.push({ path, link: false });
    }
  };
  visit('');
  return entries.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** macOS puts `._NAME` beside NAME in a tar or zip archive, and on a volume that is not Apple's. */
function isAppleDouble(folder: string, name: string): boolean {
  return name.startsWith('._') && readUserFile(join(folder, name)).toString('hex', 0, 4) === '00051607';
}

/** With links resolved, and in the disk's own case, so that paths can be compared on macOS too. */
export function realPath(path: string): string {
  return realpathSync.native(resolve(path));
}

/** Whether a path is the folder or lies under it. Links are not resolved. */
export function isUnder(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Like `readFileSync`, with a failure that the user can act on. `name` is what messages call the file. */
export function readUserFile(path: string, name = path): Buffer {
  return explaining(name, () => readFileSync(path));
}

export function readUserText(path: string, name = path): string {
  return decodeText(readUserFile(path, name), name);
}

export function statUserFile(path: string, name = path): Stats {
  return explaining(name, () => statSync(path));
}

/** Gives `use` a folder that only this user can enter, and removes it afterwards. */
export async function withPrivateFolder<Result>(use: (folder: string) => Result | Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'strake-')));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const reasons: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EISDIR: 'this is a folder, where a file is expected',
  EACCES: 'permission to read it is denied',
  ELOOP: 'the link leads back to itself',
  ERR_FS_FILE_TOO_LARGE: 'the file is too large to read',
};

function explaining<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    const system = systemCodeOf(cause) ?? '';
    const code = system === 'ENOENT' || system === 'ENOTDIR' ? 'not-found' : 'invalid';
    throw new StrakeError(reasons[system] ?? `it cannot be read: ${messageOf(cause)}`, { code, at: { file }, cause });
  }
}

const writeReasons: Record<string, string> = {
  EEXIST: 'a file is where a folder is needed',
  ENOTDIR: 'a file is where a folder is needed',
  EISDIR: 'a folder is where a file is needed',
};

/** Runs what writes to a place of the user's, with a failure that the user can act on. */
export async function writingTo<Result>(file: string, write: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await write();
  } catch (cause) {
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    const reason = writeReasons[systemCodeOf(cause) ?? ''] ?? cause.message;
    throw new StrakeError(`it cannot be written: ${reason}`, { code: 'invalid', at: { file }, cause });
  }
}

/**
 * Makes a folder and its parents, and gives the first that was missing. Node's own recursive `mkdir` never returns where
 * a file system says that a parent which exists is missing, as `/proc` and a deleted working folder do.
 */
export function makeFolder(path: string, mode?: number): string | undefined {
  const isFolder = () => statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (isFolder()) return undefined;
  const first = dirname(path) === path ? undefined : makeFolder(dirname(path), mode);
  try {
    mkdirSync(path, { mode });
  } catch (error) {
    // Another process may have made the folder in the meantime.
    if (isFolder()) return first;
    throw error;
  }
  return first ?? path;
}

/** Also makes the file's folder. */
export function writeUserFile(file: string, text: string, options?: { mode: number }): Promise<void> {
  return writingTo(file, () => {
    makeFolder(dirname(file));
    writeFileSync(file, text, options);
  });
}
