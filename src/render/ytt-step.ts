import { posix } from 'node:path';
import { readInline } from '../sources/index.ts';
import type { YttFile, YttRequest } from '../ytt/index.ts';
import { fileAt, inputPaths, type RenderRun, readObject } from './run.ts';
import { streamPath, type YttStep } from './steps.ts';
import { valuesFiles } from './values.ts';

export async function runYttStep(step: YttStep, run: RenderRun): Promise<string> {
  const fetched = inputPaths(run, step.paths).flatMap((path) => filesAt(path, run));
  const { sources } = run.context;
  const given = await readInline(
    step.inline ?? { kind: 'inline' },
    (kind, name) => readObject(run, kind, name),
    sources,
  );
  const inline = Array.from(given, ([path, { content }]) => ({ path, content }));
  const values = await valuesFiles(run, step.valuesFrom);
  const request: YttRequest = {
    files: [...fetched, ...inline.sort((a, b) => (a.path < b.path ? -1 : 1))],
    dataValues: values.map(({ name, bytes }) => ({ kind: 'file', name, content: bytes })),
    fileMarks: step.fileMarks,
    ignoreUnknownComments: step.ignoreUnknownComments,
  };
  return run.jobs.ytt(request);
}

/** As with `ytt -f`, a file goes by its own name, and one under a folder by its path from there. */
function filesAt(path: string, run: RenderRun): YttFile[] {
  if (path === streamPath) return [{ path: 'stdin.yml', content: fileAt(run, path).bytes }];
  return run.files.list(path).map((file) => ({
    path: file === path ? posix.basename(file) : file.slice(path ? path.length + 1 : 0),
    get content() {
      return run.files.read(file);
    },
  }));
}
