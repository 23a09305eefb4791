import type { Agent as HttpAgent } from 'node:http';
import { Agent } from 'node:http';
import { connect, type Socket, type TcpNetConnectOpts } from 'node:net';
import type { SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { hostOf, patientDialing, StrakeError, trusting, usualAuthorities } from '../../base/index.ts';
import { chunkBytes } from '../chunks.ts';
import type { SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import { checkAddresses, guardedAddresses, guardedLookup } from './addresses.ts';
import { proxyFor, skipsTlsVerify } from './proxy.ts';

/** A connection is reused only among callers whose guard, trust and proxy are the same. */
const agents = new LRUCache<string, HttpAgent>({ max: 64 });

export async function agentFor(url: URL, { network, tenantGuard }: SourceContext): Promise<HttpAgent> {
  const proxy = proxyFor(url, network);
  // A socket does not look up a literal address, and a proxy does its own looking up.
  if (tenantGuard) checkAddresses(hostOf(url), proxy ? await guardedAddresses(hostOf(url)) : [hostOf(url)]);
  const secure = url.protocol === 'https:';
  const verify = !skipsTlsVerify(url, network);
  const key = idOf(secure, verify, tenantGuard, proxy?.href, network?.caCerts);
  const known = agents.get(key);
  if (known) return known;

  const pool = { keepAlive: true, timeout: 30_000, ...patientDialing };
  const secureContext = secure || proxy?.protocol === 'https:' ? await secureContextWith(network?.caCerts) : undefined;
  const tls = { secureContext, rejectUnauthorized: verify };
  const direct = { ...pool, ...(tenantGuard && { lookup: guardedLookup }) };
  let agent: HttpAgent;
  if (proxy) agent = (await import('./proxy-agent.ts')).proxyAgent(proxy, secure, pool, tls);
  else if (secure) agent = new (await import('node:https')).Agent({ ...direct, ...tls });
  else agent = new PlainAgent(direct);
  if (!agents.has(key)) agents.set(key, agent);
  return agents.get(key) ?? agent;
}

/** Parsing the usual authorities takes tens of milliseconds, so agents that trust the same share the result. */
const secureContexts = new LRUCache<string, SecureContext>({ max: 64 });

async function secureContextWith(caCerts: string | undefined): Promise<SecureContext> {
  const [{ createSecureContext }, authorities] = await Promise.all([import('node:tls'), authoritiesWith(caCerts)]);
  const key = idOf(caCerts);
  const context = secureContexts.get(key) ?? createSecureContext(trusting(authorities));
  secureContexts.set(key, context);
  return context;
}

/** The usual authorities, and those that a source or the cluster's manager adds. */
export async function authoritiesWith(caCerts: string | undefined): Promise<string[]> {
  if (!caCerts) return usualAuthorities();
  if (!caCerts.includes('-----BEGIN CERTIFICATE-----')) {
    throw new StrakeError('the extra CA certificates are not in PEM', {
      code: 'invalid',
      waysOn: ['convert a DER file with: openssl x509 -inform der -in FILE'],
    });
  }
  return [...(await usualAuthorities()), caCerts];
}

let readBuffer: Buffer | undefined;

/**
 * Reads a megabyte at a time, where a socket by itself allocates and delivers 64 KiB: that halves what a fast download
 * costs. One buffer serves all sockets, since the HTTP parser copies a body out before its listener returns.
 */
class PlainAgent extends Agent {
  override createConnection(options: TcpNetConnectOpts): Socket {
    readBuffer ??= Buffer.allocUnsafeSlow(chunkBytes);
    const buffer = readBuffer;
    const callback = (size: number) => {
      socket.emit('data', buffer.subarray(0, size));
      // The reply pauses the socket by itself when its reader falls behind.
      return true;
    };
    const socket = connect({ ...options, onread: { buffer, callback } });
    return socket;
  }
}
