import { failure, suggestion } from '../failure.ts';
import type { Entry } from '../yaml/tree.ts';

export interface YttFile {
  /** Relative, with forward slashes. Templates load each other by it, and it names the output file. */
  readonly path: string;
  /** Read only if it is needed, so a getter can spare loading a file that no template uses. */
  readonly content: string | Uint8Array;
  /** What file marks match, if the file was given another path than its own. */
  readonly originalPath?: string;
}

export type FileType = 'yaml' | 'text' | 'starlark' | 'data';

/** A file, with what its name and the file marks make of it. */
export interface InputFile extends YttFile {
  /** Its place among all the files, which is the order of overlays and of the output. */
  readonly order: number;
  readonly type: FileType;
  /** Whether other files may `load` it. */
  readonly isLibrary: boolean;
  readonly isTemplate: boolean;
  readonly isOutput: boolean;
  /** In place of `content`, for YAML that is in memory already. */
  readonly documents?: readonly Entry[];
}

interface MarkedFile {
  readonly file: YttFile;
  path: string;
  type?: FileType;
  isTemplate?: boolean;
  isOutput?: boolean;
  isExclusive?: boolean;
}

const typeMarks = new Map<string, { type: FileType; isTemplate: boolean }>([
  ['yaml-template', { type: 'yaml', isTemplate: true }],
  ['yaml-plain', { type: 'yaml', isTemplate: false }],
  ['text-template', { type: 'text', isTemplate: true }],
  ['text-plain', { type: 'text', isTemplate: false }],
  ['starlark', { type: 'starlark', isTemplate: false }],
  ['data', { type: 'data', isTemplate: false }],
]);

export function classifyFiles(files: readonly YttFile[], marks: readonly string[]): InputFile[] {
  const marked = marks.reduce(
    applyMark,
    files.map((file): MarkedFile => ({ file, path: file.path })),
  );
  const hasExclusive = marked.some(({ isExclusive }) => isExclusive);
  return marked.map(({ file, path, type = typeByName(path), isTemplate, isOutput, isExclusive = false }, order) => {
    const isLibrary = type === 'starlark' || /\.lib\.[^./]*$/.test(path);
    const renders = !isLibrary && (type === 'yaml' || type === 'text');
    return {
      path,
      get content() {
        return file.content;
      },
      order,
      type,
      isLibrary,
      isTemplate: isTemplate ?? renders,
      isOutput: hasExclusive ? isExclusive : isOutput || isTemplate || renders,
    };
  });
}

export function typeByName(path: string): FileType {
  if (/\.ya?ml$/.test(path)) return 'yaml';
  if (path.endsWith('.star')) return 'starlark';
  return path.endsWith('.txt') ? 'text' : 'data';
}

function applyMark(files: MarkedFile[], mark: string): MarkedFile[] {
  const refuse = (why: string, waysOn: string[] = []) =>
    failure(`the file mark '${mark}' ${why}`, undefined, { code: 'usage', waysOn });
  const [, glob, key, value = ''] = /^([^:]*):([^=]*)=(.*)$/s.exec(mark) ?? [];
  if (glob === undefined) throw refuse('is not of the form path:key=value');
  const pattern = globPattern(glob);
  const pathOf = ({ file }: MarkedFile) => file.originalPath ?? file.path;
  const matches = new Set(files.filter((file) => pattern.test(pathOf(file))));
  if (matches.size === 0) throw refuse('matches no file', suggestion(glob, files.map(pathOf)));

  const change = (fields: Partial<MarkedFile>) =>
    files.map((file) => (matches.has(file) ? { ...file, ...fields } : file));
  const type = typeMarks.get(value);
  if (key === 'path') return change({ path: value });
  if (key === 'type' && type) return change(type);
  if (key === 'exclude' && value === 'true') return files.filter((file) => !matches.has(file));
  if (key === 'for-output' && value === 'true') return change({ isOutput: true });
  if (key === 'exclusive-for-output' && value === 'true') return change({ isExclusive: true });
  throw refuse('has an unknown key or value', [
    'use path=NEW, exclude=true, for-output=true or exclusive-for-output=true',
    `or type= with one of: ${[...typeMarks.keys()].join(', ')}`,
  ]);
}

/** A pattern has at most one wildcard that crosses folders and one that does not. Further stars are literal. */
function globPattern(glob: string): RegExp {
  const literal = glob.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`^${literal.replace('\\*\\*/\\*', '.+').replace('\\*', '[^/]+')}$`);
}
