// A tenant chooses the size of its Secrets, and the mask is made on the main thread. So that work has a bound.
import { type BulkMatcher, shortestInBulk } from './bulk-matcher.ts';
import { isOrdinary, type SecretValue, skimFile, valuesOfFile } from './secret-values.ts';

export interface SecretFile {
  content: Uint8Array | string;
  key: string;
  /** As in a Secret's `data`. */
  isBase64?: boolean;
}

/** Reading a file as settings takes about two seconds for each megabyte. */
const budgetBytes = 256 * 1024;
/** As values, the words of a file take up to fifty times its size. */
const valuesBudgetBytes = 2 * 2 ** 20;

/**
 * The smallest files are read, and any beyond the budget are skimmed. Beyond a second budget, all but their credentials
 * go into `bulk`. A file that several readers have added counts once.
 */
export function valuesOfFiles(files: readonly SecretFile[], bulk: BulkMatcher): SecretValue[] {
  // Every command loads this file, and `template` has no other use for the module.
  const { hash } = process.getBuiltinModule('node:crypto');
  const counted = new Set<string>();
  const values: SecretValue[] = [];
  let spent = 0;
  const add = (value: SecretValue) => {
    if (spent <= valuesBudgetBytes || value.isCredential || value.text.length < shortestInBulk) values.push(value);
    else if (!isOrdinary(value)) bulk.add(value.text);
  };
  for (const { content, key, isBase64 } of files.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const encoded = isBase64 && typeof content === 'string' ? content : undefined;
    const bytes = encoded === undefined ? Buffer.from(content) : Buffer.from(encoded, 'base64');
    // It may be a password that someone forgot to encode.
    if (encoded !== undefined) add({ text: encoded, isCredential: false });
    const id = `${key} ${hash('sha256', bytes)}`;
    if (counted.has(id)) continue;
    counted.add(id);
    spent += bytes.length;
    for (const value of spent > budgetBytes
      ? skimFile(bytes, key)
      : valuesOfFile(encoded === undefined ? content : bytes, key))
      add(value);
  }
  return values;
}

function sizeOf({ content, isBase64 }: SecretFile): number {
  return Buffer.byteLength(content, isBase64 ? 'base64' : 'utf8');
}
