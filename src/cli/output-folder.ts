import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  cacheDir,
  counted,
  isUnder,
  listFiles,
  makeFolder,
  realPath,
  StrakeError,
  statUserFile,
} from '../base/index.ts';
import { copyEntries, stagingPrefix } from '../sources/index.ts';

const maxListed = 10;

/** Makes `output` a copy of `folder`, and gives the number of files. */
export async function writeOutputFolder(folder: string, output: string, force: boolean): Promise<number> {
  if (existsSync(output) && !statUserFile(output).isDirectory()) {
    throw new StrakeError('this is a file, where a folder is expected', { code: 'usage', at: { file: output } });
  }
  makeFolder(output);
  const files = await claimOutputFolder(folder, output, force);
  for (const name of readdirSync(output)) rmSync(join(output, name), { recursive: true, force: true });
  copyEntries(folder, realPath(output));
  return files;
}

/**
 * Notes that the files of `folder` are about to replace those of `output`, and gives their number. What an earlier fetch
 * or pull put there may go; a file that someone else made or changed stops it, unless it is forced.
 */
export async function claimOutputFolder(folder: string, output: string, force: boolean): Promise<number> {
  const target = realPath(output);
  const record = join(cacheDir(), 'outputs', createHash('sha256').update(target).digest('hex'));
  const fresh = await stampsOf(folder, target);
  const isChecked = !force || isUnder(target, realPath('.'));
  const present = isChecked ? await stampsOf(target, target) : new Map<string, string>();
  const ours = new Set([...fresh.keys(), ...(existsSync(record) ? readFileSync(record, 'utf8').split('\n') : [])]);
  const foreign = [...present].filter(([stamp]) => !ours.has(stamp)).map(([, path]) => path);
  if (foreign.length > 0) {
    throw new StrakeError(`${output} holds ${counted(foreign.length, 'file')} that no fetch wrote`, {
      code: 'exists',
      details: foreign.slice(0, maxListed),
      waysOn: ['name an empty folder', 'or empty this one with --force, unless it holds the working folder'],
    });
  }
  makeFolder(dirname(record));
  // The present files stay in the record, in case this process is killed before they are gone.
  writeFileSync(record, [...present.keys(), ...fresh.keys()].join('\n'), { mode: 0o600 });
  return fresh.size;
}

/** Each file's path, by a digest of its place under `target` and its content. */
async function stampsOf(folder: string, target: string): Promise<Map<string, string>> {
  const stamps = new Map<string, string>();
  for (const { path, link } of listFiles(folder)) {
    if (path.startsWith(stagingPrefix)) continue;
    const hash = createHash('sha256').update(`${join(target, path)}\0`);
    if (link) hash.update(readlinkSync(join(folder, path)));
    else for await (const chunk of createReadStream(join(folder, path))) hash.update(chunk);
    stamps.set(hash.digest('base64url'), path);
  }
  return stamps;
}
