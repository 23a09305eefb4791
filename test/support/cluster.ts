import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { test as base, inject } from 'vitest';
import { sleep } from '../../src/base/index.ts';
import { builtin, type ClientOptions, createClient, type KubeClient, loadConnection } from '../../src/kube/index.ts';
import { splitApiVersion } from '../../src/manifest/index.ts';
import { startSandbox } from '../../src/sandbox/index.ts';
import { type Handler, startFaultProxy } from './fault-proxy.ts';
import { readKubeconfig, writeKubeconfig } from './kubeconfig.ts';
import { runProgram } from './programs.ts';
import { sandboxEnv } from './sandbox-env.ts';
import { startStrake } from './strake.ts';

/** A kind's name, `Kind.group`, or an object that has `apiVersion` and `kind`. */
type Kind = string | { apiVersion: string; kind: string };

/**
 * Calls `check` until it neither throws nor gives a falsy value, and gives that value. The longer that takes, the less
 * often it asks, since its questions compete for the processor with what it waits for.
 */
export async function until<Value>(check: () => Value | Promise<Value>, timeout = 60_000): Promise<Value> {
  const began = performance.now();
  for (;;) {
    // Known before the check, so that there is one more after a stall.
    const waited = performance.now() - began;
    try {
      const value = await check();
      if (value) return value;
      throw new Error(`this never became true: ${check}`);
    } catch (error) {
      if (waited > timeout) throw error;
    }
    await sleep(Math.min(300, 30 + waited / 6));
  }
}

/** An administrator's view of a sandbox, from a namespace of the test's own. */
export class Cluster {
  readonly namespace: string;
  /** The path of a kubeconfig whose context is in that namespace. */
  readonly kubeconfig: string;
  readonly client: KubeClient;
  readonly #cleanUps: (() => unknown)[] = [];

  static async open(kubeconfig: string, namespace = `test-${randomBytes(4).toString('hex')}`): Promise<Cluster> {
    const cluster = new Cluster(kubeconfig, namespace);
    await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    // Pods are refused until the namespace has this account. The controller manager may get there first.
    await cluster.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } });
    return cluster;
  }

  constructor(kubeconfig: string, namespace: string) {
    this.namespace = namespace;
    this.kubeconfig = writeKubeconfig({ ...readKubeconfig(kubeconfig), namespace });
    this.client = this.clientFor(this.kubeconfig);
  }

  onClose(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  /** A client for any kubeconfig, closed when the test ends. */
  clientFor(kubeconfig: string, options?: ClientOptions): KubeClient {
    const client = createClient(loadConnection({ kubeconfig, env: {} }), options);
    this.#cleanUps.push(() => client.close());
    return client;
  }

  /** Starts the bundled CLI against this cluster, or against `options.kubeconfig`. */
  start(args: string[], { kubeconfig = this.kubeconfig, env = {}, ...options } = {}) {
    const run = startStrake(args, { ...options, env: { KUBECONFIG: kubeconfig, ...env } });
    this.#cleanUps.push(() => run.child.kill('SIGKILL'));
    return run;
  }

  strake(args: string[], options = {}) {
    return this.start(args, options).done;
  }

  kubectl(args: string[], { kubeconfig = this.kubeconfig, input = '' } = {}) {
    const cache = `--cache-dir=${join(dirname(kubeconfig), 'kubectl-cache')}`;
    return runProgram('kubectl', [cache, ...args], { input, env: { KUBECONFIG: kubeconfig } });
  }

  /** A fault proxy in front of this cluster, or of `options.kubeconfig`, with a `kubeconfig` of its own. */
  async proxy(handler?: Handler, { kubeconfig = this.kubeconfig, ...options } = {}) {
    const proxy = await startFaultProxy(kubeconfig, handler, options);
    this.#cleanUps.push(proxy.close);
    return proxy;
  }

  /** A token of a service account in this namespace, which is made if need be. It is granted any `rules` there. */
  async tokenFor(name: string, rules?: object[]): Promise<string> {
    const account = await this.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } });
    if (rules) await this.#grant(name, rules);
    const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', metadata: { name }, spec: {} };
    return (await this.client.create(await this.typeOf(account), request, { subresource: 'token' })).status.token;
  }

  async kubeconfigFor(serviceAccount: string, rules?: object[]): Promise<string> {
    const token = await this.tokenFor(serviceAccount, rules);
    return writeKubeconfig({ ...readKubeconfig(this.kubeconfig), user: { token } });
  }

  /** Waits for a kind that a new CRD is about to bring. */
  async typeOf(kind: Kind) {
    const [, name, suffix] = /^([^.]+)\.?(.*)$/.exec(typeof kind === 'string' ? kind : kind.kind);
    const { group, version } = typeof kind === 'string' ? { group: suffix } : splitApiVersion(kind.apiVersion);
    const fits = (type) => type.kind === name && (type.group === group || (!group && !version));
    const known = Object.values(builtin).find((type) => fits(type) && (version ?? type.version) === type.version);
    if (known) return known;
    const served = async () => {
      const discovery = await this.client.discover({ fresh: true });
      const type = discovery.types.find(fits);
      return type && discovery.find(type, version);
    };
    return until(served, 20_000);
  }

  async create(object) {
    return this.client.create(await this.typeOf(object), object, { fieldManager: 'test' });
  }

  async apply(object, fieldManager = 'test') {
    return this.client.apply(await this.typeOf(object), object, { fieldManager });
  }

  /** Undefined when it does not exist. */
  async get(kind: Kind, name: string, namespace = this.namespace) {
    return this.client.get(await this.typeOf(kind), { namespace, name });
  }

  async list(kind: Kind, options = {}) {
    return this.client.list(await this.typeOf(kind), { namespace: this.namespace, ...options });
  }

  /** A merge patch, or a JSON patch when `body` is a list. */
  async patch(kind: Kind, name: string, body, { namespace = this.namespace, ...options } = {}) {
    const patch = { format: Array.isArray(body) ? 'json' : 'merge', body };
    return this.client.patch(await this.typeOf(kind), { namespace, name }, patch, { fieldManager: 'test', ...options });
  }

  async delete(kind: Kind, name: string, namespace = this.namespace) {
    return this.client.delete(await this.typeOf(kind), { namespace, name });
  }

  /** The namespace stays: deleting one keeps the controller manager busy, and the sandbox is thrown away. */
  async close(): Promise<void> {
    const outcomes = await Promise.allSettled(this.#cleanUps.splice(0).map(async (cleanUp) => cleanUp()));
    const failure = outcomes.find(({ status }) => status === 'rejected');
    if (failure) throw failure.reason;
  }

  async #grant(name: string, rules: object[]): Promise<void> {
    const apiGroup = 'rbac.authorization.k8s.io';
    const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
    await this.apply({ ...common, kind: 'Role', rules });
    const subjects = [{ kind: 'ServiceAccount', name, namespace: this.namespace }];
    await this.apply({ ...common, kind: 'RoleBinding', roleRef: { apiGroup, kind: 'Role', name }, subjects });
    if (rules.length === 0) return;

    // The authorizer reads from a cache.
    const [{ apiGroups, resources, verbs, resourceNames }] = rules;
    const [resource, subresource] = resources[0].split('/');
    const { namespace } = this;
    const resourceAttributes = {
      namespace,
      group: apiGroups[0],
      resource,
      subresource,
      verb: verbs[0],
      name: resourceNames?.[0],
    };
    const body = { spec: { user: `system:serviceaccount:${namespace}:${name}`, resourceAttributes } };
    const review = { method: 'POST', path: '/apis/authorization.k8s.io/v1/subjectaccessreviews', body };
    await until(async () => (await this.client.request(review)).status.allowed);
  }
}

/** The administrator's kubeconfig of the sandbox that the whole run shares, which this starts if need be. */
export async function sharedKubeconfig(): Promise<string> {
  const reply = await fetch(inject('sandboxDesk'));
  const text = await reply.text();
  if (!reply.ok) throw new Error(`the sandbox did not start: ${text}`);
  return text;
}

/** A sandbox that nothing else uses. The caller stops it. */
export function startPrivateSandbox(options = {}) {
  return startSandbox({
    programEnv: sandboxEnv,
    ...options,
    folder: join(dirname(inject('strakeBin')), `sandbox-${randomBytes(4).toString('hex')}`),
  });
}

export const test = base.extend<{ cluster: Cluster; secondCluster: Cluster }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  cluster: async ({}, use) => {
    const cluster = await Cluster.open(await sharedKubeconfig());
    await use(cluster);
    await cluster.close();
  },
  /** A private sandbox, with a namespace of the same name as `cluster`'s. It takes seconds to start. */
  secondCluster: async ({ cluster }, use) => {
    const sandbox = await startPrivateSandbox();
    const second = await Cluster.open(sandbox.kubeconfig, cluster.namespace);
    await use(second);
    await second.close().finally(sandbox.stop);
  },
});
