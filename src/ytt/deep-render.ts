// Node's own stack holds about a thousand calls of a template. A worker can be given one that holds the limit's worth.
import { type ErrorDetail, StrakeError } from '../base/index.ts';
import { isStackOverflow } from '../starlark/index.ts';
import { stackSizeMb } from './limits.ts';
import { renderYtt, type YttRequest, type YttResult } from './render.ts';

export type DeepRenderReport = { printed: string } | { result: YttResult } | { message: string; detail: ErrorDetail };

/** Renders in this thread, and again in a worker if the stack runs out. A render has no effect but what it prints. */
export async function renderAtAnyDepth({ print, ...request }: YttRequest): Promise<YttResult> {
  let printedAlready = 0;
  try {
    return renderYtt({
      ...request,
      print(line) {
        printedAlready++;
        print?.(line);
      },
    });
  } catch (error) {
    if (!(error instanceof StrakeError && isStackOverflow(error.cause))) throw error;
  }
  return renderInWorker(request, (line) => {
    if (printedAlready-- <= 0) print?.(line);
  });
}

function renderInWorker(request: YttRequest, print: (line: string) => void): Promise<YttResult> {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const script = process
    .getBuiltinModule('node:module')
    .createRequire(import.meta.url)
    .resolve('./deep-render-worker.js');
  return new Promise((resolve, reject) => {
    new Worker(script, { workerData: request, resourceLimits: { stackSizeMb } })
      .on('error', reject)
      .on('message', (report: DeepRenderReport) => {
        if ('printed' in report) print(report.printed);
        else if ('result' in report) resolve(report.result);
        else reject(new StrakeError(report.message, report.detail));
      });
  });
}
