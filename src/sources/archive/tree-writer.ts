import { closeSync, constants, copyFileSync, mkdirSync, openSync, rmSync, symlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { counted, StrakeError, systemCodeOf } from '../../base/index.ts';
import type { ClaimRoom, TreeFacts } from '../cache/cache.ts';
import { blockBytes } from '../cache/sweep.ts';
import { writeAll } from '../chunks.ts';
import { limits, type UnpackLimits } from '../limits.ts';
import { pathWithin } from '../paths.ts';
import { expandsTooFar } from './gzip.ts';
import { followLink } from './links.ts';

type Node =
  { kind: 'folder'; children: Map<string, Node> } | { kind: 'file'; size: number } | { kind: 'link'; target: string };

export interface TreeOptions {
  /** The source, for messages. */
  what: string;
  /** Keeps only this folder, as the root. */
  subPath?: string;
  limits?: UnpackLimits;
  claimRoom?: ClaimRoom;
  /** Files in the cache are read-only, so that a program which edits in place fails instead of spoiling them. */
  writable?: boolean;
}

const shownWarnings = 20;

/**
 * The one way by which other people's files reach the disk. Names cannot leave the folder, links are made last and
 * only if they stay inside, and a later entry replaces an earlier one of its name.
 */
export class TreeWriter {
  readonly what: string;
  readonly limits: UnpackLimits;
  readonly #folder: string;
  readonly #options: TreeOptions;
  readonly #root = new Map<string, Node>();
  readonly #warnings: string[] = [];
  #bytes = 0;
  #entries = 0;

  constructor(folder: string, options: TreeOptions) {
    this.what = options.what;
    this.limits = options.limits ?? limits.unpack;
    this.#folder = folder;
    this.#options = options;
    mkdirSync(folder, { recursive: true });
  }

  /** Where an entry goes, from the root; undefined if it lies outside `subPath`. */
  #pathOf(name: string): string | undefined {
    if (name.length > limits.pathLength || name.split('/').some((part) => Buffer.byteLength(part) > 255)) {
      throw new StrakeError(`${this.what} holds a name that is too long: ${name.slice(0, 80)}…`, { code: 'limit' });
    }
    const path = pathWithin(name);
    if (path === undefined) {
      throw new StrakeError(`${this.what} holds '${name}', which would land outside its folder`, { code: 'invalid' });
    }
    const { subPath } = this.#options;
    if (!subPath) return path;
    return `${path}/`.startsWith(`${subPath}/`) ? path.slice(subPath.length + 1) : undefined;
  }

  /** Whether anything at or under this name would be kept. */
  wants(name: string): boolean {
    return this.#pathOf(name) !== undefined || Boolean(this.#options.subPath?.startsWith(`${name}/`));
  }

  addFolder(name: string): void {
    const path = this.#pathOf(name);
    if (path) this.#folderAt(path.split('/'));
  }

  async addFile(name: string, content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, packedMode = 0o644) {
    const path = this.#fileAt(name);
    const node = { kind: 'file' as const, size: 0 };
    const usual = packedMode & 0o100 ? 0o755 : 0o644;
    // imgpkg drops the group's and others' bits unless it is told to preserve them.
    const own = packedMode & 0o077 ? (packedMode & 0o777) | 0o400 : usual;
    const mode = this.#options.writable ? own : usual & 0o555;
    const file = path ? this.#create(path, node, (onDisk) => openSync(onDisk, 'wx', mode)) : undefined;
    try {
      for await (const chunk of content) {
        if (file === undefined) continue;
        this.#count(chunk.length);
        writeAll(file, chunk, node.size);
        node.size += chunk.length;
      }
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }

  addSymlink(name: string, target: string): void {
    const path = this.#pathOf(name);
    if (path) this.#create(path, { kind: 'link', target: target.slice(0, limits.pathLength) }, () => {});
  }

  /** A hard link becomes a copy. */
  addHardLink(name: string, target: string): void {
    const path = this.#pathOf(name);
    const from = pathWithin(target) === undefined ? undefined : this.#pathOf(target);
    if (!path || path === from) return;
    const node = from ? this.#nodeAt(from) : undefined;
    // Making way for the copy must not remove the original.
    if (!from || node?.kind !== 'file' || from.startsWith(`${path}/`) || path.startsWith(`${from}/`)) {
      this.skip(name, `its link to ${target} leads to no file in the folder`);
      return;
    }
    this.#count(node.size);
    this.#create(path, { ...node }, (to) => copyFileSync(join(this.#folder, from), to, constants.COPYFILE_EXCL));
  }

  remove(name: string): void {
    const path = this.#pathOf(name);
    if (path) this.#remove(path);
    else if (this.wants(name)) for (const child of [...this.#root.keys()]) this.#remove(child);
  }

  /** The names directly under a folder. */
  list(name: string): string[] {
    const path = this.#pathOf(name);
    const node = path === undefined ? undefined : this.#nodeAt(path);
    return node?.kind === 'folder' ? [...node.children.keys()] : [];
  }

  skip(name: string, reason: string): void {
    this.#count(0, 1);
    this.#warnings.push(`${this.what}: left out ${name}: ${reason}`);
  }

  finish(): TreeFacts {
    const { subPath } = this.#options;
    if (subPath && this.#root.size === 0) {
      throw new StrakeError(`${this.what} has no files under ${subPath}`, {
        code: 'not-found',
        waysOn: ['check subPath'],
      });
    }
    this.#makeLinks(this.#root, '');
    const warnings = this.#warnings.slice(0, shownWarnings);
    const more = this.#warnings.length - warnings.length;
    if (more > 0) warnings.push(`${this.what}: left out ${counted(more, 'more entry', 'more entries')}`);
    return { bytes: this.#bytes + this.#entries * blockBytes, warnings };
  }

  #fileAt(name: string): string | undefined {
    const path = this.#pathOf(name);
    // A `subPath` that names a file makes a folder of that one file.
    return path === '' && this.#options.subPath ? posix.basename(this.#options.subPath) : path;
  }

  #makeLinks(children: Map<string, Node>, folder: string): void {
    const linkAt = (path: string) => {
      const node = this.#nodeAt(path);
      return node?.kind === 'link' ? node.target : undefined;
    };
    for (const [name, node] of children) {
      const path = posix.join(folder, name);
      if (node.kind === 'folder') this.#makeLinks(node.children, path);
      if (node.kind !== 'link') continue;
      const end = followLink(path, { has: (at) => this.#nodeAt(at) !== undefined, linkAt });
      if ('fault' in end) this.skip(path, `its link to ${node.target} ${end.fault}`);
      // The link points at its final target, so that no link depends on another.
      else this.#onDisk(path, (onDisk) => symlinkSync(posix.relative(`/${folder}`, `/${end.path}`) || '.', onDisk));
    }
  }

  #nodeAt(path: string): Node | undefined {
    let node: Node | undefined = { kind: 'folder', children: this.#root };
    for (const part of path ? path.split('/') : [])
      node = node?.kind === 'folder' ? node.children.get(part) : undefined;
    return node;
  }

  #folderAt(parts: readonly string[]): Map<string, Node> {
    let children = this.#root;
    for (const [depth, part] of parts.entries()) {
      let node = children.get(part);
      if (node?.kind !== 'folder') {
        node = { kind: 'folder', children: new Map() };
        this.#create(parts.slice(0, depth + 1).join('/'), node, (onDisk) => mkdirSync(onDisk), children);
      }
      children = node.children;
    }
    return children;
  }

  #create<Result>(
    path: string,
    node: Node,
    make: (onDisk: string) => Result,
    siblings = this.#folderAt(path.split('/').slice(0, -1)),
  ): Result {
    this.#count(0, 1);
    if (siblings.has(posix.basename(path))) this.#remove(path);
    siblings.set(posix.basename(path), node);
    return this.#onDisk(path, make);
  }

  #onDisk<Result>(path: string, make: (onDisk: string) => Result): Result {
    try {
      return make(join(this.#folder, path));
    } catch (cause) {
      const reason =
        systemCodeOf(cause) === 'EEXIST' ? 'another name differs from it only in case' : systemCodeOf(cause);
      throw new StrakeError(`${this.what}: cannot write ${path}: ${reason}`, { code: 'unavailable', cause });
    }
  }

  #remove(path: string): void {
    const parent = this.#nodeAt(path.split('/').slice(0, -1).join('/'));
    if (parent?.kind !== 'folder' || !parent.children.delete(posix.basename(path))) return;
    rmSync(join(this.#folder, path), { recursive: true, force: true });
  }

  #count(bytes: number, entries = 0): void {
    this.#bytes += bytes;
    this.#entries += entries;
    if (this.#bytes > this.limits.bytes) throw expandsTooFar(this.what, this.limits.bytes);
    if (bytes > 0) this.#options.claimRoom?.(bytes);
    if (this.#entries <= this.limits.entries) return;
    throw new StrakeError(`${this.what} holds more than the limit of ${this.limits.entries} files`, { code: 'limit' });
  }
}
