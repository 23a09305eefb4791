import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  canonicalJson,
  findProgram,
  formatPosition,
  isObject,
  type Json,
  messageOf,
  StrakeError,
  valueAt,
  withPrivateFolder,
} from '../../base/index.ts';
import { isEncrypted, parseYaml, staysEncrypted } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import { readAll, runProgram } from '../../sources/index.ts';
import { decryptDocuments, decryptEachFile, splitDocuments } from './decrypt.ts';
import { defaultKeysFile, userKeyring } from './user-keys.ts';

interface EncryptedFile {
  name: string;
  text: string;
  /** Someone else may have written it. */
  remote?: boolean;
}

/**
 * Decrypts a YAML or JSON text with the user's own keys: age keys here, any other through the sops program. Resources
 * that are decrypted in the cluster stay as they are. Undefined if there is nothing to decrypt.
 */
export async function decryptAsUser(file: EncryptedFile, mask: Mask, signal: AbortSignal): Promise<string | undefined> {
  const { name, text } = file;
  if (!parseYaml(text, name).some((value) => isEncrypted(value) && !staysEncrypted(value))) return undefined;
  const stays = (document: string) => staysEncrypted(parseYaml(document, name)[0]);
  return decryptEachFile(text, name, async (documents) => {
    const clear = documents.every(stays) ? documents : await decryptFile(documents, file, mask, signal);
    return documents.map((document, index) => (stays(document) ? document : (clear[index] ?? '')));
  });
}

async function decryptFile(
  documents: string[],
  file: EncryptedFile,
  mask: Mask,
  signal: AbortSignal,
): Promise<string[]> {
  const { keyring, problems } = await userKeyring();
  try {
    return await decryptDocuments(documents, file.name, keyring, mask);
  } catch (error) {
    if (!(error instanceof StrakeError) || error.code !== 'unauthorized') throw error;
    const { clear, complaints } = await askProgram({ ...file, text: documents.join('---\n') }, signal);
    if (clear !== undefined) {
      addDecrypted(mask, parseYaml(documents.join('---\n'), file.name), parseYaml(clear, file.name));
      return splitDocuments(clear);
    }
    throw new StrakeError('sops encrypted this file, and no key at hand opens it', {
      code: 'unauthorized',
      at: { file: file.name },
      details: [...error.details, ...problems.map(describeProblem), ...complaints],
      waysOn: [
        `give its age key in SOPS_AGE_KEY, in the file that SOPS_AGE_KEY_FILE names, or in ${defaultKeysFile()}`,
        'for any other kind of key, see that sops --decrypt can open it',
      ],
    });
  }
}

/** A file may have only some of its values encrypted, and only those are secret. */
function addDecrypted(mask: Mask, sealed: Json | undefined, clear: Json | undefined, key = ''): void {
  // sops drops the items that stand for comments, so those of a list need not be in the same places.
  const isAligned = Array.isArray(sealed) && Array.isArray(clear) && sealed.length === clear.length;
  if (isAligned) for (const [index, item] of clear.entries()) addDecrypted(mask, sealed[index], item, key);
  else if (isObject(clear)) for (const name in clear) addDecrypted(mask, valueAt(sealed, name), clear[name], name);
  else if (canonicalJson(sealed) !== canonicalJson(clear)) mask.add(clear, key);
}

function describeProblem(problem: unknown): string {
  const place = problem instanceof StrakeError && problem.at ? `${formatPosition(problem.at)}: ` : '';
  return place + messageOf(problem);
}

async function askProgram(
  { text, remote }: EncryptedFile,
  signal: AbortSignal,
): Promise<{ clear?: string; complaints: string[] }> {
  const sops = findProgram('sops');
  if (!sops) return { complaints: ['the program sops is not on PATH'] };
  // sops sends the user's token to whichever Vault the file names.
  if (remote && /vault_address/.test(JSON.stringify(parseYaml(text, ''))))
    return { complaints: ['it was downloaded and names a Vault, so sops was not run on it'] };
  return withPrivateFolder(async (folder) => {
    const path = join(folder, /^\s*\{/.test(text) ? 'encrypted.json' : 'encrypted.yaml');
    writeFileSync(path, text);
    const read = (stdout: AsyncIterable<Buffer>) => readAll(stdout, 'the output of sops');
    const { ok, output, stderr } = await runProgram(sops, ['--decrypt', path], { signal }, read);
    const lines = stderr.split('\n').filter((line) => line.trim());
    return { clear: ok ? output.toString() : undefined, complaints: lines.slice(0, 20).map((line) => `sops: ${line}`) };
  });
}
