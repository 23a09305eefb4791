import { basename, join } from 'node:path';
import type { Command } from 'commander';
import { listFiles, readUserText, StrakeError, statUserFile } from '../../base/index.ts';
import { mergeValues, type ValuesFile } from '../../catalog/index.ts';
import { type InputFile, type PackageInstallRequest, readSettings } from '../../installs/index.ts';
import { commaList, repeated } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { mask } from '../output.ts';

export interface RequestFlags {
  version?: string;
  valuesFile?: string[];
  values?: boolean;
  yttOverlayFile?: string[];
  yttOverlays?: boolean;
}

/** The flags that decide what an install deploys. */
export function addRequestFlags(command: Command): Command {
  return command
    .option('-v, --version <constraints>', "a version, or a range to follow, such as '>=1.2.0 <2.0.0'")
    .option('--values-file <file>', 'its values, in place of those given before; may be repeated', repeated)
    .option('--values', '--values=false takes its values away')
    .option('--ytt-overlay-file <path>', 'an overlay, or a folder of them, in place of those given before', commaList)
    .option('--ytt-overlays', '--ytt-overlays=false takes its overlays away');
}

export async function requestOf(flags: RequestFlags, signal: AbortSignal): Promise<PackageInstallRequest> {
  const { valuesFile, values, yttOverlayFile, yttOverlays } = flags;
  if ((valuesFile && values === false) || (yttOverlayFile && yttOverlays === false)) {
    throw new StrakeError('one flag gives files, and another takes them away', { code: 'usage' });
  }
  const overlays = yttOverlayFile?.flatMap(readOverlays);
  // Like the values, they go into a Secret.
  for (const { bytes } of overlays ?? []) mask.addFile(bytes);
  return {
    constraints: flags.version,
    values: values === false ? null : valuesFile && (await readValuesFiles(valuesFile, signal)),
    overlays: yttOverlays === false ? null : overlays,
  };
}

/** As one text in UTF-8. Each is parsed here, so that an error names the user's file. */
async function readValuesFiles(paths: readonly string[], signal: AbortSignal): Promise<string> {
  const files: InputFile[] = [];
  for (const path of paths) files.push(...(await readSettings(path, inputOptions({}, signal))));
  for (const { text } of files) mask.addFile(text);
  mergeValues(files.map(({ name, text }) => ({ name, bytes: Buffer.from(text) })));
  return files.map(({ text }) => text).join('\n---\n');
}

function readOverlays(path: string): ValuesFile[] {
  const inFolder = () =>
    listFiles(path).flatMap((entry) => (/\.ya?ml$/.test(entry.path) ? join(path, entry.path) : []));
  const paths = statUserFile(path).isDirectory() ? inFolder() : [path];
  const stray = paths.length === 0 || !paths.every((file) => /\.ya?ml$/.test(file));
  if (stray)
    throw new StrakeError('overlays are files that end in .yml or .yaml', { code: 'usage', at: { file: path } });
  return paths.map((file) => ({ name: basename(file), bytes: Buffer.from(readUserText(file)) }));
}
