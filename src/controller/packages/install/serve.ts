import { carvel, type PackageInstall } from '../../../api/index.ts';
import { AppWriter } from './app-writer.ts';
import { appChanged } from './approvals.ts';
import { Dependencies, namedBy, whyNotReady } from './dependencies.ts';
import { type InstallParts, InstallRun } from './run.ts';

/** A sync writes a package's versions one by one. An install waits for a lull, so as not to take the first that comes. */
const catalogLullMs = 250;

export function serveInstalls(shared: Omit<InstallParts, 'answered' | 'apps' | 'dependencies' | 'registration'>): void {
  const { runtime, catalog, pullSecrets, approvals } = shared;
  const registration = runtime.register<PackageInstall>({
    type: carvel.packageInstall,
    reconcile: (install, run) => new InstallRun(parts, install, run).carryOut(),
    forget(install) {
      approvals.forget(install);
      parts.answered.delete(install.metadata.uid);
    },
    interrupts: () => true,
  });
  const { store, enqueue } = registration;
  const apps = new AppWriter(runtime);
  const dependencies = new Dependencies(store);
  const parts: InstallParts = { ...shared, apps, dependencies, registration, answered: new Map() };

  apps.store.onChange((after, before) => {
    const app = after ?? before;
    if (app) enqueue(app.metadata, appChanged);
  });
  pullSecrets.onLoss(carvel.packageInstall.kind, (owner) => enqueue(owner, 'its pull Secret is gone'));

  store.onChange((after, before) => {
    const install = after ?? before;
    if (!install || (after && before && standingOf(after) === standingOf(before))) return;
    const needed = [after, before].flatMap((side) => (side ? namedBy(side) : []));
    for (const name of [...needed, ...dependencies.naming(install).map(({ metadata }) => metadata)]) {
      enqueue(name, 'a related install changed');
    }
  });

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

/** All that other installs can tell of this one. */
function standingOf(install: PackageInstall): string {
  return JSON.stringify([whyNotReady(install), install.metadata.generation, install.metadata.annotations]);
}
