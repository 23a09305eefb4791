import { hash } from 'node:crypto';
import type { Credentials, ProviderConfig, Release } from '../../../api/index.ts';
import { configRefOf, keyedData } from '../../../api/index.ts';
import { decodeText, readUserText, StrakeError } from '../../../base/index.ts';
import { checkAccess, describeConfig, guardedConnection, trusts } from '../../../installs/index.ts';
import { builtin, credentialsFromTokens, parseKubeconfig, resolveConnection } from '../../../kube/index.ts';
import type { Cluster, Clusters, Destination } from '../../clusters/index.ts';
import type { ReconcileRun, Runtime } from '../../runtime/index.ts';
import { cloudTokens } from './cloud-tokens.ts';

/** Gives each Release the cluster and the identity that its service account or its provider config stands for. */
export class ProviderConfigs {
  readonly #runtime: Runtime;
  readonly #clusters: Clusters;

  constructor(runtime: Runtime, clusters: Clusters) {
    this.#runtime = runtime;
    this.#clusters = clusters;
  }

  /** Always `remote`: Releases from any namespace, or none, can meet in the one that holds their records. */
  async destinationOf(release: Release, namespace: string, run: ReconcileRun): Promise<Destination> {
    const [home, name] = [release.metadata.namespace, release.spec.serviceAccountName];
    if (home && name) {
      const account = await this.#clusters.asServiceAccount({ namespace: home, name }, run);
      return { ...account, namespace, remote: true };
    }
    const cluster = await this.#clusterOf(await this.#configOf(release, run), run);
    return { client: cluster.client, cluster, namespace, remote: true };
  }

  async #configOf(release: Release, { signal }: ReconcileRun): Promise<ProviderConfig> {
    const ref = configRefOf(release);
    if (!ref) {
      throw new StrakeError('spec.providerConfigRef.kind is neither ProviderConfig nor ClusterProviderConfig', {
        code: 'invalid',
      });
    }
    // A config is often applied together with its Release. Only the server can say that there is none.
    const config =
      this.#runtime.informer<ProviderConfig>(ref.type).get(ref) ??
      ((await this.#runtime.client.get(ref.type, ref, { signal })) as ProviderConfig | undefined);
    const tenant = release.metadata.namespace;
    if (!config) {
      throw new StrakeError(`${describeConfig({ kind: ref.type.kind, metadata: ref })} does not exist`, {
        code: 'not-found',
        waysOn: [
          `create it in the group ${ref.type.group}`,
          ...(tenant ? ['set spec.serviceAccountName instead'] : []),
        ],
      });
    }
    checkAccess(config, tenant, this.#runtime.settings);
    return config;
  }

  async #clusterOf(config: ProviderConfig, run: ReconcileRun): Promise<Cluster> {
    const { credentials, identity } = config.spec;
    if (credentials.source === 'InjectedIdentity') return this.#clusters.local;
    const kubeconfig = await readCredentials(credentials, 'credentials', config, run);
    const isInjected = !identity || identity.source === 'InjectedIdentity' || identity.source === 'None';
    const secret = isInjected ? undefined : await readCredentials(identity, 'identity', config, run);
    const { credentialPlugins, network } = this.#runtime.settings;
    const { namespace } = config.metadata;
    const forTenant = namespace !== undefined && !trusts(this.#runtime.settings, namespace);
    const id = hash(
      'sha256',
      JSON.stringify([
        credentialPlugins,
        credentials.source,
        forTenant,
        kubeconfig.text,
        identity?.type,
        secret?.text,
        identity && network,
      ]),
    );
    return this.#clusters.remote(id, async () => {
      const parsed = parseKubeconfig(kubeconfig.text, kubeconfig.name);
      // What is mounted into the controller is the manager's own. A Secret may have been written by anyone.
      const connect = async (config = parsed) =>
        credentials.source === 'Secret'
          ? guardedConnection(config, kubeconfig.name, credentialPlugins)
          : resolveConnection(config, {});
      if (!identity) return connect();
      const nobody = new Map([...parsed.users.keys()].map((name) => [name, { certificate: {}, key: {} }]));
      const connection = await connect({ ...parsed, users: nobody });
      const tokens = await cloudTokens(identity.type, {
        kubeconfig: parsed,
        server: connection.endpoint.url,
        secret: secret?.text,
        forTenant,
        network,
      });
      return { ...connection, credentials: credentialsFromTokens(tokens) };
    });
  }
}

async function readCredentials(
  { source, secretRef, env, fs }: Credentials,
  field: string,
  config: ProviderConfig,
  run: ReconcileRun,
): Promise<{ name: string; text: string }> {
  const missing = (what: string) =>
    new StrakeError(`${what}, which ${describeConfig(config)} needs for its ${field}`, { code: 'not-found' });
  if (source === 'Secret' && secretRef) {
    const namespace = config.metadata.namespace ?? secretRef.namespace;
    const name = `the Secret ${namespace}/${secretRef.name}`;
    const secret = await run.read(builtin.secret, { namespace, name: secretRef.name });
    const bytes = secret && keyedData(secret).data[secretRef.key];
    if (bytes) return { name, text: decodeText(bytes, name) };
    throw missing(
      secret ? `${name} lacks the key ${secretRef.key}` : `there is no Secret ${namespace}/${secretRef.name}`,
    );
  }
  if (source === 'Environment' && env) {
    const text = process.env[env.name];
    if (text) return { name: `the variable ${env.name}`, text };
    throw missing(`the controller's environment lacks ${env.name}`);
  }
  if (source === 'Filesystem' && fs) return { name: fs.path, text: readUserText(fs.path) };
  throw new StrakeError(`${describeConfig(config)} does not say where its ${field} can be read`, {
    code: 'invalid',
    waysOn: ['give the source Secret with secretRef, Environment with env, or Filesystem with fs'],
  });
}
