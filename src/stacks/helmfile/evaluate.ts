// Has the helmfile program evaluate its own files. Any run may start their hooks and the commands in their templates.
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import {
  type Json,
  type JsonObject,
  objectAt,
  objectsAt,
  StrakeError,
  statUserFile,
  stringAt,
  valueAt,
  withPrivateFolder,
} from '../../base/index.ts';
import { parseYaml, toYaml } from '../../manifest/index.ts';
import { readAll, runProgram } from '../../sources/index.ts';

/** One state file, with its templates, bases and inheritance worked in. */
export interface State {
  /** Absolute. */
  file: string;
  fields: JsonObject;
  /** Each as it is written, with the paths of its values files, and with their rendered contents in place of those. */
  releases: { written: JsonObject; embedded: JsonObject }[];
}

export interface Evaluation {
  /** The file, or the folder of files. */
  entry: string;
  /** More flags for helmfile, such as selectors. */
  flags: readonly string[];
  signal: AbortSignal;
}

const maxOutputBytes = 256 * 2 ** 20;

/** The helmfile at a path or in a folder. A folder that has none of the usual names is itself a folder of state files. */
export function findHelmfile(path: string | undefined): string {
  if (path !== undefined && !statUserFile(path).isDirectory()) return path;
  const usual = ['helmfile.yaml', 'helmfile.yaml.gotmpl', 'helmfile.d'].map((name) => join(path ?? '', name));
  const found = usual.find((candidate) => existsSync(candidate)) ?? path;
  if (found !== undefined) return found;
  throw new StrakeError('there is no helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d in this folder', {
    code: 'not-found',
    waysOn: ['name the helmfile with -f'],
  });
}

/** In the order in which helmfile would deploy them. */
export async function evaluate(environment: string, { entry, flags, signal }: Evaluation): Promise<State[]> {
  const args = [`--file=${entry}`, `--environment=${environment}`, '--sequential-helmfiles', ...flags, 'build'];
  const written = await build(args, { signal });
  const embedded = await build([...args, '--embed-values'], { signal });
  const differs = () =>
    new StrakeError('helmfile gave other releases when it was run a second time', {
      code: 'invalid',
      waysOn: ['take whatever is random out of the names of its releases'],
    });
  return written.map(({ file, fields }, index) => {
    const others = objectsAt(embedded[index]?.fields, 'releases');
    const releases = objectsAt(fields, 'releases').map((release, position) => {
      const other = others[position];
      if (!other || other.name !== release.name) throw differs();
      return { written: release, embedded: other };
    });
    return { file, fields, releases };
  });
}

/** Looks up the `ref+` addresses in a state file's values. The results pass through a pipe, and never a file. */
export function resolveReferences(values: JsonObject, stateFile: string, signal: AbortSignal): Promise<JsonObject> {
  return withPrivateFolder(async (folder) => {
    const [data, template] = [join(folder, 'values.json'), join(folder, 'values.yaml.gotmpl')];
    writeFileSync(data, JSON.stringify(values));
    writeFileSync(template, `{{ readFile ${JSON.stringify(data)} | fromYaml | expandSecretRefs | toYaml }}`);
    // Read from standard input, a state counts paths from the working folder, as the addresses expect.
    const input = toYaml({ releases: [{ name: 'values', chart: 'none/none', values: [template] }] });
    const args = ['--file=-', '--environment=default', 'build', '--embed-values'];
    const [state] = await build(args, { cwd: dirname(stateFile), input, signal });
    const resolved = objectAt(state?.fields, 'releases', 0, 'values', 0);
    if (resolved) return resolved;
    throw new StrakeError('helmfile did not resolve the ref+ values', { code: 'invalid', at: { file: stateFile } });
  });
}

async function build(
  args: readonly string[],
  options: { cwd?: string; input?: string; signal: AbortSignal },
): Promise<Omit<State, 'releases'>[]> {
  const env = { ...process.env, HELMFILE_UPGRADE_NOTICE_DISABLED: '1' };
  const read = (stdout: AsyncIterable<Buffer>) => readAll(stdout, 'the output of helmfile', maxOutputBytes);
  const { ok, output, stderr } = await runProgram('helmfile', ['--no-color', ...args], { ...options, env }, read);
  if (ok) return parseBuild(output.toString());
  const details = stderr.split('\n').filter((line) => line.trim());
  throw new StrakeError('helmfile could not evaluate its files', {
    code: 'invalid',
    details: details.slice(-20),
    waysOn: ['see that helmfile build works here, with the same environment and variables'],
  });
}

/** A comment names the file that a document came from. Hooks may print before the first. */
function parseBuild(output: string): Omit<State, 'releases'>[] {
  const [, ...parts] = output.split(/^---\r?\n# +Source: (.*?)\r?$/m);
  return parts.flatMap((file, index) => {
    if (index % 2 === 1) return [];
    const [document] = parseYaml(parts[index + 1] ?? '', `helmfile's output for ${file}`, { roundIntegers: true });
    // For the files of a folder the comment has the working folder twice, and the field is absolute.
    const named = stringAt(document, 'filepath') ?? '';
    return { file: isAbsolute(named) ? named : file, fields: objectAt(document) ?? {} };
  });
}

export function listAt(fields: JsonObject, key: string): Json[] {
  const value = valueAt(fields, key);
  return Array.isArray(value) ? value : [];
}
