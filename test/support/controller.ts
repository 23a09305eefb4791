import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { inject } from 'vitest';
import { carvel, currentCondition, helmKinds } from '../../src/api/index.ts';
import { controllerResources, systemNamespace } from '../../src/setup/install/resources.ts';
import { test as base, Cluster, sharedKubeconfig, until } from './cluster.ts';
import { readLog, servedPrefix, spawnController } from './controller-process.ts';
import { program } from './programs.ts';
import { isolatedEnv } from './strake.ts';

const suffix = () => randomBytes(4).toString('hex');
const scratch = (name: string) => join(dirname(inject('strakeBin')), name);
export const launch = () => ({
  bin: inject('strakeBin'),
  env: isolatedEnv({ PATH: `${scratch('programs')}${delimiter}${process.env.PATH}` }),
});

/** Asks for one of the things that the whole run shares; see shared-sandbox.ts. */
export async function askDesk(path: string) {
  const reply = await fetch(`${inject('sandboxDesk')}${path}`, { method: 'POST', body: JSON.stringify(launch()) });
  if (!reply.ok) throw new Error(`${path} could not be had: ${await reply.text()}`);
  return reply.json();
}

/** A running controller, as an operator sees it. */
export class Controller {
  readonly url: string;
  readonly #logFile: string;

  constructor({ url, logFile }) {
    this.url = url;
    this.#logFile = logFile;
  }

  /** The lines so far, parsed; with `object` (`namespace/name`), only those about it. */
  logs(object?: string) {
    return readLog(this.#logFile).filter((line) => !object || line.object === object);
  }

  /** The sum of the series of a metric that have these labels. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    // The controller may close an idle connection just as it is used again.
    const reply = await fetch(`${this.url}/metrics`, { headers: { connection: 'close' } });
    const lines = (await reply.text()).split('\n');
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    return lines
      .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((label) => line.includes(label)))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }
}

/** Puts a program such as `helm` on the PATH of every controller. */
export async function provideProgram(name: string, from?: string): Promise<void> {
  const [path, link] = [await program(name, from), join(scratch('programs'), name)];
  mkdirSync(dirname(link), { recursive: true });
  try {
    symlinkSync(path, link);
  } catch (error) {
    if (!existsSync(link)) throw error;
  }
}

/** Another namespace for the controller that serves `cluster`. It goes when `cluster` is closed. */
export async function neighbourOf(cluster: Cluster, name = suffix()): Promise<Cluster> {
  const neighbour = await Cluster.open(cluster.kubeconfig, `${cluster.namespace}-${name}`);
  cluster.onClose(() => neighbour.close());
  return neighbour;
}

/** Waits until the condition for the object's present generation is `type`, and gives the object. */
export function untilCondition(cluster: Cluster, kind: string, name: string, type = 'ReconcileSucceeded') {
  return until(async () => {
    const object = await cluster.get(kind, name);
    if (object && currentCondition(object) === type) return object;
    throw new Error(`${kind} ${name} is not ${type}: ${JSON.stringify(object?.status, undefined, 2)}`);
  });
}

/** What a test leaves behind would ask its source, which is gone, and note the failure until the end of the run. */
async function pauseLeftovers(namespace: string): Promise<void> {
  const cluster = new Cluster(await sharedKubeconfig(), namespace);
  const bySpec = { spec: { paused: true } };
  const byAnnotation = { metadata: { annotations: { 'crossplane.io/paused': 'true' } } };
  const pauses = [
    ...[carvel.app, carvel.packageInstall, carvel.packageRepository].map((type) => ({ type, body: bySpec })),
    { type: helmKinds.release, body: byAnnotation },
  ];
  for (const { type, body } of pauses) {
    for (const { metadata } of await cluster.client.list(type, { namespace, metadataOnly: true }))
      await cluster.client.patch(type, metadata, { format: 'merge', body }, { fieldManager: 'test' }).catch(() => {});
  }
  await cluster.close();
}

/** A namespace that the shared controller leaves alone, and a way to start controllers that serve only it. */
async function openOwn() {
  const { kubeconfig: identity } = await askDesk('/install');
  const cluster = await Cluster.open(await sharedKubeconfig(), `own-${suffix()}`);
  const { namespace } = cluster;
  const homeRbac = controllerResources().filter(
    ({ kind, metadata }) => kind.startsWith('Role') && metadata.namespace === systemNamespace,
  );
  for (const resource of homeRbac) await cluster.apply({ ...resource, metadata: { ...resource.metadata, namespace } });

  async function start({ args = [], kubeconfig = identity, env = {}, bin = launch().bin } = {}) {
    const scope = ['--namespace', namespace, '--only-namespaces', `${namespace}*`];
    const options = {
      ...launch(),
      bin,
      kubeconfig,
      args: [...scope, ...args],
      logFile: scratch(`controller-${suffix()}.log`),
    };
    const process = await spawnController({ ...options, env: { ...options.env, ...env } });
    cluster.onClose(() => process.stop('SIGKILL'));
    return Object.assign(new Controller(process), { child: process.child, stop: process.stop });
  }
  return { cluster, identity, start };
}

export const test = base.extend<{ controller: Controller; own: Awaited<ReturnType<typeof openOwn>> }>({
  /** The controller of the whole run, under the RBAC that is shipped. */
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  controller: async ({}, use) => use(new Controller(await askDesk('/controller'))),
  /** A namespace that it serves. */
  cluster: async ({ controller: _ }, use) => {
    const cluster = await Cluster.open(await sharedKubeconfig(), `${servedPrefix}-${suffix()}`);
    await use(cluster);
    await cluster.close();
    await pauseLeftovers(cluster.namespace);
  },
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  own: async ({}, use) => {
    const own = await openOwn();
    await use(own);
    await own.cluster.close();
  },
});
