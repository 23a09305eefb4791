import type { JsonPath, Position } from '../base/index.ts';
import { Thread } from '../starlark/index.ts';
import type { YttRequest } from './render.ts';
import { classifyFiles } from './workspace/files.ts';
import { Folder } from './workspace/folder.ts';
import { Library } from './workspace/library.ts';
import { emitDocuments } from './yaml/emit.ts';
import { Collection, type Entry } from './yaml/tree.ts';

export interface YttDocument {
  yaml: string;
  /** The template's line that made the value at a path, or the closest value around it that was not computed. */
  positionOf(path: JsonPath): Position | undefined;
}

/** As `renderYtt`, for a caller that reads the output itself and reports what is wrong with it. */
export function renderYttDocuments({ files, fileMarks = [] }: Pick<YttRequest, 'files' | 'fileMarks'>): YttDocument[] {
  const thread = new Thread({ limits: {}, print() {} });
  return thread.guard(() => {
    const library = new Library(Folder.of(classifyFiles(files, fileMarks)), [], { thread, loading: [] }, {});
    return library
      .render()
      .yamlFiles.flatMap(({ documents }) => documents)
      .map((document) => ({ yaml: emitDocuments([document]), positionOf: (path) => positionIn(document, path) }));
  });
}

function positionIn({ value, source, line }: Entry, [step, ...rest]: JsonPath): Position | undefined {
  const entries = value instanceof Collection && step !== undefined ? value.entries : [];
  const child = typeof step === 'number' ? entries[step] : entries.find(({ key }) => key === step);
  return (child && positionIn(child, rest)) ?? (source && { file: source.name, line: line || undefined });
}
