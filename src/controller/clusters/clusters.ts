import { createHash } from 'node:crypto';
import type { RunSettings } from '../../api/index.ts';
import { keyedData } from '../../api/index.ts';
import { decodeText, StrakeError } from '../../base/index.ts';
import { tenantConnection } from '../../installs/index.ts';
import { builtin, type Connection, createClient, type KubeClient, type ObjectName } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';
import { Cluster } from './cluster.ts';
import { tokensOf } from './tokens.ts';

/** Where an app goes, and as whom. */
export interface Destination {
  /** The app's own identity. */
  client: KubeClient;
  cluster: Cluster;
  /** Where the record is kept, and where resources go that name no namespace. */
  namespace: string;
  /** Reached through a kubeconfig. */
  remote: boolean;
}

/** Requests to a remote cluster give up early. The run is then retried, and its status says why it failed. */
const remoteTiming = { connectMs: 5000, outageMs: 5000, watchMs: 120_000 };

/** Gives apps their identities. Connections, tokens and watches are kept and shared. */
export class Clusters {
  readonly local: Cluster;
  readonly #runtime: Runtime;
  readonly #remotes = new Map<string, Cluster>();
  /** By the account's UID. A client, and its token, go when the last app has dropped it. */
  readonly #accounts = new Map<string, WeakRef<KubeClient>>();
  readonly #dropped = new FinalizationRegistry<string>((uid) => {
    if (!this.#accounts.get(uid)?.deref()) this.#accounts.delete(uid);
  });

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.local = new Cluster(runtime.client, runtime.log);
    runtime.signal.addEventListener('abort', () => {
      this.local.close();
      for (const id of this.#remotes.keys()) this.#drop(id);
    });
  }

  /** For an App's or a PackageInstall's spec. The service account wins over the cluster. */
  async destinationOf(
    namespace: string,
    { serviceAccountName, cluster }: RunSettings,
    run: ReconcileRun,
  ): Promise<Destination> {
    if (serviceAccountName) return this.asServiceAccount({ namespace, name: serviceAccountName }, run);
    const { name, key } = cluster?.kubeconfigSecretRef ?? {};
    if (name) return this.throughSecret({ namespace, name, key: key || 'value' }, cluster?.namespace, run);
    throw new StrakeError('the spec names no identity to deploy with', {
      code: 'invalid',
      waysOn: ['set spec.serviceAccountName, or spec.cluster.kubeconfigSecretRef for another cluster'],
    });
  }

  async asServiceAccount({ namespace, name }: Required<ObjectName>, run: ReconcileRun): Promise<Destination> {
    const account = await run.read(builtin.serviceAccount, { namespace, name });
    if (account) return { client: this.#clientOf(account), cluster: this.local, namespace, remote: false };
    throw new StrakeError(`the service account ${namespace}/${name} does not exist`, {
      code: 'not-found',
      waysOn: [`create it, with the rights that the app needs: kubectl -n ${namespace} create serviceaccount ${name}`],
    });
  }

  /** `remoteNamespace` is the kubeconfig's by default. */
  async throughSecret(
    ref: Required<ObjectName> & { key: string },
    remoteNamespace: string | undefined,
    run: ReconcileRun,
  ): Promise<Destination> {
    const name = `the Secret ${ref.namespace}/${ref.name}`;
    const secret = await run.read(builtin.secret, ref);
    const bytes = secret && keyedData(secret).data[ref.key];
    if (!bytes) {
      throw new StrakeError(secret ? `${name} has no key ${ref.key}` : `${name}, with the kubeconfig, does not exist`, {
        code: 'not-found',
        waysOn: [`kubectl -n ${ref.namespace} create secret generic ${ref.name} --from-file=${ref.key}=KUBECONFIG`],
      });
    }
    const { credentialPlugins } = this.#runtime.settings;
    const id = createHash('sha256').update(`${credentialPlugins}\n`).update(bytes).digest('base64');
    const cluster = await this.remote(id, () => tenantConnection(decodeText(bytes, name), name, credentialPlugins));
    return { client: cluster.client, cluster, namespace: remoteNamespace || cluster.client.namespace, remote: true };
  }

  /** `id` must differ wherever the server or the credentials do. */
  async remote(id: string, connect: () => Promise<Connection>): Promise<Cluster> {
    const known = this.#remotes.get(id);
    if (known) return known;
    const connection = await connect();
    const { log, metrics, fence } = this.#runtime;
    const open = () => {
      const options = { timing: remoteTiming, onRequest: metrics.noteRequest, beforeWrite: fence.pass };
      const client = createClient(connection, options);
      return new Cluster(client, log.child({ server: client.server }), () => this.#drop(id));
    };
    const cluster = this.#remotes.get(id) ?? open();
    this.#remotes.set(id, cluster);
    return cluster;
  }

  #drop(id: string): void {
    const cluster = this.#remotes.get(id);
    this.#remotes.delete(id);
    cluster?.close();
    cluster?.client.close();
  }

  #clientOf(account: LiveObject): KubeClient {
    const { uid, namespace } = account.metadata;
    const known = this.#accounts.get(uid)?.deref();
    if (known) return known;
    const own = this.#runtime.client;
    const client = own.withToken(tokensOf(own, account), { namespace });
    this.#accounts.set(uid, new WeakRef(client));
    this.#dropped.register(client, uid);
    return client;
  }
}
