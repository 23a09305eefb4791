import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeText, listFiles, readUserText, statUserFile } from '../../base/index.ts';
import { holdsCiphertext } from '../../manifest/index.ts';
import { type InputOptions, localPath } from './options.ts';
import { readPipe } from './pipes.ts';

export interface InputFile {
  /** What messages call it. */
  name: string;
  text: string;
  /** It came down a pipe, from a program that may have failed. */
  piped?: boolean;
  /** It was downloaded, so someone else may have written it. */
  remote?: boolean;
  /** It was decrypted. */
  secret?: boolean;
}

export const imageLockPath = '.imgpkg/images.yml';

/** A URL, or one of git's own forms of address. */
export function isAddress(reference: string): boolean {
  return /^(?:git::|git\+)?[a-z][a-z\d]*:\/\/|^git::|^[\w.-]+@[\w.-]+:/.test(reference);
}

export function isArchiveName(path: string): boolean {
  return /\.(?:tgz|tar\.gz|tar|zip)$/.test(path);
}

/** What a folder is, if it is more than manifests. A bundle may hold a chart or a kustomization at its root. */
export function packagingOf(folder: string): 'chart' | 'kustomization' | 'bundle' | undefined {
  const holds = (...names: string[]) => names.some((name) => existsSync(join(folder, name)));
  if (holds('Chart.yaml')) return 'chart';
  if (holds('kustomization.yaml', 'kustomization.yml', 'Kustomization')) return 'kustomization';
  return holds(imageLockPath) ? 'bundle' : undefined;
}

/** A file, a folder's manifests, a pipe, or standard input for `-`. */
export async function readLocalInput(path: string, options: InputOptions): Promise<InputFile[]> {
  const place = localPath(path, options);
  const stats = path === '-' ? undefined : statUserFile(place, path);
  if (stats?.isDirectory() || stats?.isFile()) return readManifestFiles(place, path, options);
  const { name, bytes } = await readPipe(path, options);
  return [{ name, text: decodeText(bytes, name), piped: true }];
}

/** A file, or the YAML and JSON files under a folder in kapp's order. As in kapp, a link to a folder is not followed. */
export function readManifestFiles(place: string, name: string, { onNotice }: InputOptions): InputFile[] {
  if (!statUserFile(place, name).isDirectory()) return [{ name, text: readUserText(place, name) }];
  return listFiles(place).flatMap(({ path, link }) => {
    const shown = `${name.replace(/\/$/, '')}/${path}`;
    if (link && leadsToFolder(join(place, path))) {
      onNotice?.('notice', `${shown} is a link to a folder and is left out; name it with -f to include it`);
      return [];
    }
    // `.sops.yaml` is sops's own configuration.
    const isManifest = /\.(?:ya?ml|json)$/.test(path) && basename(path) !== '.sops.yaml';
    return isManifest ? [{ name: shown, text: readUserText(join(place, path), shown) }] : [];
  });
}

export function leadsToFolder(link: string): boolean {
  try {
    return statUserFile(link).isDirectory();
  } catch {
    return false;
  }
}

/** The files, with those that sops encrypted in the clear. */
export async function decrypted(files: readonly InputFile[], { mask, signal }: InputOptions): Promise<InputFile[]> {
  const clear: InputFile[] = [];
  for (const file of files) {
    const sops = holdsCiphertext(file.text) ? await import('./sops.ts') : undefined;
    const text = await sops?.decryptAsUser(file, mask, signal);
    clear.push(text === undefined ? file : { ...file, text, secret: true });
  }
  return clear;
}
