// Stand-ins for what a company's network has: a chain of authorities, and hosts with other people's names.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createAuthority } from '../../src/sandbox/index.ts';
import { folderOf } from './files.ts';
import { program } from './programs.ts';
import { startWebServer } from './servers.ts';

/** A root, an intermediate authority under it, and the `tls` of a server on loopback under that. */
export async function companyAuthorities() {
  const [openssl, folder] = [await program('openssl'), folderOf()];
  const issue = (name: string, issuer?: string, ...extensions: string[]) => {
    const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=${name}`;
    const files = `-keyout ${name}.key -out ${name}.crt${issuer ? ` -CA ${issuer}.crt -CAkey ${issuer}.key` : ''}`;
    const added = extensions.flatMap((extension) => ['-addext', extension]);
    execFileSync(openssl, [...`${args} ${files}`.split(' '), ...added], { cwd: folder, stdio: 'ignore' });
    return readFileSync(join(folder, `${name}.crt`), 'utf8');
  };
  const [root, intermediate] = [issue('root'), issue('middle', 'root')];
  const leaf = issue('leaf', 'middle', 'subjectAltName=IP:127.0.0.1', 'basicConstraints=CA:FALSE');
  return {
    root,
    intermediate,
    tls: { cert: leaf + intermediate, key: readFileSync(join(folder, 'leaf.key'), 'utf8') },
  };
}

/** One server on loopback that answers for `hosts`, behind a proxy that tunnels every name to it. */
export async function standInFor(hosts: string[], handler, upstream = undefined) {
  const authority = createAuthority('stand-in');
  const web = await startWebServer(handler, { upstream, tls: authority.issue({ name: 'server', hosts }) });
  const proxy = await startWebServer();
  proxy.server.on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(web.port, '127.0.0.1'), socket, () => {});
  });
  return {
    web,
    network: { httpsProxy: proxy.url, caCerts: authority.cert },
    [Symbol.asyncDispose]: async () => void (await Promise.all([web.stop(), proxy.stop()])),
  };
}

/** For a process of Strake: it finds no name but localhost, so a stand-in's name is never looked up outside. */
export function withoutNameServer() {
  const script = `const dns = require('node:dns');
    const { lookup } = dns;
    dns.lookup = (host, ...rest) => /^(localhost|[\\d.]+)$/.test(host)
      ? lookup(host, ...rest)
      : process.nextTick(rest.at(-1), Object.assign(new Error('no such host'), { code: 'ENOTFOUND' }));`;
  return { NODE_OPTIONS: `--require ${join(folderOf({ 'names.cjs': script }), 'names.cjs')}` };
}
