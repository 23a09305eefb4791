import { statSync } from 'node:fs';
import { join } from 'node:path';
import { listFiles, readUserFile } from '../base/index.ts';
import { isBlank } from '../manifest/index.ts';

/** An input that holds nothing. It may be a placeholder, or have lost its content: only an earlier run can tell. */
export interface EmptyInput {
  /** For messages, and to know it again: `the key values.yml of the Secret shop`. */
  name: string;
  holds: 'values' | 'files';
  /** A Secret or ConfigMap without any key. */
  isKeyless?: boolean;
}

/** A larger file is not checked for being blank: it would not be so by accident. */
const maxBlankBytes = 64;

const holdsNothing = (bytes: Uint8Array) => bytes.length <= maxBlankBytes && isBlank(Buffer.from(bytes).toString());

/** The object itself if it has no keys, else those of its keys that hold nothing. */
export function emptyPartsOf(
  { kind, name }: { kind: string; name: string },
  entries: readonly (readonly [key: string, bytes: Uint8Array])[],
  holds: EmptyInput['holds'],
): EmptyInput[] {
  if (entries.length === 0) return [{ name: `the ${kind} ${name}`, holds, isKeyless: true }];
  const blank = entries.filter(([, bytes]) => holdsNothing(bytes));
  return blank.map(([key]) => ({ name: `the key ${key} of the ${kind} ${name}`, holds }));
}

export function isEmptyTree(folder: string): boolean {
  return listFiles(folder).every(({ path, link }) => {
    const file = join(folder, path);
    return link || (statSync(file).size <= maxBlankBytes && holdsNothing(readUserFile(file)));
  });
}
