import { formatPosition, type Position, StrakeError } from '../base/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { isBlank, type Manifest, parseManifests } from '../manifest/index.ts';
import { decrypted, type InputFile } from './input-files.ts';
import { printNotice } from './output.ts';

export interface InputOptions {
  /** A chart's release takes the app's name and namespace. */
  appName: string;
  namespace: string;
  /** Tells a chart the cluster's version and APIs. */
  client?: KubeClient;
  signal: AbortSignal;
  /** Logs the requests of a download. */
  debug?: boolean;
  /** Consent to an input without resources. */
  allowEmpty?: boolean;
  /** Told of a file without resources that may well be meant so, and must not be the cause of a prune. */
  onEmptyFile?(name: string): void;
}

/**
 * The resources of one `-f`. A producer that fails leaves an empty pipe, file or folder, and deploying the other inputs
 * would prune all that it held.
 */
export async function manifestsOfInput(
  name: string,
  files: readonly InputFile[],
  options: InputOptions,
): Promise<Manifest[]> {
  const manifests = await manifestsOf(files, options.signal);
  const isSwitchedOff = manifests.length === 0 && files.some(({ text, piped }) => !piped && !isBlank(text));
  if (isSwitchedOff) options.onEmptyFile?.(name);
  else if (manifests.length === 0 && !options.allowEmpty) {
    throw new StrakeError('this input holds no resources, and what it held before would be deleted', {
      code: 'needs-consent',
      at: { file: name },
      waysOn: ['check what produced it', 'if that is what you mean, add --dangerous-allow-empty-list-of-resources'],
    });
  }
  for (const file of files) if (isBlank(file.text)) options.onEmptyFile?.(file.name);
  return manifests;
}

export async function manifestsOf(files: readonly InputFile[], signal: AbortSignal): Promise<Manifest[]> {
  const warn = (message: string, at: Position) => printNotice('warning', `${formatPosition(at)}: ${message}`);
  const clear = await decrypted(files, signal);
  return clear.flatMap(({ name, text }) => parseManifests(text, name, warn));
}
