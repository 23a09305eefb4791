import { type App, type AppStatus, carvel, finalizers } from '../../api/index.ts';
import { Connections } from '../connections/index.ts';
import { servePipeline, syncPeriodMs } from '../pipeline/index.ts';
import { AppReconciler, type Shared } from './reconciler.ts';

export function serveApps(parts: Omit<Shared, 'connections'>): void {
  const { runtime } = parts;
  const shared = { ...parts, connections: new Connections(runtime) };
  servePipeline<App, AppStatus>(runtime, {
    type: carvel.app,
    finalizers: [finalizers.app],
    kctrlWaitsFor: 'kicks',
    controls: ({ spec: { paused, canceled, syncPeriod } }) => ({
      pausedAs: paused || canceled ? 'Canceled/paused' : undefined,
      canceled,
      syncMs: () => syncPeriodMs(syncPeriod, runtime.settings.appDefaultSyncMs, runtime.settings.appMinimumSyncMs),
    }),
    open: (context) => new AppReconciler(context, shared),
  });
}
