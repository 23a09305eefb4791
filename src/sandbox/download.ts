import { chmod, mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { StrakeError } from '../base/index.ts';
import { Mask } from '../mask/index.ts';
import { Cache, download, fetchSource, networkFromEnv, type SourceContext } from '../sources/index.ts';
import type { InstallOptions } from './conda.ts';
import type { Release } from './releases.ts';

/** Nothing appears at `destination` unless the download matched its published digest. */
export async function downloadRelease(release: Release, destination: string, options: InstallOptions): Promise<void> {
  const { url, member } = release;
  const { env, signal = new AbortController().signal, onProgress } = options;
  onProgress?.(`downloading ${url}`);
  await mkdir(dirname(destination), { recursive: true });
  const scratch = await mkdtemp(`${destination}.`);
  try {
    // A cache of its own, so that the program is on the disk only once afterwards.
    const cache = new Cache({ folder: scratch });
    const context = {
      mask: new Mask(),
      cache,
      signal,
      network: networkFromEnv(env),
      ambientCredentials: false,
      tenantGuard: false,
    };
    const sha256 = await publishedDigest(release, context);
    const { folder } = await fetchSource({ kind: 'http', url, sha256, subPath: member }, context);
    const program = join(folder, basename(member ?? url));
    await chmod(program, 0o755);
    await rename(program, destination);
  } catch (error) {
    if (signal.aborted || !(error instanceof StrakeError)) throw error;
    throw new StrakeError(error.message, {
      code: error.code === 'unverified' ? error.code : 'unavailable',
      details: error.details,
      waysOn: ['put the program on PATH, or install micromamba'],
      cause: error,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function publishedDigest({ url, digestsUrl }: Release, context: SourceContext): Promise<string> {
  const file = basename(url);
  const list = await readFile((await download(digestsUrl, context)).file, 'utf8');
  const entries = list.split('\n').map((line) => line.trim().split(/[\s*]+/));
  const [digest] = entries.find(([digest = '', name = file]) => /^[\da-f]{64}$/.test(digest) && name === file) ?? [];
  if (digest) return digest;
  throw new StrakeError(`${digestsUrl} has no digest for ${file}`, { code: 'unverified' });
}
