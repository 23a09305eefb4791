import { formatPosition, type Position, StrakeError } from '../../base/index.ts';
import { isBlank, type Manifest, parseManifests } from '../../manifest/index.ts';
import { decrypted, type InputFile } from './files.ts';
import type { InputOptions, ManifestOptions } from './options.ts';

export interface ParsedInput {
  manifests: Manifest[];
  /** Files without resources. They may be meant so, but must not be the cause of a prune. */
  emptyFiles: string[];
}

/** A file or folder of plain YAML or ytt templates, read and not yet parsed. */
export interface PlainInput {
  /** What messages call it. */
  name: string;
  /** Where it is on this machine. A pipe has no place. */
  place?: string;
  remote?: boolean;
  files: InputFile[];
}

/** A program that fails leaves an empty pipe, file or folder, and deploying the other inputs would prune all that it held. */
export async function parseInput({ name, files }: PlainInput, options: ManifestOptions): Promise<ParsedInput> {
  const manifests = await parseFiles(files, options);
  const isCommentedOut = manifests.length === 0 && files.some(({ text, piped }) => !piped && !isBlank(text));
  if (manifests.length === 0 && !isCommentedOut && !options.allowEmpty) {
    throw new StrakeError('this input holds no resources, and what it held before would be deleted', {
      code: 'needs-consent',
      at: { file: name },
      waysOn: ['check what produced it', { kind: 'allowEmpty', goal: 'if that is what you mean, allow it' }],
    });
  }
  const blank = files.filter(({ text }) => isBlank(text)).map((file) => file.name);
  return { manifests, emptyFiles: isCommentedOut ? [name, ...blank] : blank };
}

/** The resources in these files, decrypted. */
export async function parseFiles(files: readonly InputFile[], options: InputOptions): Promise<Manifest[]> {
  const warn = (message: string, at: Position) => options.onNotice?.('warning', `${formatPosition(at)}: ${message}`);
  const clear = await decrypted(files, options);
  return clear.flatMap(({ name, text }) => parseManifests(text, name, warn));
}
