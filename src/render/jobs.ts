// The parts of a render that change nothing, and whose cost is for the files' author to choose. Each takes and gives
// plain data, so that a process which serves many can do it in a worker.
import type { YttRequest } from '../ytt/index.ts';
import type { PinRequest } from './kbld/pin.ts';
import type { DecryptRequest } from './sops/decrypt-all.ts';
import type { NamedFile } from './workspace.ts';

/** Each loads its code when it is first used. */
export const renderJobs = {
  ytt: async (request: YttRequest) => (await import('../ytt/index.ts')).renderYtt(request).stream,
  kbld: async (request: PinRequest) => (await import('./kbld/pin.ts')).pinImages(request),
  sops: async (request: DecryptRequest) => (await import('./sops/decrypt-all.ts')).decryptAll(request),
  /** A job because it applies the globs of the chart's `.helmignore`, which can be made slow. */
  mayLookUp: async (chart: string, values: readonly NamedFile[]) =>
    (await import('./chart/chart.ts')).mayLookUp(chart, values),
};

export type RenderJobs = typeof renderJobs;
