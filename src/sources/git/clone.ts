import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StrakeError } from '../../base/index.ts';
import type { ClaimRoom } from '../cache/cache.ts';
import { limits, tooLarge } from '../limits.ts';
import { bareEnvironment, type GitRemote } from './environment.ts';
import { gitFailure, gitRemotely, readText, runGit } from './git.ts';

/** A throw-away repository with no work tree: files leave it only through `git archive`. */
export class Clone {
  readonly #folder: string;
  readonly #claimRoom: ClaimRoom;
  #claimedBytes = 0;
  /** Where the repository turned out to be, after redirects. */
  remote: GitRemote;

  private constructor(folder: string, remote: GitRemote, claimRoom: ClaimRoom) {
    this.#folder = folder;
    this.#claimRoom = claimRoom;
    this.remote = remote;
  }

  /** `like` is a commit id, whose length tells the repository's hash. */
  static with<Result>(remote: GitRemote, like: string, use: (clone: Clone) => Promise<Result>): Promise<Result> {
    return remote.context.cache.withScratch(async (folder, claimRoom) => {
      await mkdir(join(folder, 'info'), { recursive: true });
      const clone = new Clone(folder, remote, claimRoom);
      await clone.text([
        'init',
        '--quiet',
        '--bare',
        '--template=',
        `--object-format=${like.length === 64 ? 'sha256' : 'sha1'}`,
      ]);
      // An archive must hold what a checkout would.
      await writeFile(join(folder, 'info', 'attributes'), '* -export-ignore -export-subst\n');
      return use(clone);
    });
  }

  /** Fetches one commit without its history, or the whole repository from a server that cannot do that. */
  async fetchCommit(commit: string, ref?: string): Promise<void> {
    for (const wanted of [commit, ref].filter((name) => name !== undefined)) {
      try {
        await this.#fetch(['--depth=1', '--no-tags'], [wanted]);
      } catch (error) {
        const declined =
          error instanceof StrakeError && /unadvertised|not our ref|shallow|find remote ref/.test(error.details.join());
        if (!declined) throw error;
      }
      if (await this.findCommit(commit)) return;
    }
    await this.fetchAll(commit);
  }

  /** Fetches every branch and tag; gives the full id of a commit among them. */
  async fetchAll(commit: string): Promise<string> {
    const shallow = await stat(join(this.#folder, 'shallow')).catch(() => undefined);
    await this.#fetch(shallow ? ['--unshallow'] : [], ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']);
    const found = await this.findCommit(commit);
    if (found) return found;
    throw new StrakeError(`${this.remote.address.url} has no branch, tag or commit ${commit}`, { code: 'not-found' });
  }

  async findCommit(commit: string): Promise<string | undefined> {
    const { ok, output } = await this.#run(['rev-parse', '--verify', '--quiet', `${commit}^{commit}`], readText);
    return ok ? output.trim() : undefined;
  }

  async hasFolder(commit: string, path: string): Promise<boolean> {
    return (await this.#run(['cat-file', '-t', `${commit}:${path}`], readText)).output.trim() === 'tree';
  }

  async submodules(commit: string): Promise<{ path: string; url: string; commit: string }[]> {
    // This fails where there is no .gitmodules.
    const { output } = await this.#run(
      ['config', '--null', '--no-includes', '--blob', `${commit}:.gitmodules`, '--list'],
      readText,
    );
    const settings = new Map(output.split('\0').map((line) => line.split('\n', 2) as [string, string | undefined]));
    const submodules = [];
    for (const [key, path] of settings) {
      const [, name] = /^(submodule\..*)\.path$/.exec(key) ?? [];
      const url = settings.get(`${name}.url`);
      if (!path || !url || settings.get(`${name}.update`) === 'none') continue;
      const entry = await this.#run(['--literal-pathspecs', 'ls-tree', commit, '--', path], readText);
      const pinned = /^160000 commit (\w+)/.exec(entry.output)?.[1];
      if (pinned) submodules.push({ path, url, commit: pinned });
    }
    return submodules;
  }

  text(args: string[]): Promise<string> {
    return this.read(args, readText);
  }

  async read<Output>(args: string[], read: (stdout: AsyncIterable<Buffer>) => Promise<Output>): Promise<Output> {
    const { ok, output, stderr } = await this.#run(args, read);
    if (!ok) throw gitFailure(this.remote.address.url, stderr);
    return output;
  }

  /** Without the user's settings, so that a commit gives the same bytes on every machine. */
  #run<Output>(args: string[], read: (stdout: AsyncIterable<Buffer>) => Promise<Output>) {
    return runGit(
      ['--git-dir', this.#folder, ...args],
      { env: bareEnvironment(this.#folder) },
      this.remote.context,
      read,
    );
  }

  async #fetch(flags: string[], refspecs: string[]): Promise<void> {
    const { context, address } = this.remote;
    const overLimit = new AbortController();
    const transfer = { type: 'transfer', id: this.#folder, what: address.url } as const;
    const watch = setInterval(async () => {
      const bytes = await this.#packBytes();
      if (bytes > limits.downloadBytes) overLimit.abort(tooLarge(address.url, limits.downloadBytes));
      try {
        this.#claimPacks(bytes);
      } catch (error) {
        overLimit.abort(error);
      }
      context.onEvent?.({ ...transfer, bytes, done: false });
    }, 1000);
    try {
      // Kept as one pack, whose growth is cheap to watch.
      const settings = ['fetch.unpackLimit=1', 'gc.auto=0', 'maintenance.auto=false'].flatMap((setting) => [
        '-c',
        setting,
      ]);
      const args = (url: string) => [
        '--git-dir',
        this.#folder,
        ...settings,
        'fetch',
        '--quiet',
        '--no-recurse-submodules',
        ...flags,
        '--',
        url,
        ...refspecs,
      ];
      const signal = AbortSignal.any([context.signal, overLimit.signal]);
      const { remote } = await gitRemotely({ ...this.remote, context: { ...context, signal } }, args);
      this.remote = { ...remote, context };
    } finally {
      clearInterval(watch);
    }
    const bytes = await this.#packBytes();
    this.#claimPacks(bytes);
    context.onEvent?.({ ...transfer, bytes, done: true });
  }

  /** Git writes by itself, so its room is claimed afterwards. */
  #claimPacks(bytes: number): void {
    if (bytes <= this.#claimedBytes) return;
    this.#claimRoom(bytes - this.#claimedBytes);
    this.#claimedBytes = bytes;
  }

  async #packBytes(): Promise<number> {
    const packs = join(this.#folder, 'objects', 'pack');
    const names = await readdir(packs).catch(() => []);
    const sizes = await Promise.all(
      names.map((name) =>
        stat(join(packs, name)).then(
          ({ size }) => size,
          () => 0,
        ),
      ),
    );
    return sizes.reduce((sum, size) => sum + size, 0);
  }
}
