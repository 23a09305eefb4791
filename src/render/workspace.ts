import { chmodSync, copyFileSync, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { isUnder, listFiles, nearest, readUserFile, realPath, StrakeError, uniqueBy } from '../base/index.ts';

/**
 * The fetched files as steps see them, by paths from the root. The folder is shared and never written to: what a step
 * changes, decrypted files above all, is kept in memory.
 */
export class Workspace {
  readonly root: string;
  /** Null marks a file that was removed. */
  readonly #changes = new Map<string, Uint8Array | null>();

  constructor(folder: string) {
    this.root = realPath(folder);
  }

  get changed(): boolean {
    return this.#changes.size > 0;
  }

  /** So it is for a user's own chart or kustomization, which may reach its neighbours. Such a root must never be listed. */
  get isWholeDisk(): boolean {
    return this.root === dirname(this.root);
  }

  kindOf(path: string): 'file' | 'folder' | undefined {
    const change = this.#changes.get(path);
    if (change !== undefined) return change ? 'file' : undefined;
    const real = this.#realPath(path);
    if (real !== undefined) return statSync(real).isDirectory() ? 'folder' : 'file';
    return [...this.#changes.keys()].some((file) => file.startsWith(`${path}/`)) ? 'folder' : undefined;
  }

  /** Like `kindOf`, for a path that must be there. */
  require(path: string): 'file' | 'folder' {
    const kind = this.kindOf(path);
    if (kind) return kind;
    if (this.isWholeDisk) throw new StrakeError(`${join(this.root, path)} does not exist`, { code: 'not-found' });
    const present = this.list('');
    const meant = nearest(path, new Set([...present, ...present.map(posix.dirname)]));
    const tops = [...new Set(present.map((file) => file.replace(/\/.*/s, '/')))].slice(0, 20);
    throw new StrakeError(`${path} is not among the fetched files`, {
      code: 'not-found',
      waysOn: [meant ? `did you mean ${meant}?` : `paths start from a root that holds ${tops.join(', ') || 'nothing'}`],
    });
  }

  /** The file itself, or those under a folder, sorted. A link to a folder is not entered. */
  list(path: string): string[] {
    if (this.require(path) === 'file') return [path];
    const prefix = path && `${path}/`;
    const stored = (this.#realPath(path) ? listFiles(join(this.root, path)) : [])
      .filter((entry) => !entry.link || this.kindOf(prefix + entry.path) === 'file')
      .map((entry) => prefix + entry.path);
    const all = new Set([...stored, ...[...this.#changes.keys()].filter((file) => file.startsWith(prefix))]);
    return [...all].filter((file) => this.#changes.get(file) !== null).sort();
  }

  read(path: string): Uint8Array {
    this.require(path);
    return this.#changes.get(path) ?? readUserFile(join(this.root, path), path);
  }

  write(path: string, bytes: Uint8Array): void {
    this.#changes.set(path, bytes);
  }

  remove(path: string): void {
    this.#changes.set(path, null);
  }

  /** Refuses a link that leaves the root, before a program that follows links is let in. */
  checkLinks(): void {
    for (const { path, link } of listFiles(this.root)) if (link) this.#realPath(path);
  }

  /** A copy with the changes made, whose links all stay inside it. `only` names the folders to copy, if not all. */
  copyTo(folder: string, only: readonly string[] = ['']): void {
    const place = (path: string) => {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      return join(folder, path);
    };
    const links: { path: string; target: string }[] = [];
    const entries = only.flatMap((part) =>
      listFiles(join(this.root, part)).map(({ path, link }) => ({ path: posix.join(part, path), link })),
    );
    for (const { path, link } of uniqueBy(entries, (entry) => entry.path)) {
      const real = link ? this.#realPath(path) : join(this.root, path);
      if (real === undefined || this.#changes.has(path)) continue;
      if (link) links.push({ path, target: relative(dirname(join(this.root, path)), real) || '.' });
      else {
        copyFileSync(real, place(path));
        chmodSync(join(folder, path), 0o600);
      }
    }
    for (const { path, target } of links) symlinkSync(target, place(path));
    for (const [path, bytes] of this.#changes) if (bytes) writeFileSync(place(path), bytes, { mode: 0o600 });
  }

  #realPath(path: string): string | undefined {
    let real: string;
    try {
      real = realPath(join(this.root, path));
    } catch {
      return undefined;
    }
    if (isUnder(this.root, real)) return real;
    throw new StrakeError('a link leads out of the fetched files', { code: 'forbidden', at: { file: path } });
  }
}

/** YAML on its way from one step to the next. */
export interface Stream {
  /** What messages call it. */
  name: string;
  text: string;
}

export interface NamedFile {
  name: string;
  bytes: Uint8Array;
}
