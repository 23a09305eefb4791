import { once } from 'node:events';
import { createServer as createPlainServer } from 'node:http';
import { constants, createSecureServer } from 'node:http2';
import { Agent, createServer as createHttp1Server, request as sendUpstream } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { createAuthority } from '../../src/sandbox/index.ts';
import { freePort } from '../../src/sandbox/loopback.ts';
import { base64, fromBase64, readKubeconfig, writeKubeconfig } from './kubeconfig.ts';

const hopHeaders = /^(:|host$|connection$|keep-alive$|transfer-encoding$|content-length$|accept-encoding$)/;
const endToEnd = (headers) => Object.fromEntries(Object.entries(headers).filter(([name]) => !hopHeaders.test(name)));

/** A request at the proxy. Unless the handler settles it, it is forwarded, with any changes, when the handler returns. */
export class ProxiedRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: Record<string, string>;
  body: string;
  httpVersion: string;
  /** The client's port, which tells its connections apart. */
  connection: number;
  /** Set once a reply has begun. */
  status: number | undefined;
  settled = false;
  readonly #incoming;
  readonly #response;
  readonly #upstream;
  #frozen = false;

  constructor(incoming, body: string, response, upstream) {
    const url = new URL(incoming.url, 'https://proxy');
    Object.assign(this, { method: incoming.method, path: url.pathname, query: url.searchParams, body });
    this.headers = endToEnd(incoming.headers);
    this.httpVersion = incoming.httpVersion;
    this.connection = incoming.socket.remotePort;
    this.#incoming = incoming;
    this.#response = response;
    this.#upstream = upstream;
  }

  get isWatch(): boolean {
    return this.query.get('watch') === 'true';
  }

  /** Whether it would change something. Dry runs and access reviews do not. */
  get isWrite(): boolean {
    return this.method !== 'GET' && !this.query.has('dryRun') && !this.path.endsWith('reviews');
  }

  /** Whether the client has hung up, or the reply has ended. */
  get isOver(): boolean {
    return Boolean(this.#incoming.stream?.destroyed || this.#response.destroyed);
  }

  /** Answers in the server's place. An object is laid over a failed Status, when the status is one of failure. */
  respond(status: number, body: object | string = {}, headers = {}): void {
    this.settled = true;
    this.status = status;
    const failure = status >= 400 && {
      kind: 'Status',
      apiVersion: 'v1',
      status: 'Failure',
      message: 'injected',
      code: status,
    };
    const isText = typeof body === 'string';
    this.#response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    this.#response.end(isText ? body : JSON.stringify({ ...failure, ...body }));
  }

  /** Cuts it off: the stream under HTTP/2, the connection under HTTP/1.1. Also works on a reply under way. */
  reset(): void {
    this.settled = true;
    const { stream, socket } = this.#incoming;
    if (stream) stream.on('error', () => {}).close(constants.NGHTTP2_INTERNAL_ERROR);
    else socket.destroy();
  }

  /** Leaves it open, and sends nothing more. Also works on a reply under way. */
  hold(): void {
    this.settled = true;
    this.#frozen = true;
  }

  /** Lets the server carry it out, then cuts it off. */
  async loseReply(): Promise<void> {
    await this.fetch();
    this.reset();
  }

  /** Lets the server carry it out and gives `{ status, body }`. The client still waits: `respond`, `reset` or `hold`. */
  async fetch() {
    this.settled = true;
    const reply = await this.#send();
    return { status: reply.statusCode, body: JSON.parse(String(await buffer(reply))) };
  }

  /** Resolves when the reply has been passed on to its end. */
  async forward(): Promise<void> {
    this.settled = true;
    const reply = await this.#send();
    const response = this.#response;
    if (this.isOver) return void reply.destroy();
    this.status = reply.statusCode;
    response.on('close', () => reply.destroy()).writeHead(reply.statusCode, endToEnd(reply.headers));
    response.flushHeaders();
    for await (const chunk of reply) if (!this.#frozen) response.write(chunk);
    if (!this.#frozen) response.end();
  }

  async #send() {
    const { server, ...options } = this.#upstream;
    const headers = { ...this.headers, 'content-length': Buffer.byteLength(this.body) };
    const url = `${server}${this.path}${this.query.size > 0 ? `?${this.query}` : ''}`;
    const outgoing = sendUpstream(url, { ...options, method: this.method, headers }).on('error', () => {});
    const [reply] = await once(outgoing.end(this.body), 'response');
    return reply;
  }
}

export type Handler = (request: ProxiedRequest) => unknown;

const servers = {
  h2: (tls) => createSecureServer({ ...tls, allowHTTP1: true, settings: { maxConcurrentStreams: 100 } }),
  'http/1.1': (tls) => createHttp1Server(tls),
  plain: () => createPlainServer(),
};

/**
 * A proxy on loopback in front of the cluster that `kubeconfig` names, as that kubeconfig's user.
 * With `upstreams`, it is a balancer that gives each request to the next of those servers.
 */
export async function startFaultProxy(
  kubeconfig: string,
  handler?: Handler,
  { protocol = 'h2', upstreams = undefined } = {},
) {
  const { cluster, user, namespace } = readKubeconfig(kubeconfig);
  const { 'client-certificate-data': cert, 'client-key-data': key, ...restOfUser } = user;
  const ca = fromBase64(cluster['certificate-authority-data']);
  const secureContext = createSecureContext({ ca, cert: fromBase64(cert), key: fromBase64(key) });
  const agent = new Agent({ keepAlive: true, secureContext });
  const authority = createAuthority('fault-proxy');
  const server = servers[protocol](authority.issue({ name: 'proxy', hosts: ['127.0.0.1', 'cluster.test'] }));
  const sockets = new Set();
  const handlerErrors = [];

  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('request', async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body || !incoming.socket.remotePort) return;
    const upstream = upstreams?.[proxy.requests.length % upstreams.length] ?? cluster.server;
    const request = new ProxiedRequest(incoming, String(body), response, { server: upstream, agent });
    proxy.requests.push(request);
    try {
      await proxy.handler?.(request);
      if (!request.settled) await request.forward();
    } catch (error) {
      // Node's own errors, which have a code, only say that one side has hung up.
      if (!error.code) handlerErrors.push(error);
      request.reset();
    }
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const url = `${protocol === 'plain' ? 'http' : 'https'}://127.0.0.1:${port}`;
  const ownCluster = { server: url, 'certificate-authority-data': base64(authority.cert) };
  const proxy = {
    server: url,
    kubeconfig: writeKubeconfig({ cluster: ownCluster, user: restOfUser, namespace }),
    /** May be replaced at any time. */
    handler,
    requests: [] as ProxiedRequest[],
    writes: () => proxy.requests.filter((request) => request.isWrite),
    /** For counting: after a stall a client replaces its watches, so those that it has ever made are no measure. */
    openWatches: (resource: string) =>
      proxy.requests.filter(({ isWatch, isOver, path }) => isWatch && !isOver && path.endsWith(`/${resource}`)),
    dropConnections() {
      for (const socket of sockets) socket.destroy();
    },
    /** Refuses connections, as a server that has gone away does, until `comeBack`. */
    goAway() {
      server.close();
      proxy.dropConnections();
    },
    comeBack: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    /** Throws what a handler threw, so that an `expect` in one counts. */
    close() {
      proxy.goAway();
      agent.destroy();
      if (handlerErrors.length > 0) throw handlerErrors[0];
    },
  };
  return proxy;
}
