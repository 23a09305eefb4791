// A tenant chooses the size of its Secrets, and the mask is made on the main thread. So that work has a bound.
import { BulkMatcher, shortestInBulk } from './bulk-matcher.ts';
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
 * The files of one mask. The smallest are read, and any beyond the budget are skimmed. Beyond a second budget, all but
 * their credentials go into `bulk`, and the files are let go. A file that several readers have added counts once.
 */
export class SecretFiles {
  readonly bulk = new BulkMatcher();
  /** Those within the budgets. A smaller file that is added later may yet push one out. */
  #kept: SecretFile[] = [];
  readonly #idsInBulk = new Set<string>();
  /** The credentials and the short words of the files in `bulk`. */
  readonly #besideBulk: SecretValue[] = [];

  /** Gives the values of all files so far, but for those that `bulk` has. */
  add(files: readonly SecretFile[]): SecretValue[] {
    const all = [...this.#kept, ...files].sort((a, b) => sizeOf(a) - sizeOf(b));
    const counted = new Set(this.#idsInBulk);
    const values: SecretValue[] = [];
    let spent = 0;
    this.#kept = [];
    for (const file of all) {
      const { content, key } = file;
      const encoded = file.isBase64 && typeof content === 'string' ? content : undefined;
      const bytes = encoded === undefined ? Buffer.from(content) : Buffer.from(encoded, 'base64');
      const id = `${key} ${digestOf(bytes)}`;
      const isNew = !counted.has(id);
      counted.add(id);
      if (isNew) spent += bytes.length;
      const isBulk = spent > valuesBudgetBytes || this.#idsInBulk.has(id);
      if (!isBulk) this.#kept.push(file);
      else if (isNew) this.#idsInBulk.add(id);

      const add = (value: SecretValue) => (isBulk ? this.#addInBulk(value) : values.push(value));
      // It may be a password that someone forgot to encode.
      if (encoded !== undefined) add({ text: encoded, isCredential: false });
      if (!isNew) continue;
      const isSkimmed = spent > budgetBytes;
      for (const value of isSkimmed ? skimFile(bytes, key) : valuesOfFile(encoded ? bytes : content, key)) add(value);
    }
    return [...values, ...this.#besideBulk];
  }

  #addInBulk(value: SecretValue): void {
    if (value.isCredential || value.text.length < shortestInBulk) this.#besideBulk.push(value);
    else if (!isOrdinary(value)) this.bulk.add(value.text);
  }
}

function sizeOf({ content, isBase64 }: SecretFile): number {
  return Buffer.byteLength(content, isBase64 ? 'base64' : 'utf8');
}

function digestOf(bytes: Buffer): string {
  // Every command loads this file, and `template` has no other use for the module.
  return process.getBuiltinModule('node:crypto').hash('sha256', bytes);
}
