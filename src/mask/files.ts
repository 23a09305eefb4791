// A tenant chooses the size of its Secrets, and the mask is made on the main thread. So that work has a bound.
import { uniqueBy } from '../base/index.ts';
import { type SecretValue, skimFile, valuesOfFile } from './secret-values.ts';

export interface SecretFile {
  content: Uint8Array | string;
  key: string;
}

/** Reading a file as settings takes about two seconds for each megabyte. */
const budgetBytes = 256 * 1024;

/** The smallest files are read, and any beyond the budget are skimmed. A file that several readers have added counts once. */
export function valuesOfFiles(files: readonly SecretFile[]): SecretValue[] {
  const all = files.map(({ content, key }) => ({ content, key, bytes: Buffer.from(content) }));
  let spent = 0;
  return uniqueBy(all, ({ key, bytes }) => `${key} ${bytes.toString('latin1')}`)
    .sort((a, b) => a.bytes.length - b.bytes.length)
    .flatMap(({ content, key, bytes }) => {
      spent += bytes.length;
      return spent > budgetBytes ? skimFile(bytes, key) : valuesOfFile(content, key);
    });
}
