import { annotations, carvel, finalizers, type PackageInstall, type PackageInstallStatus } from '../../../api/index.ts';
import { omit } from '../../../base/index.ts';
import { servePipeline } from '../../pipeline/index.ts';
import { AppWriter } from './app-writer.ts';
import { appChanged, PackageInstallReconciler, type Shared } from './reconciler.ts';

/** A sync writes a package's versions one by one. An install waits for a lull, so as not to take the first that comes. */
const catalogLullMs = 250;

export function serveInstalls(shared: Omit<Shared, 'appWriter'>): void {
  const { runtime, catalog, pullSecrets } = shared;
  const appWriter = new AppWriter(runtime);
  const { store, enqueue } = servePipeline<PackageInstall, PackageInstallStatus>(runtime, {
    type: carvel.packageInstall,
    finalizers: [finalizers.packageInstall],
    urgentAnnotations: [annotations.approved],
    // The App syncs periodically, and halts a canceled deletion.
    controls: ({ metadata, spec: { paused, canceled } }) => ({
      pausedAs: paused || canceled ? 'Canceled/paused' : undefined,
      canceled: canceled && !metadata.deletionTimestamp,
    }),
    open: (context) => new PackageInstallReconciler(context, { ...shared, appWriter }),
    statusForm: {
      read: ({ status = {} }) => status,
      write: (status) => omit(status, ['consecutiveReconcileSuccesses', 'consecutiveReconcileFailures']),
    },
  });

  appWriter.store.onChange((after, before) => {
    const app = after ?? before;
    if (app) enqueue(app.metadata, appChanged);
  });
  pullSecrets.onLoss(carvel.packageInstall.kind, (owner) => enqueue(owner, 'its pull Secret is gone'));

  const lulls = new Map<string, NodeJS.Timeout>();
  catalog.onChange((namespace, refName) => {
    const id = `${namespace}/${refName}`;
    const tell = () => {
      lulls.delete(id);
      const concerned = store.list(namespace).filter(({ spec }) => !refName || spec.packageRef?.refName === refName);
      for (const { metadata } of concerned) enqueue(metadata, 'the catalog changed');
    };
    lulls.set(id, lulls.get(id)?.refresh() ?? setTimeout(tell, catalogLullMs).unref());
  });
}
