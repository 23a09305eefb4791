import type { Json } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import type { Stream } from '../workspace.ts';
import { type Keyring, readKeyring } from './data-key.ts';
import { decryptDocuments, decryptEachFile, splitDocuments } from './decrypt.ts';

export interface DecryptRequest {
  keys: { type: Keyring['type']; holder: string; text: string };
  /** Files that must all be encrypted. */
  files: readonly Stream[];
  /** The output of the step before. Any of its documents may be encrypted. */
  stream: Stream | undefined;
}

export interface Decrypted {
  files: Stream[];
  stream: string | undefined;
  /** The values that were sealed, for the caller's mask. */
  secrets: [value: Json | undefined, key?: string][];
}

export async function decryptAll({ keys, files, stream }: DecryptRequest): Promise<Decrypted> {
  const keyring = await readKeyring(keys.type, keys.holder, keys.text);
  const result: Decrypted = { files: [], stream: undefined, secrets: [] };
  const collector: Pick<Mask, 'add'> = { add: (...secret) => void result.secrets.push(secret) };
  const decrypt = (documents: string[], name: string) => decryptDocuments(documents, name, keyring, collector);
  try {
    for (const { name, text } of files) {
      // Read whole first, so that a syntax error has its line in the file.
      parseYaml(text, name);
      result.files.push({ name, text: (await decrypt(splitDocuments(text), name)).join('---\n') });
    }
    if (stream) result.stream = await decryptEachFile(stream.text, stream.name, (texts) => decrypt(texts, stream.name));
    return result;
  } catch (error) {
    // The caller's mask never learns what was decrypted before a failure.
    const mask = new Mask();
    for (const secret of result.secrets) mask.add(...secret);
    throw mask.error(error);
  }
}
