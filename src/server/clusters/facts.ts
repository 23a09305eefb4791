import { carvel, dashboardSecrets, replicaLabel } from '../../api/index.ts';
import { abortable, formatDuration, StrakeError, stringAt } from '../../base/index.ts';
import { builtin, hasStatus, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { Settings } from '../context.ts';
import type { ClusterFacts } from '../wire.ts';

/** A replica renews its Lease every few seconds. */
const longestSilenceMs = 20_000;

/** A cluster can accept a connection and then say nothing. */
const patienceMs = 10_000;

export async function readFacts(client: KubeClient, settings: Settings, signal: AbortSignal): Promise<ClusterFacts> {
  const silence = new AbortController();
  const message = `the cluster at ${client.server} has not answered for ${formatDuration(patienceMs)}`;
  const timer = setTimeout(() => silence.abort(new StrakeError(message, { code: 'unavailable' })), patienceMs);
  return abortable(gather(client, settings, signal), silence.signal)
    .catch((error: unknown) => {
      // The client's advice is for somebody with a kubeconfig.
      if (!settings.shared || !(error instanceof StrakeError) || error.code !== 'unavailable') throw error;
      const waysOn = [
        `have an administrator check the cluster, and its entry in the Secret ${dashboardSecrets.clusters}`,
      ];
      throw new StrakeError(error.message, { code: error.code, waysOn });
    })
    .finally(() => clearTimeout(timer));
}

async function gather(client: KubeClient, settings: Settings, signal: AbortSignal): Promise<ClusterFacts> {
  const [user, version, controller] = await Promise.all([
    whoAmI(client, signal),
    client.request({ method: 'GET', path: '/version', signal }).catch(unlessForbidden),
    controllerState(client, settings.systemNamespace, signal),
  ]);
  return { user, version: stringAt(version, 'gitVersion'), controller };
}

/** Undefined on a cluster that will not say. Credentials that the cluster does not accept are thrown. */
export async function whoAmI(client: KubeClient, signal: AbortSignal): Promise<string | undefined> {
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', metadata: {} };
  try {
    return stringAt(
      await client.create(builtin.selfSubjectReview, review, { signal }),
      'status',
      'userInfo',
      'username',
    );
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return undefined;
    throw error;
  }
}

async function controllerState(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<ClusterFacts['controller']> {
  const [discovery, isRunning] = await Promise.all([
    // Fresh, so that the user's other requests learn of a controller that has just been installed.
    client.discover({ fresh: true, signal }),
    hasRunningReplica(client, namespace, signal),
  ]);
  if (!discovery.find(carvel.app)) return 'absent';
  if (isRunning === undefined) return 'unknown';
  return isRunning ? 'running' : 'stopped';
}

/** Undefined for a user who may not read the replicas' Leases. */
export async function hasRunningReplica(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const labels = { [replicaLabel]: true } as const;
  const leases = await client.list(builtin.lease, { namespace, labels, signal }).catch(unlessForbidden);
  return leases?.some(
    (lease) => client.serverTime() - Date.parse(stringAt(lease, 'spec', 'renewTime') ?? '') < longestSilenceMs,
  );
}
