import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { cacheDir, numberAt, StrakeError, stringAt, systemCodeOf } from '../base/index.ts';
import { listen, loopback } from './loopback.ts';
import type { ControlPlaneOptions } from './programs.ts';
import { startSandbox } from './sandbox.ts';

/** What a sandbox's supervising process says of itself. */
export interface SandboxRecord {
  name: string;
  state: 'starting' | 'running';
  pid: number;
  startedAt: string;
  folder: string;
  kubeconfig: string;
  server?: string;
  /** Of Kubernetes. */
  version?: string;
}

interface SuperviseOptions extends ControlPlaneOptions {
  signal: AbortSignal;
  onReady(record: SandboxRecord): void;
}

// A sandbox's folder names a loopback port on which its supervisor answers. That, and not a process id, which may
// have been given to someone else since, shows that it is alive.
const contactFile = 'supervisor.json';
const answerLimitMs = 20_000;

const sandboxesFolder = () => resolve(cacheDir(), 'sandboxes');
const isName = (name: string) => /^[a-z0-9][a-z0-9-]{0,39}$/.test(name);

function folderOf(name: string): string {
  if (isName(name)) return join(sandboxesFolder(), name);
  throw new StrakeError(`${JSON.stringify(name)} cannot be the name of a sandbox`, {
    code: 'usage',
    waysOn: ['use up to 40 lower-case letters, digits and dashes'],
  });
}

/** Runs the named sandbox in this process, until the signal aborts or a part of it dies. */
export async function superviseSandbox(name: string, options: SuperviseOptions): Promise<void> {
  const { signal, onReady } = options;
  const folder = folderOf(name);
  const record: SandboxRecord = {
    name,
    state: 'starting',
    pid: process.pid,
    startedAt: new Date().toISOString(),
    folder,
    kubeconfig: join(folder, 'kubeconfig'),
  };
  const id = randomUUID();
  // Callers are not hung up on: the end of the connection tells `down` that the process has ended.
  const server = createServer((socket) => socket.unref().write(`${JSON.stringify({ id, record })}\n`)).unref();
  const { port } = await listen(server);
  await claim(name, { id, port });

  const sandbox = await startSandbox({ ...options, folder });
  try {
    onReady(Object.assign(record, { state: 'running', server: sandbox.server, version: sandbox.version }));
    if (!signal.aborted) await Promise.race([once(signal, 'abort'), once(sandbox.broken, 'abort')]);
    if (!signal.aborted) sandbox.broken.throwIfAborted();
  } finally {
    await sandbox.stop();
  }
}

export async function findSandbox(name: string): Promise<SandboxRecord | undefined> {
  const call = await callSupervisor(name);
  call?.socket.destroy();
  return call?.record;
}

export async function listSandboxes(): Promise<SandboxRecord[]> {
  const names = await readdir(sandboxesFolder()).catch(() => []);
  const records = await Promise.all(names.filter(isName).map(findSandbox));
  return records.filter((record) => record !== undefined);
}

/** Returns once its processes have ended; false if it was not running. What a killed one left on disk goes too. */
export async function stopSandbox(name: string): Promise<boolean> {
  const call = await callSupervisor(name);
  if (call) {
    const { record, socket } = call;
    const ended = new Promise((resolve) => socket.resume().on('close', resolve));
    process.kill(record.pid, 'SIGTERM');
    const lastResort = setTimeout(() => process.kill(record.pid, 'SIGKILL'), answerLimitMs);
    await ended;
    clearTimeout(lastResort);
  }
  await rm(folderOf(name), { recursive: true, force: true, maxRetries: 3 });
  return call !== undefined;
}

/** The folder appears with its contact file in one step, so that of two that start at once only one gets it. */
async function claim(name: string, contact: { id: string; port: number }): Promise<void> {
  await mkdir(sandboxesFolder(), { recursive: true });
  const draft = await mkdtemp(join(sandboxesFolder(), '.'));
  await writeFile(join(draft, contactFile), JSON.stringify(contact));
  for (;;) {
    try {
      return await rename(draft, folderOf(name));
    } catch (error) {
      if (!['ENOTEMPTY', 'EEXIST'].includes(systemCodeOf(error) ?? '')) throw error;
    }
    if (await findSandbox(name)) break;
    await rm(folderOf(name), { recursive: true, force: true, maxRetries: 3 });
  }
  await rm(draft, { recursive: true });
  throw new StrakeError(`the sandbox ${name} is already running`, {
    code: 'exists',
    waysOn: [`stop it: strake sandbox down --name ${name}`, 'start another beside it, with --name'],
  });
}

async function callSupervisor(name: string): Promise<{ record: SandboxRecord; socket: Socket } | undefined> {
  const file = join(folderOf(name), contactFile);
  let socket: Socket | undefined;
  try {
    const contact: unknown = JSON.parse(await readFile(file, 'utf8'));
    socket = connect(numberAt(contact, 'port') ?? 0, loopback).on('error', () => {});
    const [greeting] = await once(socket, 'data', { signal: AbortSignal.timeout(answerLimitMs) });
    const answer: { id: string; record: SandboxRecord } = JSON.parse(String(greeting));
    if (answer.id === stringAt(contact, 'id')) return { record: answer.record, socket };
  } catch {
    // No folder, nobody listening, or a stranger that has the port now.
  }
  socket?.destroy();
  return undefined;
}
