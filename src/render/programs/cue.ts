import { mkdirSync } from 'node:fs';
import { extname, join } from 'node:path';
import { StrakeError } from '../../base/index.ts';
import { fileAt, type RenderRun } from '../run.ts';
import { type CueStep, streamPath } from '../steps.ts';
import { valuesFiles } from '../values.ts';
import type { NamedFile } from '../workspace.ts';
import { withProgram } from './program.ts';

/** The formats that name no other file, as a `.proto` does in its imports. */
const plainFormats = ['.cue', '.yaml', '.yml', '.json', '.toml', '.txt'];

const formatOf = ({ name }: NamedFile) => plainFormats.find((format) => name.endsWith(format));

/** `cue export`, as YAML. */
export async function runCue(step: CueStep, run: RenderRun): Promise<string> {
  const { tenantGuard } = run.context.sources;
  const paths = step.paths ?? [''];
  if (tenantGuard) guardTenant(paths, run);
  const values = await valuesFiles(run, step.valuesFrom);

  return withProgram('cue', run, (cue) => {
    // Without a module of its own, cue would look for one in the folders above the root.
    const needsModule = tenantGuard && run.files.kindOf('cue.mod') !== 'folder';
    const root = cue.root(run.files, { writable: needsModule });
    if (needsModule) mkdirSync(join(root, 'cue.mod'));
    const handOver = ({ name, bytes }: NamedFile, format?: string) => cue.privateFile(name, bytes, format);
    const args = [
      ...(step.inputExpression ? [`--path=${step.inputExpression}`] : []),
      ...(step.outputExpression ? [`--expression=${step.outputExpression}`] : []),
      // The dot keeps a path from being taken for a flag, or for a module to download.
      ...paths.filter((path) => path !== streamPath).map((path) => (path ? `./${path}` : '.')),
      ...(paths.includes(streamPath) ? [handOver(fileAt(run, streamPath))] : []),
      ...values.map((file) => handOver(file, formatOf(file))),
    ];
    return cue.output(['export', '--out=yaml', ...args], root);
  });
}

function guardTenant(paths: readonly string[], { files }: RenderRun): void {
  const refuse = (file: string, what: string) =>
    new StrakeError(`${what}, which an App may not do`, { code: 'forbidden', at: { file } });
  if (files.kindOf('cue.mod') === 'file') throw refuse('cue.mod', 'this file stands where the module would');
  for (const path of paths) {
    if (path !== streamPath && files.kindOf(path) === 'file' && !plainFormats.includes(extname(path))) {
      throw refuse(path, 'a file of this type can import from anywhere');
    }
    if (path.endsWith(':')) throw refuse(path, 'this sets the type of the files after it');
  }
  const redirect = files.list('').find((path) => /(?:^|\/)cue\.mod\/local-module\.cue$/.test(path));
  if (redirect) throw refuse(redirect, 'this file can take modules from any folder');
}
