// Other makers' libraries send their requests through these, and so get Strake's authorities and proxies.
import { parseJson } from '../../base/index.ts';
import { Mask } from '../../mask/index.ts';
import { Cache } from '../cache/cache.ts';
import type { NetworkSettings } from '../context.ts';
import { readBody, send } from './http.ts';

interface Call {
  method?: string;
  headers?: RequestInit['headers'];
  body?: unknown;
  signal?: AbortSignal | null;
}

/** Each library tries again by itself. What it sends proves an identity, so no server goes unverified. */
async function exchange(url: string | URL, call: Call, network: NetworkSettings | undefined) {
  const context = {
    mask: new Mask(),
    cache: new Cache(),
    ambientCredentials: false,
    tenantGuard: false,
    network: { ...network, attempts: 1, skipTlsVerify: [] },
    signal: call.signal ?? new AbortController().signal,
  };
  const { authorization, ...headers } = Object.fromEntries(new Headers(call.headers));
  const { method, body } = call;
  const reply = await send(
    {
      url: new URL(url),
      method,
      headers,
      credentials: authorization ? { authorization } : undefined,
      body: body ? Buffer.from(body instanceof Uint8Array ? body : String(body)) : undefined,
    },
    context,
  );
  const answered = Object.entries(reply.headers).map(([name, value]) => [name, String(value)] as const);
  return { status: reply.status, headers: Object.fromEntries(answered), body: await readBody(reply, context) };
}

/** In the place of `fetch`, for small answers. */
export function fetchTransport(network: NetworkSettings | undefined) {
  return async (url: string | URL | Request, call: Call = {}): Promise<Response> => {
    const { body, ...reply } = await exchange(String(url), call, network);
    return new Response(body.length > 0 ? new Uint8Array(body) : null, reply);
  };
}

interface AwsRequest extends Call {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
}

/** A `requestHandler` for AWS's clients. */
export function awsTransport(network: NetworkSettings | undefined) {
  return {
    async handle({ protocol, hostname, port, path, query, ...call }: AwsRequest) {
      const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}${path}`);
      url.search = new URLSearchParams(query).toString();
      const { status, headers, body } = await exchange(url, call, network);
      return { response: { statusCode: status, headers, body: new Uint8Array(body) } };
    },
  };
}

/** A `networkClient` for Microsoft's library. */
export function azureTransport(network: NetworkSettings | undefined) {
  const by =
    (method: string) =>
    async <Body>(url: string, call?: Call) => {
      const reply = await exchange(url, { ...call, method }, network);
      return { ...reply, body: (parseJson(reply.body) ?? {}) as Body };
    };
  return { sendGetRequestAsync: by('GET'), sendPostRequestAsync: by('POST') };
}
