import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { createServer, request as sendUpstream } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { cacheDir, findProgram, sleep } from '../../src/base/index.ts';
import { listen } from '../../src/sandbox/loopback.ts';

/** A program's path: from PATH, else unpacked from a Debian package into the cache, which needs no root. */
export async function debianProgram(path: string, from: string): Promise<string> {
  const home = join(cacheDir(), 'programs', `debian-${from}`);
  const found = findProgram(basename(path)) ?? (existsSync(home) && join(home, path));
  if (found) return found;
  if (!findProgram('apt-get')) throw new Error(`put ${basename(path)} on PATH: there is no apt-get to fetch it with`);
  console.error(`unpacking Debian's ${from} into ${home}`);
  await mkdir(join(cacheDir(), 'programs'), { recursive: true });
  const draft = await mkdtemp(`${home}.`);
  const run = (program, ...args) => promisify(execFile)(program, args, { cwd: draft });
  try {
    await run('apt-get', 'download', from).catch(async () => {
      // The machine's package lists are missing or old.
      const own = ['-o', `Dir::State::Lists=${draft}/lists`, '-o', `Dir::Cache=${draft}/cache`];
      for (const folder of ['lists/partial', 'cache']) await mkdir(join(draft, folder), { recursive: true });
      await run('apt-get', ...own, 'update');
      await run('apt-get', ...own, 'download', from);
    });
    await run(
      'dpkg',
      '-x',
      (await readdir(draft)).find((name) => name.endsWith('.deb')),
      'root',
    );
    // Of two at once, the first wins.
    await rename(join(draft, 'root'), home).catch(() => {});
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return join(home, path);
}

/**
 * Runs a server in a folder of its own, with nothing of the user's environment, until `stop`. `prepare(folder)` gives
 * `{ args, ready, ...rest }`.
 */
export async function startServerProgram(program: string, prepare) {
  const folder = await mkdtemp(join(tmpdir(), 'strake-server-'));
  const { args, ready, ...rest } = await prepare(folder);
  const child = spawn(program, args, {
    cwd: folder,
    env: { HOME: folder, TMPDIR: folder },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-4000);
  });
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  const ended = once(child, 'close');
  const stop = async () => {
    process.off('exit', kill);
    kill();
    await ended;
    await rm(folder, { recursive: true, force: true });
  };
  const deadline = Date.now() + 120_000;
  while (child.exitCode === null && Date.now() < deadline) {
    if (await ready().catch(() => false)) return { ...rest, folder, stop };
    await sleep(25);
  }
  await stop();
  throw new Error(`${program} did not start:\n${log}`);
}

/**
 * An HTTP server on loopback that notes each request. `handler(request, response)` may be replaced at any time; with
 * `upstream`, a request that it does not return true for is passed on, which makes this a proxy for quirks.
 */
export async function startWebServer(handler = undefined, { upstream = undefined, tls = undefined } = {}) {
  const serve = async (request, response) => {
    const { method, url, headers } = request;
    web.requests.push({ method, url, headers });
    if (await web.handler?.(request, response)) return;
    if (upstream) forward(request, response, upstream);
    else if (!web.handler) response.writeHead(404).end();
  };
  const server = tls ? createTlsServer(tls, serve) : createServer(serve);
  const { port, close } = await listen(server);
  const host = `127.0.0.1:${port}`;
  const web = {
    server,
    port,
    host,
    url: `${tls ? 'https' : 'http'}://${host}`,
    handler,
    requests: [],
    /** The requests since the last call, as `METHOD /path`. */
    take: () => web.requests.splice(0).map(({ method, url }) => `${method} ${url}`),
    stop: close,
    [Symbol.asyncDispose]: close,
  };
  return web;
}

/** Passes a request on. `through(chunks, reply)` may change the reply's body, or throw to cut the connection. */
export function forward(request, response, upstream: string, through = (chunks, _reply) => chunks) {
  const { method, headers } = request;
  const outgoing = sendUpstream(new URL(request.url, upstream), { method, headers }, (reply) => {
    pipeline(through(reply, reply), response.writeHead(reply.statusCode, reply.headers), () => {});
  });
  pipeline(request, outgoing, (error) => error && response.destroy());
  return true;
}

/** For `forward`: lets `bytes` of a reply through, and then calls `stop`, which must not return. */
export const firstBytes = (bytes: number, stop: () => Promise<never>) =>
  async function* (chunks) {
    let left = bytes;
    for await (const chunk of chunks) {
      yield chunk.subarray(0, left);
      left -= chunk.length;
      if (left <= 0) await stop();
    }
  };

/** Ends a connection once what was written has left. */
export const hangUp = (response) => () => new Promise<never>(() => response.write('', () => response.socket.end()));

export function respond(response, status: number, body: object | string = '', headers = {}) {
  const bytes = Buffer.from(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body));
  response.writeHead(status, { 'content-length': bytes.length, ...headers }).end(bytes);
  return true;
}

export const basic = (username: string, password: string) => `Basic ${btoa(`${username}:${password}`)}`;
