// The parts of a render that only compute, and whose cost is for the files' author to choose. Each takes and gives
// plain data, so that a process which serves many can do it in a worker.
import type { YttRequest } from '../ytt/index.ts';
import type { PinRequest } from './kbld/pin.ts';
import type { DecryptRequest } from './sops/decrypt-all.ts';

/** Each loads its code when it is first used. */
export const renderJobs = {
  ytt: async (request: YttRequest) => (await import('../ytt/index.ts')).renderYtt(request).stream,
  kbld: async (request: PinRequest) => (await import('./kbld/pin.ts')).pinImages(request),
  sops: async (request: DecryptRequest) => (await import('./sops/decrypt-all.ts')).decryptAll(request),
};

export type RenderJobs = typeof renderJobs;
