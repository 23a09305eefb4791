import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readUserText } from '../../base/index.ts';
import { type Keyring, readKeyring } from './data-key.ts';

/** The file of age keys that sops reads whatever else is set. */
export function defaultKeysFile({ XDG_CONFIG_HOME, APPDATA = '' } = process.env, platform = process.platform): string {
  const usual = join(homedir(), platform === 'darwin' ? 'Library/Application Support' : '.config');
  return join(platform === 'win32' ? APPDATA : XDG_CONFIG_HOME || usual, 'sops', 'age', 'keys.txt');
}

/**
 * The age keys in all the places where sops looks for plain ones. As in sops, a place that cannot be read or holds a
 * damaged key does not keep the others from being tried.
 */
export async function userKeyring(): Promise<{ keyring: Keyring; problems: unknown[] }> {
  const { SOPS_AGE_KEY, SOPS_AGE_KEY_FILE } = process.env;
  const files = [SOPS_AGE_KEY_FILE || [], [defaultKeysFile()].filter(existsSync)].flat();
  const places = await Promise.allSettled([
    ...(SOPS_AGE_KEY ? [readKeyring('age', 'SOPS_AGE_KEY', SOPS_AGE_KEY)] : []),
    ...files.map(async (file) => readKeyring('age', file, readUserText(file))),
  ]);
  const keyrings = places.flatMap((place) => (place.status === 'fulfilled' ? place.value : []));
  const open = async (armored: string) => (await Promise.all(keyrings.map((one) => one.open(armored)))).find(Boolean);
  return {
    keyring: { type: 'age', holder: 'this user', open },
    problems: places.flatMap((place) => (place.status === 'rejected' ? [place.reason] : [])),
  };
}
