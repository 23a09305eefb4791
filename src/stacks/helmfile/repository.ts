// The files around a helmfile, read without running anything of theirs.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findProgram, listFiles } from '../../base/index.ts';
import { readAll, runProgram } from '../../sources/index.ts';
import { wordsOf } from './secrets.ts';

export interface Survey {
  /** The folder that holds the helmfile. */
  folder: string;
  /** `FILE:LINE` of each hook and `exec` that a search finds. Files that are fetched or generated may have more. */
  commands: string[];
  /** The words of the files that the repository keeps in the clear. */
  publicWords: Set<string>;
}

const settingsFile = /\.(?:ya?ml|gotmpl|tpl|json|hcl|env|txt|conf|ini|toml|properties|lock)$/;
const maxFileBytes = 2 ** 20;
const runsCommand = /^\s*(?:- )?(?:hooks|helmBinary|kustomizeBinary):|\{\{.*\b(?:exec|envExec)\s/;

export async function surveyAround(entry: string, signal: AbortSignal): Promise<Survey> {
  const isOwnFolder = statSync(entry).isDirectory() && !basename(entry).endsWith('.d');
  const folder = isOwnFolder ? resolve(entry) : dirname(resolve(entry));
  const tracked = await trackedFiles(folder, signal);
  const present = listFiles(folder).map(({ path }) => join(folder, path));
  const survey: Survey = { folder, commands: [], publicWords: new Set() };
  for (const file of new Set([...present, ...(tracked ?? [])])) {
    const name = relative(folder, file);
    if (!settingsFile.test(name) || /(?:^|[\\/])(?:\.[^.\\/]|node_modules)/.test(name)) continue;
    if (!existsSync(file) || !statSync(file).isFile() || statSync(file).size > maxFileBytes) continue;
    const text = readFileSync(file, 'utf8');
    for (const [index, line] of text.split('\n').entries())
      if (runsCommand.test(line)) survey.commands.push(`${relative('', file)}:${index + 1}`);
    // Such a file may lie here decrypted, as git-crypt and helm-secrets leave them.
    const mayBeSecret = /secret|credential|\.dec\b/i.test(name) && !name.endsWith('.gotmpl');
    const isShared = tracked ? tracked.has(file) : !name.endsWith('.env');
    if (isShared && !mayBeSecret) for (const word of wordsOf(text)) survey.publicWords.add(word);
  }
  return survey;
}

/** Of the whole git repository. Undefined if the folder has no file in one. */
async function trackedFiles(folder: string, signal: AbortSignal): Promise<Set<string> | undefined> {
  if (!findProgram('git')) return undefined;
  // A repository's own configuration could name a program for git to ask.
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--', ':/'];
  const read = (stdout: AsyncIterable<Buffer>) => readAll(stdout, "the repository's list of files", 256 * 2 ** 20);
  const { ok, output } = await runProgram('git', args, { cwd: folder, signal }, read);
  const paths = ok ? output.toString().split('\0').filter(Boolean) : [];
  return paths.some((path) => !path.startsWith('../')) ? new Set(paths.map((path) => join(folder, path))) : undefined;
}
