import { ApiError, type KubeClient } from '../kube/index.ts';
import type { ClusterReader } from '../render/index.ts';

/** Lets a chart see what the client's identity may see. */
export function clusterReader(client: KubeClient, signal: AbortSignal): ClusterReader {
  return async (path, accept) => {
    try {
      return { status: 200, body: await client.request({ method: 'GET', path, accept, signal }) };
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 401) throw error;
      const { status, reason, serverMessage: message } = error;
      return { status, body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: status, reason, message } };
    }
  };
}

/** The same APIs, in which `lookup` finds nothing. */
export function withoutObjects(read: ClusterReader): ClusterReader {
  const isOfObjects = /^\/(?:api|apis\/[^/?]+)\/[^/?]+\/[^/?]/;
  const body = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: 404, reason: 'NotFound' };
  return async (path, accept) => (isOfObjects.test(path) ? { status: 404, body } : read(path, accept));
}
