import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { basename, join } from 'node:path';
import { decodeText, listFiles, type Position, readUserText, StrakeError, statUserFile } from '../base/index.ts';
import { holdsCiphertext, isBlank } from '../manifest/index.ts';
import { mask, printNotice } from './output.ts';
import { readPipeBytes } from './read-pipe.ts';
import { yttAnnotationLine } from './ytt-marks.ts';

export interface InputFile {
  /** What messages call it. */
  name: string;
  text: string;
  /** A program wrote it just now. */
  piped?: boolean;
  /** It was downloaded, so someone else may have written it. */
  remote?: boolean;
  /** It was decrypted. */
  secret?: boolean;
}

export const imageLockPath = '.imgpkg/images.yml';

/** What a folder is, if it is more than manifests. A bundle may hold a chart or a kustomization at its root. */
export function packagingOf(folder: string): 'chart' | 'kustomization' | 'bundle' | undefined {
  const holds = (...names: string[]) => names.some((name) => existsSync(join(folder, name)));
  if (holds('Chart.yaml')) return 'chart';
  if (holds('kustomization.yaml', 'kustomization.yml', 'Kustomization')) return 'kustomization';
  return holds(imageLockPath) ? 'bundle' : undefined;
}

/** A file, a folder's manifests, a pipe, or standard input for `-`. */
export async function readLocalInput(path: string, signal: AbortSignal): Promise<InputFile[]> {
  const stats = path === '-' ? undefined : statUserFile(path);
  if (stats?.isDirectory()) return readManifestFolder(path);
  return [stats?.isFile() ? readInputFile(path) : await readPipe(path, signal)];
}

/** The YAML and JSON files under a folder, in kapp's order. As in kapp, a link to a folder is not followed. */
export function readManifestFolder(folder: string, name = folder): InputFile[] {
  return listFiles(folder).flatMap(({ path, link }) => {
    const shown = `${name.replace(/\/$/, '')}/${path}`;
    // `.sops.yaml` is sops's own configuration.
    const isManifest = /\.(?:ya?ml|json)$/.test(path) && basename(path) !== '.sops.yaml';
    if (link && leadsToFolder(join(folder, path))) {
      printNotice('notice', `${shown} is a link to a folder and is left out; name it with -f to include it`);
      return [];
    }
    return isManifest ? [readInputFile(join(folder, path), shown)] : [];
  });
}

function leadsToFolder(link: string): boolean {
  try {
    return statUserFile(link).isDirectory();
  } catch {
    return false;
  }
}

export function readInputFile(path: string, name = path): InputFile {
  return { name, text: readUserText(path, name) };
}

async function readPipe(path: string, signal: AbortSignal): Promise<InputFile> {
  const { name, bytes } = await readPipeBytes(path, signal);
  return { name, text: decodeText(bytes, name), piped: true };
}

/** Where the first ytt annotation of these files stands, if they are templates. */
export function firstYttAnnotation(files: readonly InputFile[]): Position | undefined {
  for (const { name, text } of files) {
    const line = yttAnnotationLine(text);
    if (line) return { file: name, line };
  }
  return undefined;
}

/** The files, with those that sops encrypted in the clear. */
export async function decrypted(files: readonly InputFile[], signal: AbortSignal): Promise<InputFile[]> {
  const clear: InputFile[] = [];
  for (const file of files) {
    const sops = holdsCiphertext(file.text) ? await import('./decrypt.ts') : undefined;
    const text = await sops?.decryptAsUser(file, mask, signal);
    clear.push(text === undefined ? file : { ...file, text, secret: true });
  }
  return clear;
}

/** A file or pipe of values, decrypted. An empty pipe is a producer that failed, and would reset every value. */
export async function readValuesInput(path: string, signal: AbortSignal): Promise<InputFile[]> {
  const files = await readLocalInput(path, signal);
  for (const { piped, text } of files) if (piped) refuseEmptyPipe(path, text);
  return decrypted(files, signal);
}

export function refuseEmptyPipe(path: string, text: string): void {
  if (!isBlank(text) || path === devNull) return;
  throw new StrakeError('nothing came down this pipe', {
    code: 'invalid',
    at: { file: path === '-' ? 'stdin' : path },
    waysOn: ['check what produced it', 'if it has nothing to give, leave it out or have it print a comment'],
  });
}
