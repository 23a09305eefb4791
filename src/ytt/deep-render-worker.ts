// The thread that deep-render.ts starts: one render, then it ends.
import { parentPort, workerData } from 'node:worker_threads';
import { StrakeError } from '../base/index.ts';
import type { DeepRenderReport } from './deep-render.ts';
import { renderYtt } from './render.ts';

const send = (report: DeepRenderReport) => parentPort?.postMessage(report);

try {
  send({ result: renderYtt({ ...workerData, print: (printed) => send({ printed }) }) });
} catch (error) {
  if (!(error instanceof StrakeError)) throw error;
  const { message, code, at, details, waysOn } = error;
  send({ message, detail: { code, at, details, waysOn } });
}
