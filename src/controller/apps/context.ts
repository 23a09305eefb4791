import type { App, AppLike, AppStatus } from '../../api/index.ts';
import { clusterReader } from '../../helm/index.ts';
import { type AppContext, checkValuesFor, type PackageOrigin } from '../../installs/index.ts';
import type { Destination } from '../clusters/index.ts';
import { type Report, specContextOf } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';

/** What the controller's watches know of the PackageInstall and the Packages behind an App. */
export interface AppOrigins {
  of(app: AppLike): PackageOrigin;
  /** Whether a deletion is to leave the resources standing, whatever the spec says. */
  keepsResources(app: App, signal: AbortSignal): Promise<boolean>;
}

/** For `resolveApp` and `resolvePackageInstall`. A preview has no `report`, and is never idle. */
export function appContextOf(
  { runtime, origins }: { runtime: Runtime; origins: AppOrigins },
  { metadata: { namespace = '', name = '' } }: Pick<AppLike, 'metadata'>,
  destination: Destination,
  run: ReconcileRun & { isIdle?: boolean },
  report?: Report<AppStatus>,
): AppContext {
  const { client, cluster } = destination;
  const { signal, isIdle = false } = run;
  const app = { kind: 'app', namespace: destination.namespace, name } as const;
  return {
    ...specContextOf(runtime, run, { namespace, client, app }, report),
    cluster: cluster.facts({ recent: isIdle && report !== undefined, signal }),
    lookups: clusterReader(client, signal),
    originOf: (app) => origins.of(app),
    checkValues: (values, spec) => checkValuesFor(run, values, spec),
  };
}
