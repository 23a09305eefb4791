import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { listFiles } from '../../base/index.ts';

/**
 * A digest of the names, sizes and change times of a folder's files. It moves when one is added, removed or written to,
 * even if its modification time is set back, and costs no read of any content. Undefined if the folder is unreadable.
 */
export function treeStamp(folder: string): string | undefined {
  const hash = createHash('sha256');
  try {
    for (const { path } of listFiles(folder)) {
      const { size, ctimeMs } = lstatSync(`${folder}/${path}`);
      hash.update(`${path}\0${size} ${ctimeMs}\0`);
    }
  } catch {
    return undefined;
  }
  return hash.digest('base64url');
}
