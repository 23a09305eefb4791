import { once } from 'node:events';
import { connect as connectTcp, isIP, type LookupFunction, type Socket } from 'node:net';
import { type ConnectionOptions, checkServerIdentity, connect as connectTls } from 'node:tls';
import {
  formatDuration,
  hostOf,
  messageOf,
  onAbort,
  patientDialing,
  portOf,
  StrakeError,
  systemCodeOf,
  trusting,
  usualAuthorities,
} from '../base/index.ts';
import { ConnectionError } from './api-error.ts';

export interface Endpoint {
  /** May have a path, which goes before that of every request. */
  url: URL;
  /** In PEM. Without it, the usual authorities are trusted. */
  authority?: string;
  insecure: boolean;
  serverName?: string;
  proxy?: URL;
  /** Resolves the name of the first hop at each connection, and may refuse it. */
  lookup?: LookupFunction;
  compress: boolean;
}

export interface ClientCertificate {
  cert: string;
  key: string;
}

export interface DialOptions {
  certificate: ClientCertificate | undefined;
  protocols: ('h2' | 'http/1.1')[];
  timeoutMs: number;
  signal: AbortSignal;
}

/** A socket that is ready for HTTP: through the proxy, if there is one, and with TLS set up. */
export async function dial(endpoint: Endpoint, options: DialOptions): Promise<Socket> {
  const { url, proxy, lookup } = endpoint;
  const { signal, timeoutMs } = options;
  const named = endpoint.authority ? [endpoint.authority] : [];
  // Reading the usual authorities is a good part of a short command's time.
  const needsUsual = url.protocol === 'https:' && !endpoint.authority && !endpoint.insecure;
  const usual = needsUsual || proxy?.protocol === 'https:' ? await usualAuthorities() : [];
  signal.throwIfAborted();
  const firstHop = proxy ?? url;
  let socket = connectTcp({
    host: hostOf(firstHop),
    port: portOf(firstHop),
    noDelay: true,
    lookup,
    ...patientDialing,
  }).on('error', () => {});
  const timer = setTimeout(() => socket.destroy(new Error(`no answer in ${formatDuration(timeoutMs)}`)), timeoutMs);
  const stopListening = onAbort(signal, () => socket.destroy(signal.reason));
  const secure = async (name: string, tls: ConnectionOptions) => {
    socket = connectTls({
      ...tls,
      socket,
      servername: isIP(name) ? undefined : name,
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    }).on('error', () => {});
    await once(socket, 'secureConnect');
  };

  try {
    await once(socket, 'connect');
    if (proxy?.protocol === 'https:') await secure(hostOf(proxy), trusting([...usual, ...named]));
    if (proxy && !forwardingProxyOf(endpoint)) await (await import('./tunnel.ts')).openTunnel(socket, proxy, url);
    if (url.protocol === 'https:') {
      await secure(endpoint.serverName ?? hostOf(url), {
        ...options.certificate,
        ...trusting(needsUsual ? usual : named),
        rejectUnauthorized: !endpoint.insecure,
        ALPNProtocols: options.protocols,
      });
    }
    return socket;
  } catch (error) {
    socket.destroy();
    throw explain(error, endpoint);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** The proxy that is handed whole requests instead of a tunnel, as is usual for plain HTTP. */
export function forwardingProxyOf({ url, proxy }: Endpoint): URL | undefined {
  return url.protocol === 'http:' && proxy?.protocol.startsWith('http') ? proxy : undefined;
}

const plainWords: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was dropped',
  EPIPE: 'the connection was dropped',
  ENOTFOUND: 'the name is not known',
  EAI_AGAIN: 'the name could not be looked up',
  EHOSTUNREACH: 'there is no route to it',
  ENETUNREACH: 'there is no route to it',
  ETIMEDOUT: 'the connection timed out',
  ERR_HTTP2_STREAM_ERROR: 'the request was cut off',
};

export function connectionError(cause: unknown): StrakeError {
  if (cause instanceof StrakeError) return cause;
  return new ConnectionError(plainWords[systemCodeOf(cause) ?? ''] ?? messageOf(cause).trim(), cause);
}

/** Sets apart the failures that trying again cannot mend. */
function explain(cause: unknown, { url }: Endpoint): StrakeError {
  const code = systemCodeOf(cause) ?? '';
  const lasting = (message: string, wayOn: string) =>
    new StrakeError(message, { code: 'unverified', waysOn: [wayOn], cause });
  if (code.startsWith('ERR_OSSL_')) {
    return lasting(
      `the client certificate cannot be used: ${messageOf(cause)}`,
      'check that it and its key are a pair',
    );
  }
  if (code === 'ERR_SSL_WRONG_VERSION_NUMBER' || code === 'ERR_SSL_PACKET_LENGTH_TOO_LONG') {
    return lasting(`${url.host} does not speak TLS`, 'check the scheme and port of the server in the kubeconfig');
  }
  if (/CERT|^UNABLE_TO_VERIFY|^INVALID_(CA|PURPOSE)/.test(code)) {
    return lasting(
      `the certificate of ${url.host} cannot be trusted: ${messageOf(cause)}`,
      "check the cluster's certificate-authority and tls-server-name in the kubeconfig",
    );
  }
  return connectionError(cause);
}
