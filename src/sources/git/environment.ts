import { writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { certificatesInFile, isLoopback, portOf, StrakeError } from '../../base/index.ts';
import { readAll } from '../chunks.ts';
import type { SourceContext } from '../context.ts';
import { guardedAddresses } from '../net/addresses.ts';
import { authoritiesWith } from '../net/agents.ts';
import { proxyFor, skipsTlsVerify } from '../net/proxy.ts';
import { runProgram } from '../program.ts';
import type { GitAddress } from './address.ts';

export interface GitRemote {
  address: GitAddress;
  /** The `Authorization` header, for HTTP. */
  authorization?: string;
  privateKey?: string;
  knownHosts?: string;
  context: SourceContext;
}

type Settings = [name: string, value: string][];

/** Git's own redirects would carry a header along and escape the guard, so in those cases Strake follows them. */
export function followsOwnRedirects({ authorization, context }: GitRemote): boolean {
  return authorization === undefined && !context.tenantGuard;
}

/** The environment in which git may reach this remote. Files that it needs go into `scratch`. */
export async function remoteEnvironment(remote: GitRemote, scratch: string): Promise<NodeJS.ProcessEnv> {
  const { address, context } = remote;
  const { protocol, host } = address;
  if (context.tenantGuard && (protocol === 'file' || protocol === 'git')) {
    const subject = protocol === 'file' ? 'a local repository' : 'the git:// protocol';
    throw new StrakeError(`a source may not use ${subject}`, {
      code: 'forbidden',
      waysOn: ['use an https:// or ssh:// address'],
    });
  }
  // Git is told to connect to the addresses that were checked, so that a second DNS answer cannot slip by.
  const pinned = context.tenantGuard ? await guardedAddresses(host) : [];
  const proxy = protocol.startsWith('http') ? proxyFor(new URL(address.url), context.network) : undefined;
  if (context.tenantGuard && pinned.length === 0 && !proxy)
    throw new StrakeError(`cannot reach ${host}: no such host`, { code: 'unavailable' });

  const env = context.ambientCredentials ? usersEnvironment() : bareEnvironment(scratch);
  // A user's own settings may rewrite an address to another protocol.
  env.GIT_ALLOW_PROTOCOL = context.tenantGuard ? protocol : `https:http:ssh:git${protocol === 'file' ? ':file' : ''}`;
  if (
    protocol === 'ssh' &&
    (remote.privateKey || remote.knownHosts || !context.ambientCredentials || context.tenantGuard)
  ) {
    Object.assign(env, { GIT_SSH_COMMAND: await sshCommand(remote, pinned[0], scratch), GIT_SSH_VARIANT: 'ssh' });
  }
  if (!protocol.startsWith('http')) return env;
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  // Git knows the system's authorities, and none of these.
  if (protocol === 'https' && (context.network?.caCerts || SSL_CERT_FILE || SSL_CERT_DIR || NODE_EXTRA_CA_CERTS)) {
    const authorities = [
      ...(await authoritiesWith(context.network?.caCerts)),
      ...(await gitsAuthorities(remote, env, scratch)),
    ];
    env.GIT_SSL_CAINFO = join(scratch, 'authorities.pem');
    await writeFile(env.GIT_SSL_CAINFO, authorities.join('\n'));
  }
  return withSettings(env, httpSettings(remote, proxy, pinned));
}

/** Those that the user has told git to trust. Git reads only one file of authorities, so ours must hold them too. */
async function gitsAuthorities(
  { address, context }: GitRemote,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Promise<string[]> {
  if (env.GIT_SSL_CAINFO || !context.ambientCredentials) return certificatesInFile(env.GIT_SSL_CAINFO);
  const args = ['config', '--type=path', '--get-urlmatch', 'http.sslCAInfo', address.url];
  const { output } = await runProgram('git', args, { env, cwd, signal: context.signal }, (stdout) =>
    readAll(stdout, 'git'),
  );
  return certificatesInFile(output.toString().trim());
}

function usersEnvironment(): NodeJS.ProcessEnv {
  // Inside a git hook, these variables would point git at the user's own repository.
  const local =
    /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX)$/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !local.test(name)));
  return { ...env, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
}

/** With no settings, helpers, agent or `.netrc` of the user that runs Strake. */
export function bareEnvironment(home: string): NodeJS.ProcessEnv {
  const { PATH, SYSTEMROOT } = process.env;
  return {
    PATH,
    SYSTEMROOT,
    HOME: home,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: devNull,
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
  };
}

/** In the environment, unlike on the command line, other users of the machine cannot read them. */
function withSettings(env: NodeJS.ProcessEnv, settings: Settings): NodeJS.ProcessEnv {
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  for (const [name, value] of settings) {
    Object.assign(env, { [`GIT_CONFIG_KEY_${count}`]: name, [`GIT_CONFIG_VALUE_${count}`]: value });
    count++;
  }
  return { ...env, GIT_CONFIG_COUNT: String(count) };
}

function httpSettings(remote: GitRemote, proxy: URL | undefined, pinned: readonly string[]): Settings {
  const { address, authorization, context } = remote;
  const url = new URL(address.url);
  const settings: Settings = [
    ['http.lowSpeedLimit', '1'],
    ['http.lowSpeedTime', '120'],
  ];
  const exempt = context.network?.httpProxy || context.network?.httpsProxy;
  if (proxy || exempt) settings.push(['http.proxy', proxy?.href ?? '']);
  if (skipsTlsVerify(url, context.network)) settings.push(['http.sslVerify', 'false']);
  if (!followsOwnRedirects(remote)) settings.push(['http.followRedirects', 'false']);
  if (pinned.length > 0 && !pinned.includes(address.host)) {
    const addresses = pinned.map((one) => (one.includes(':') ? `[${one}]` : one));
    settings.push(['http.curloptResolve', `${address.host}:${portOf(url)}:${addresses.join(',')}`]);
  }
  if (authorization === undefined) return settings;
  if (url.protocol === 'http:' && !isLoopback(url.hostname)) {
    throw new StrakeError(`credentials for ${url.host} would travel over plain HTTP`, {
      code: 'invalid',
      waysOn: ['use an https:// address'],
    });
  }
  if (/\p{Cc}/u.test(authorization)) throw new StrakeError('the token holds a line break', { code: 'invalid' });
  return [...settings, ['credential.helper', ''], ['http.extraHeader', `Authorization: ${authorization}`]];
}

const sshPath = (path: string) => `"${path.replaceAll('%', '%%')}"`;

async function sshCommand(
  { address, privateKey, knownHosts, context }: GitRemote,
  pinned: string | undefined,
  scratch: string,
) {
  const secretFile = async (name: string, text: string) => {
    // ssh refuses a key that has CRLF or lacks its last newline.
    await writeFile(join(scratch, name), `${text.replaceAll('\r', '')}\n`, { mode: 0o600 });
    return sshPath(join(scratch, name));
  };
  const own = context.ambientCredentials;
  const options = ['BatchMode=yes', 'ConnectTimeout=30', 'ServerAliveInterval=30', 'LogLevel=ERROR'];
  if (privateKey || !own) {
    options.push(
      `IdentityFile=${privateKey ? await secretFile('key', privateKey) : 'none'}`,
      'IdentitiesOnly=yes',
      'IdentityAgent=none',
    );
  }
  if (knownHosts || privateKey || !own) {
    // With no known hosts, the key that a server shows first is the only one accepted from then on.
    const file = knownHosts
      ? await secretFile('known_hosts', knownHosts)
      : sshPath(await context.cache.foreignNote(['host key', address.host, address.port]));
    options.push(
      `StrictHostKeyChecking=${knownHosts ? 'yes' : 'accept-new'}`,
      `UserKnownHostsFile=${file}`,
      `GlobalKnownHostsFile=${devNull}`,
    );
  }
  if (pinned) {
    const { host, port } = address;
    options.push(`HostName=${pinned}`, `HostKeyAlias=${port && port !== '22' ? `[${host}]:${port}` : host}`);
  }
  const words = ['ssh', ...(own ? [] : ['-F', devNull]), ...options.flatMap((option) => ['-o', option])];
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
}
