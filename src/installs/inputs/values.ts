import { readUserFile, StrakeError, statUserFile } from '../../base/index.ts';
import type { ValuesFile } from '../../render/index.ts';
import { decrypted, type InputFile, readLocalInput } from './files.ts';
import { type InputOptions, localPath } from './options.ts';
import { readPipe, refuseEmptyPipe } from './pipes.ts';

/** Files of values or patches, decrypted where sops encrypted them. `-` is standard input. */
export async function readValuesFiles(paths: readonly string[], options: InputOptions): Promise<ValuesFile[]> {
  const files: InputFile[] = [];
  for (const path of paths) {
    if (path !== '-' && statUserFile(localPath(path, options), path).isDirectory())
      throw new StrakeError(`${path} is a folder`, { code: 'usage', waysOn: ['name each file'] });
    files.push(...(await readSettings(path, options)));
  }
  return files.map(({ name, text, secret }) => ({ name, content: text, secret }));
}

/** A file, folder or pipe of values or other settings, decrypted. */
export async function readSettings(path: string, options: InputOptions): Promise<InputFile[]> {
  const files = await readLocalInput(path, options);
  for (const { piped, text } of files) if (piped) refuseEmptyPipe(path, text);
  return decrypted(files, options);
}

/** A file or pipe that is one value, byte for byte: it may be binary, or begin with a byte order mark. */
export async function readValueBytes(path: string, options: InputOptions): Promise<Buffer> {
  const place = localPath(path, options);
  const stats = path === '-' ? undefined : statUserFile(place, path);
  if (stats?.isFile() || stats?.isDirectory()) return readUserFile(place, path);
  const { bytes } = await readPipe(path, options);
  refuseEmptyPipe(path, bytes.toString());
  return bytes;
}
