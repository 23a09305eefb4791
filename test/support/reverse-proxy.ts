import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createAuthority } from '../../src/sandbox/index.ts';
import { isListening } from '../../src/sandbox/loopback.ts';
import { program } from './programs.ts';
import { startServerProgram } from './servers.ts';

/** nginx, which ends TLS at `publicUrl` and passes its path on to `upstream`. It buffers replies, as by default. */
export async function startReverseProxy(publicUrl: string, upstream: string) {
  const { hostname, port, pathname } = new URL(publicUrl);
  const { cert, key } = createAuthority('proxy').issue({ name: hostname, hosts: [hostname] });
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  // Root would have it look for a group `nobody`, which not every system has.
  const user = process.getuid?.() === 0 ? 'user root;' : '';
  const configuration = `
    daemon off; master_process off; pid nginx.pid; ${user} events {}
    http {
      access_log off; ${temporary.join(' ')}
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate tls.crt; ssl_certificate_key tls.key;
        location ${pathname} { proxy_pass ${new URL(upstream).origin}; proxy_set_header Host $http_host; }
      }
    }`;
  return startServerProgram(await program('nginx'), async (folder) => {
    const files = { 'nginx.conf': configuration, 'tls.crt': cert, 'tls.key': key };
    for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
    return {
      args: ['-p', folder, '-c', join(folder, 'nginx.conf'), '-e', 'stderr'],
      ready: () => isListening(Number(port)),
    };
  });
}
