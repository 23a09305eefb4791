import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Json, messageOf, objectsAt, stringAt } from '../../base/index.ts';
import type { Mask } from '../../mask/index.ts';

export interface ClusterReply {
  status: number;
  body: Json;
}

/** Answers a GET as the release's identity. `path` holds the query. It throws only if the cluster did not answer. */
export type ClusterReader = (path: string, accept: string) => Promise<ClusterReply>;

/**
 * Gives `use` a kubeconfig through which a program can read the cluster, and only read it. The program thus needs no
 * credential, plugin or proxy of its own, and none is written to disk. The Secrets that it reads go into the mask.
 */
export async function withRelay<Result>(
  read: ClusterReader,
  mask: Mask,
  use: (kubeconfig: string) => Promise<Result>,
): Promise<Result> {
  // Helm sends no token over plain HTTP, so a secret path keeps this machine's other users out.
  const prefix = `/${randomBytes(16).toString('hex')}`;
  let outage: unknown;
  const answer = async ({ method, url = '', headers }: IncomingMessage): Promise<ClusterReply> => {
    if (method !== 'GET' || !url.startsWith(`${prefix}/`)) return refusal(403, 'a chart may only read');
    try {
      const reply = await read(url.slice(prefix.length), jsonOnly(headers.accept));
      for (const secret of secretsIn(reply.body)) mask.addSecret(secret);
      return reply;
    } catch (error) {
      outage ??= error;
      return refusal(400, messageOf(error));
    }
  };
  const server = createServer((request, response) => {
    void answer(request).then(({ status, body }) => {
      response.writeHead(status, { 'content-type': contentTypeOf(body) }).end(JSON.stringify(body));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'relay',
    contexts: [{ name: 'relay', context: { cluster: 'relay' } }],
    clusters: [{ name: 'relay', cluster: { server: `http://127.0.0.1:${port}${prefix}` } }],
  };
  try {
    const result = await use(JSON.stringify(kubeconfig));
    // Helm passes over some failures of discovery, and would render for a cluster that lacks those APIs.
    if (outage) throw outage;
    return result;
  } catch (error) {
    throw outage ?? error;
  } finally {
    server.close().closeAllConnections();
  }
}

export function secretsIn(body: Json): Json[] {
  const kind = stringAt(body, 'kind');
  if (kind === 'SecretList') return objectsAt(body, 'items');
  return kind === 'Secret' ? [body] : [];
}

function jsonOnly(accept = ''): string {
  const types = accept.split(',').filter((type) => type.trim().startsWith('application/json'));
  return types.join(',') || 'application/json';
}

/** A client tells aggregated discovery from the older form by the content type alone. */
function contentTypeOf(body: Json): string {
  if (stringAt(body, 'kind') !== 'APIGroupDiscoveryList') return 'application/json';
  const [group, version] = stringAt(body, 'apiVersion')?.split('/') ?? [];
  return `application/json;g=${group};v=${version};as=APIGroupDiscoveryList`;
}

function refusal(status: number, message: string): ClusterReply {
  return { status, body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: status, message } };
}
