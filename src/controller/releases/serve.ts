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
import type { Clusters } from '../clusters/index.ts';
import { Connections } from '../connections/index.ts';
import type { Dependencies } from '../dependencies/index.ts';
import { servePipeline } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { ProviderConfigs } from './configs/provider-configs.ts';
import { trackUsers } from './configs/users.ts';
import { watchHelmsRecords } from './helms-records.ts';
import { Polls } from './polls.ts';
import { ReleaseReconciler } from './reconciler.ts';
import { serveHelmRepositories } from './repositories.ts';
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
  watchHelmsRecords(runtime, registrations);
  serveHelmRepositories(runtime);
}
