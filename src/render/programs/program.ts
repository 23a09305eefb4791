import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import {
  findProgram,
  formatDuration,
  goMemorySettings,
  inTurn,
  memoryLimits,
  Slots,
  StrakeError,
  withPrivateFolder,
} from '../../base/index.ts';
import { type ProgramOptions, readAll, runProgram } from '../../sources/index.ts';
import type { ProgramLimits, RenderContext } from '../context.ts';
import type { RenderRun } from '../run.ts';
import type { Workspace } from '../workspace.ts';

export type ProgramContext = Pick<RenderContext, 'sources' | 'limits'>;

type ProgramName = 'helm' | 'kustomize' | 'cue';

const origins: Record<ProgramName, { condaPackage: string; page: string }> = {
  helm: { condaPackage: 'kubernetes-helm', page: 'https://helm.sh/docs/intro/install/' },
  kustomize: { condaPackage: 'kustomize', page: 'https://kubectl.docs.kubernetes.io/installation/kustomize/' },
  cue: { condaPackage: 'cue', page: 'https://cuelang.org/docs/introduction/installation/' },
};

const defaultLimits: ProgramLimits = { timeoutMs: 120_000, maxOutputBytes: 128 * 2 ** 20 };

/** What a user's own programs need to start, and to fetch a remote base or a module as that user. */
const userVariables =
  /^(?:PATH|HOME|SSH_AUTH_SOCK|GIT_SSH(?:_COMMAND)?|GIT_SSL_CA\w+|SSL_CERT_\w+|CUE_REGISTRY|(?:https?|no)_proxy)$/i;

/** Nothing can listen on port 0. */
const deadProxy = 'http://127.0.0.1:0';

/** For tenants' programs. Six that render ordinary charts fit in the memory that they share. */
const slots = /* @__PURE__ */ new Slots(6, 1 / 2);

/** One run of an outside program, with a private folder that lasts as long as `use` does. */
export function withProgram(
  name: ProgramName,
  run: RenderRun,
  use: (program: Program) => Promise<string>,
): Promise<string> {
  return withProgramAt(findProgram(name), name, run.context, use);
}

/** The same outside a pipeline. `path` is where the program was found, if anywhere. */
export async function withProgramAt<Result>(
  path: string | undefined,
  name: ProgramName,
  context: ProgramContext,
  use: (program: Program) => Promise<Result>,
): Promise<Result> {
  if (!path) {
    const { condaPackage, page } = origins[name];
    throw new StrakeError(`the program ${name} is not on PATH`, {
      code: 'missing-program',
      waysOn: [`install it with: micromamba install -c conda-forge ${condaPackage}`, `or as its makers say: ${page}`],
    });
  }
  return withPrivateFolder((scratch) => use(new Program(resolve(path), scratch, context)));
}

export class Program {
  readonly #path: string;
  readonly #scratch: string;
  readonly #context: ProgramContext;
  /** What messages should call the files that were handed over. */
  readonly #inputs: string[] = [];

  constructor(path: string, scratch: string, context: ProgramContext) {
    this.#path = path;
    this.#scratch = scratch;
    this.#context = context;
  }

  /** The root as the program should see it: in place where nothing is changed or to be changed, else a private copy. */
  root(files: Workspace, { writable, only }: { writable?: boolean; only?: readonly string[] } = {}): string {
    let { root } = files;
    if (writable || files.changed) {
      root = join(this.#scratch, 'root');
      mkdirSync(root);
      files.copyTo(root, only);
    } else if (this.#context.sources.tenantGuard) files.checkLinks();
    return root;
  }

  /** Hands over a file that only this user can read, and gives its path. */
  privateFile(name: string, content: Uint8Array | string, extension = '.yaml'): string {
    const path = join(this.#scratch, `strake-input-${this.#inputs.length}${extension}`);
    writeFileSync(path, content, { mode: 0o600 });
    this.#inputs.push(name);
    return path;
  }

  /** Hands over a folder of files, by their paths within it, and gives its path. */
  privateFolder(files: Iterable<readonly [path: string, content: Uint8Array | string]>): string {
    const folder = mkdtempSync(join(this.#scratch, 'folder-'));
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { mode: 0o600 });
    }
    return folder;
  }

  /** Gives the standard output. The program, and any that it started, end with the signal or at a limit. */
  async output(args: readonly string[], root = this.#scratch, variables: NodeJS.ProcessEnv = {}): Promise<string> {
    const { tenant, signal } = this.#context.sources;
    if (!tenant) return this.#output(args, root, variables);
    const { id, budget } = tenant;
    const job = { name: basename(this.#path), tenant: id, budget, isGo: true };
    return inTurn(slots, { name: job.name, tenant, signal }, () =>
      this.#output(args, root, { ...variables, ...goMemorySettings() }, job),
    );
  }

  async #output(
    args: readonly string[],
    root: string,
    variables: NodeJS.ProcessEnv,
    job?: ProgramOptions['job'],
  ): Promise<string> {
    const { sources, limits } = this.#context;
    const { timeoutMs, maxOutputBytes } = { ...defaultLimits, ...limits };
    const outputBytes = job ? memoryLimits().outputMb * 2 ** 20 : maxOutputBytes;
    const tooSlow = new AbortController();
    const timer = setTimeout(() => {
      tooSlow.abort(new StrakeError(`stopped after ${formatDuration(timeoutMs)}`, { code: 'timeout' }));
    }, timeoutMs);
    const signal = AbortSignal.any([sources.signal, tooSlow.signal]);
    const options = {
      cwd: root,
      env: { ...this.#environment(), ...variables },
      // A tenant's program can start no other. In a session of its own, its low priority would count for nothing.
      detached: !job,
      killSignal: 'SIGKILL' as const,
      job,
      signal,
    };
    try {
      const read = (stdout: AsyncIterable<Buffer>) => readAll(stdout, 'the output', outputBytes);
      const { ok, output, stderr } = await runProgram(this.#path, args, options, read);
      if (ok) return output.toString();
      throw this.#refusal(stderr, root);
    } finally {
      clearTimeout(timer);
    }
  }

  #environment(): NodeJS.ProcessEnv {
    const home = join(this.#scratch, 'home');
    const own = {
      KUBECONFIG: join(home, 'no-kubeconfig'),
      TMPDIR: this.#scratch,
      ...Object.fromEntries(['CACHE', 'CONFIG', 'DATA'].map((kind) => [`HELM_${kind}_HOME`, home])),
    };
    if (this.#context.sources.tenantGuard) {
      // Each step checks what it is asked to read. As a second guard, the program finds no git and has no way to the
      // network.
      return { ...own, HOME: home, PATH: home, HTTP_PROXY: deadProxy, HTTPS_PROXY: deadProxy, CUE_REGISTRY: 'none' };
    }
    return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => userVariables.test(name))), ...own };
  }

  #refusal(stderr: string, root: string): StrakeError {
    let text = stderr.replace(/[^\s"']*strake-input-(\d+)\.\w+/g, (path, index) => this.#inputs[index] ?? path);
    if (root !== dirname(root)) text = text.replaceAll(join(root, '/'), '').replaceAll(root, '.');
    const lines = text.split('\n').filter((line) => line.trim() && !line.startsWith('Use --debug flag'));
    // The lines before the one that starts with "Error:" are warnings.
    const headline = lines.findIndex((line) => line.startsWith('Error: '));
    const [message = 'the program failed', ...details] = lines.slice(Math.max(0, headline));
    return new StrakeError(message.replace(/^Error: /, ''), { code: 'invalid', details });
  }
}
