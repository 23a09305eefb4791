import { readFileSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { limiter } from '../../src/deploy/execute/schedule.ts';
import { systemNamespace } from '../../src/setup/index.ts';
import { object } from '../deploy/support.ts';
import { chart, startRepository } from '../releases/support.ts';
import { Cluster, startPrivateSandbox } from '../support/cluster.ts';
import { launch } from '../support/controller.ts';
import { installController, readLog, spawnController } from '../support/controller-process.ts';
import { type Dice, diceFrom } from '../support/dice.ts';
import type { Handler } from '../support/fault-proxy.ts';
import { expectCleanOutput } from './checks.ts';
import { faultFor } from './faults.ts';
import { Patience } from './patience.ts';
import { crd, widgetVersion } from './slots.ts';

const replicaCount = 2;
export const restart = 'API server restarts';

const hook = `apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations: {helm.sh/hook: "pre-install,post-upgrade,pre-rollback,pre-delete", helm.sh/hook-delete-policy: hook-succeeded}
`;
const templates = [
  '{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}',
  `{{ if .Values.hook }}\n${hook}{{ end }}`,
];

export const namespaceOf = (round: number) => `round-${round}`;

/** What all rounds share: a control plane of their own, the controller's replicas, and the proxies. */
export class World {
  /** For the requests about a round, by the round's namespace. */
  readonly handlers = new Map<string, Handler>();
  /** `restart`, or the signal that is to end a replica. */
  readonly due = new Set<string>();
  readonly tally = new Map<string, number>();
  /** Kills and restarts, for the account of a round that fails. */
  readonly events: { at: number; text: string }[] = [];
  readonly patience: Patience;
  readonly admin: Cluster;
  /** Commands cost most. Too many at once would starve the proxies, until every lease had lapsed. */
  readonly inCommandSlot = limiter(4);
  repository;
  #commandProxy;
  readonly #types = new Map();
  readonly #sandbox;
  readonly #dice: Dice;
  readonly #replicas = [];
  readonly #logFiles: string[] = [];
  readonly #errands = new Set<Promise<unknown>>();
  #restart: Promise<unknown> | undefined;
  #upheaval: Promise<unknown> | undefined;
  #failure: unknown;

  static async open(seed: string, rounds: number[]): Promise<World> {
    const world = new World(await startPrivateSandbox(), seed);
    await world.#furnish(rounds).catch(async (error) => {
      await world.close();
      throw error;
    });
    return world;
  }

  constructor(sandbox, seed: string) {
    this.#sandbox = sandbox;
    this.#dice = diceFrom(seed, 'world');
    this.admin = new Cluster(sandbox.kubeconfig, systemNamespace);
    this.patience = new Patience(() => this.whileUp(() => this.admin.client.text('/livez/ping')));
  }

  async #furnish(rounds: number[]): Promise<void> {
    const { admin } = this;
    const apiGroup = 'rbac.authorization.k8s.io';
    const subjects = rounds.map((round) => ({
      kind: 'ServiceAccount',
      name: 'deployer',
      namespace: namespaceOf(round),
    }));
    const roleRef = { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' };
    await admin.create(object(`${apiGroup}/v1`, 'ClusterRoleBinding', 'deployers', { subjects, roleRef }));
    await admin.create(crd());
    await installController(admin.kubeconfig, join(dirname(admin.kubeconfig), 'chaos-controller'));
    await admin.typeOf({ apiVersion: widgetVersion, kind: 'Widget' });
    this.#commandProxy = await this.#startProxy(admin.kubeconfig);
    this.repository = await startRepository(admin, { '1.0.0': chart('1.0.0', templates) });
    await Promise.all(Array.from({ length: replicaCount }, (_, index) => this.#startReplica(index)));
  }

  /** A view of a round's namespace. Discovery is done once for all of them. */
  clusterFor(namespace: string): Cluster {
    const cluster = new Cluster(this.admin.kubeconfig, namespace);
    cluster.typeOf = async (kind) => {
      const name = kind.kind ?? kind;
      if (!this.#types.has(name)) this.#types.set(name, await this.admin.typeOf(kind));
      return this.#types.get(name);
    };
    return cluster;
  }

  startCommand(cluster: Cluster, { args, input }) {
    const place = args[0] === 'stack' ? [] : ['-n', cluster.namespace];
    const run = cluster.start([...args, ...place], { input, kubeconfig: this.#commandProxy.kubeconfig });
    setPriority(run.child.pid, Math.min(19, getPriority() + 5));
    return run;
  }

  count(what: string): void {
    this.tally.set(what, (this.tally.get(what) ?? 0) + 1);
  }

  /** The run's own requests keep clear of restarts, so that it always knows what became of them. Not to be nested. */
  async whileUp<Result>(errand: () => Promise<Result>): Promise<Result> {
    while (this.#restart) await this.#restart;
    this.#sandbox.broken.throwIfAborted();
    const running = errand();
    this.#errands.add(running);
    return running.finally(() => this.#errands.delete(running));
  }

  /** Starts one of the upheavals that are due, while an object is being written by this replica or by a command. */
  shake(replica: number | undefined): void {
    // A restart would cure a hang, and so hide it.
    if (this.#upheaval || this.patience.isWearingThin) return;
    const what = [...this.due].find((due) => due === restart || replica !== undefined);
    if (!what) return;
    this.due.delete(what);
    const name = what === restart ? what : `replicas ended by ${what}`;
    this.count(name);
    this.events.push({ at: Date.now(), text: `${name}: one begins` });
    this.#upheaval = (what === restart ? this.#restartApiServer() : this.#restartReplica(replica, what))
      .catch((error) => {
        this.#failure ??= error;
      })
      .finally(() => {
        this.events.push({ at: Date.now(), text: `${name}: it is over` });
        this.#upheaval = undefined;
      });
  }

  /** The replicas' log lines that mention a namespace. */
  logsAbout(namespace: string) {
    return this.#logFiles.flatMap(readLog).filter(({ object }) => object?.startsWith(`${namespace}/`));
  }

  /** What must hold of the controller once all rounds are over. */
  async check(): Promise<void> {
    await this.#upheaval;
    if (this.#failure) throw this.#failure;
    for (const file of this.#logFiles)
      for (const line of readFileSync(file, 'utf8').split('\n')) expectCleanOutput(line);
    const ends = this.#replicas.map(({ child }) => child.exitCode ?? child.signalCode).filter((end) => end !== null);
    expect(ends, 'a replica ended by itself').toEqual([]);
    const notes = (await this.admin.list('ConfigMap')).map(({ metadata }) => metadata.name);
    expect(
      notes.filter((name) => name.includes('orphan')),
      'the controller let go of apps',
    ).toEqual([]);
  }

  async close(): Promise<void> {
    await this.#upheaval;
    await this.patience.stop();
    await Promise.all(this.#replicas.map(({ stop }) => stop('SIGKILL')));
    await this.admin.close().finally(this.#sandbox.stop);
  }

  #restartApiServer(): Promise<unknown> {
    this.#restart = Promise.allSettled(this.#errands)
      .then(this.#sandbox.restartApiServer)
      .finally(() => {
        this.#restart = undefined;
      });
    return this.#restart;
  }

  async #restartReplica(index: number, signal: string): Promise<void> {
    const { stop, proxy } = this.#replicas[index];
    await this.patience.for(`a replica's end after ${signal}`, stop(signal));
    proxy.close();
    await this.#startReplica(index);
  }

  async #startReplica(index: number): Promise<void> {
    const kubeconfig = await this.admin.kubeconfigFor('strake-controller');
    const proxy = await this.#startProxy(kubeconfig, index);
    const logFile = join(dirname(kubeconfig), `replica-${this.#logFiles.length}.log`);
    this.#logFiles.push(logFile);
    const replica = await spawnController({ ...launch(), kubeconfig: proxy.kubeconfig, args: [], logFile });
    this.#replicas[index] = { ...replica, proxy };
  }

  async #startProxy(kubeconfig: string, replica?: number) {
    const proxy = await this.admin.proxy(undefined, { kubeconfig });
    proxy.handler = (request) => {
      proxy.requests.length = 0;
      const handler = this.handlers.get(/\/(round-\d+)\b/.exec(request.path)?.[1]);
      return handler ? handler(Object.assign(request, { replica })) : this.#trouble(request);
    };
    return proxy;
  }

  /** For the requests that serve all rounds: watches, discovery, access reviews, the replicas' Leases. */
  #trouble(request): unknown {
    if (this.patience.isWearingThin || !this.#dice.chance(request.isWatch ? 0.2 : 0.03)) return;
    const { name, strike } = faultFor(request, this.#dice);
    this.count(`faults: ${name}`);
    return strike();
  }
}
