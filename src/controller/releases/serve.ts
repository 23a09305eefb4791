import {
  annotations,
  durationAt,
  finalizers,
  helmKinds,
  isReleasePaused,
  type Release,
  releaseAllows,
  releaseNameOf,
} from '../../api/index.ts';
import { isSignedRecord } from '../../helm/index.ts';
import { builtin } from '../../kube/index.ts';
import type { Clusters } from '../clusters/index.ts';
import { Connections } from '../connections/index.ts';
import type { Dependencies } from '../dependencies/index.ts';
import { servePipeline } from '../pipeline/index.ts';
import type { Registration, Runtime } from '../runtime/index.ts';
import { ProviderConfigs } from './configs/provider-configs.ts';
import { trackUsers } from './configs/users.ts';
import { watchRepositories } from './follower.ts';
import { ReleaseReconciler } from './reconciler.ts';
import { serveHelmRepositories } from './repositories.ts';
import { Polls } from './resolver.ts';
import { readStatus, type Status, writeStatus } from './status.ts';

const defaultPollMs = 10 * 60_000;
/** Objects that are only observed carry no label to watch them by. */
const observingPollMs = 30_000;
const shortestPollMs = 10_000;

function pollMsOf(release: Release): number {
  const given = release.metadata.annotations?.[annotations.pollInterval];
  if (given) return Math.max(shortestPollMs, durationAt(`the annotation ${annotations.pollInterval}`, given));
  return releaseAllows(release, 'Update') ? defaultPollMs : observingPollMs;
}

/** Serves Releases of both groups, their provider configs, and HelmRepositories. */
export function serveReleases(runtime: Runtime, clusters: Clusters, dependencies: Dependencies): void {
  const configs = new ProviderConfigs(runtime, clusters);
  const shared = { runtime, configs, dependencies, connections: new Connections(runtime), polls: new Polls() };
  const registrations = [helmKinds.clusterRelease, helmKinds.release].map((type) => {
    const store = runtime.informer<Release>(type);
    return servePipeline<Release, Status>(runtime, {
      type,
      finalizers: [finalizers.release],
      urgentAnnotations: [annotations.paused],
      namespaceOf: (release) => releaseNameOf(release).namespace,
      controls: (release) => ({
        pausedAs: isReleasePaused(release) ? 'Paused' : undefined,
        syncMs: () => pollMsOf(release),
      }),
      open: (context) => new ReleaseReconciler(context, shared),
      statusForm: {
        read: readStatus,
        write: (status, release) => writeStatus(status, release, store.get(release.metadata)?.status?.conditions),
      },
    });
  });
  trackUsers(runtime, registrations);
  watchHelmRecords(runtime, registrations);
  watchRepositories(runtime, registrations);
  serveHelmRepositories(runtime);
}

/** Runs a Release in the controller's own cluster when the `helm` program changes its records, even if no object drifts. */
function watchHelmRecords(runtime: Runtime, registrations: readonly Registration<Release>[]): void {
  runtime.informer(builtin.secret, { metadataOnly: true, labels: { owner: 'helm' } }).onChange((after, before) => {
    const record = after ?? before;
    if (!record) return;
    const { namespace, labels = {} } = record.metadata;
    const hasChanged = !after || (!isSignedRecord(after) && labels.status !== before?.metadata.labels?.status);
    if (!hasChanged || labels.status === 'superseded') return;
    for (const { store, enqueue } of registrations) {
      for (const release of store.list()) {
        const { metadata, status } = release;
        const written = status?.release ?? releaseNameOf(release);
        if (status && written.namespace === namespace && written.name === labels.name && !metadata.deletionTimestamp)
          enqueue(metadata, `Helm's record was ${after ? 'written' : 'deleted'}`);
      }
    }
  });
}
