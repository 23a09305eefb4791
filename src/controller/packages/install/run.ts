import {
  type App,
  type AppDraft,
  failureOf,
  finalizers,
  type Package,
  type PackageInstall,
  type PackageInstallStatus,
} from '../../../api/index.ts';
import { StrakeError } from '../../../base/index.ts';
import type { Clusters } from '../../clusters/index.ts';
import { deletionTimeoutMs } from '../../installation/index.ts';
import { specDigestOf } from '../../pipeline/index.ts';
import type { Next, Registration, Run, Runtime } from '../../runtime/index.ts';
import type { CatalogView } from '../catalog-view.ts';
import type { PullSecrets } from '../pull-secrets.ts';
import { AppRace, type AppWriter, belongsToInstall, foreignApp, isManual, marks } from './app-writer.ts';
import type { Approvals } from './approvals.ts';
import type { Dependencies } from './dependencies.ts';
import { draftFrom, draftHolding, finished, isNewOccasion } from './draft.ts';
import { ceilingOf } from './guard.ts';
import { newsIn } from './news.ts';
import { select } from './select.ts';
import { factsOf, failed, followed, halted, waiting } from './status.ts';

export interface InstallParts {
  runtime: Runtime;
  catalog: CatalogView;
  apps: AppWriter;
  dependencies: Dependencies;
  pullSecrets: PullSecrets;
  approvals: Approvals;
  clusters: Clusters;
  registration: Registration<PackageInstall>;
  /** By UID, the digest of the spec that each install's status is about. */
  answered: Map<string, string>;
}

/** How a run ended. */
interface Outcome extends Next {
  app?: App;
  status: PackageInstallStatus;
  pending?: Package;
}

/** For a watch that is about to tell of what the server has shown. */
const catchUp: Next = { afterMs: 1000 };

/** One run of one install: it writes the App, and then the status. Deploying is the App's business. */
export class InstallRun {
  readonly #parts: InstallParts;
  readonly #install: PackageInstall;
  readonly #run: Run;

  constructor(parts: InstallParts, install: PackageInstall, run: Run) {
    this.#parts = parts;
    this.#install = install;
    this.#run = run;
  }

  async carryOut(): Promise<Next> {
    const { apps, approvals } = this.#parts;
    const install = this.#install;
    const found = await apps.find(install, this.#run.signal);
    const app = found && belongsToInstall(found) ? found : undefined;
    let outcome: Outcome | undefined;
    try {
      if (install.metadata.deletionTimestamp) outcome = await this.#uninstall(app);
      else if (found && !app) throw foreignApp(found);
      else outcome = await this.#steer(app);
    } catch (error) {
      if (this.#run.signal.aborted || !(error instanceof StrakeError)) throw error;
      outcome = error instanceof AppRace ? undefined : { app, status: failed(install, failureOf(error)), failed: true };
    }
    if (!outcome) return catchUp;

    const { pending, afterMs } = outcome;
    const status = { ...factsOf(install, outcome.app), ...outcome.status };
    const known = pending && approvals.shown(install, pending);
    await this.#report({ ...status, pendingUpgrade: known });
    if (!pending) return { afterMs, failed: outcome.failed };
    const pendingUpgrade = await approvals.refreshed(install, outcome.app, pending, this.#run);
    await this.#report({ ...status, pendingUpgrade });
    return { failed: pendingUpgrade.error !== undefined };
  }

  async #steer(app: App | undefined): Promise<Outcome | undefined> {
    const { registration, dependencies, pullSecrets, catalog, clusters } = this.#parts;
    const install = this.#install;
    const { paused, canceled, rollback } = install.spec;
    await registration.finalizers(install, { add: finalizers.packageInstall }, this.#run.signal);
    if (app && (isManual(app) || app.metadata.deletionTimestamp)) return { app, status: followed(install, app) };
    if (app && (paused || canceled || rollback)) return this.#follow(app, draftHolding(install, app));

    const decision = await select(install, app, { catalog, clusters, run: this.#run }).catch(async (error) => {
      if (app && error instanceof StrakeError) await this.#write(app, draftHolding(install, app));
      throw error;
    });
    if (!decision) return undefined;
    const { deploy, pending } = decision;
    if (!deploy) return { ...(await this.#hold(app)), pending };

    const draft = draftFrom(install, deploy);
    const unmet = isNewOccasion(install, app, draft) ? dependencies.unmetFor(install) : [];
    if (unmet.length > 0) return { app, status: waiting(install, 'dependencies', unmet), pending };
    draft.spec.fetch &&= await pullSecrets.provide(install, draft.spec.fetch, this.#run);
    const namesakes = catalog.allNamed(install.metadata.namespace ?? '', deploy.spec.refName);
    const ceiling = ceilingOf(namesakes.filter(({ spec }) => spec.version === deploy.spec.version));
    const outcome = await this.#follow(app, draft);
    return { ...outcome, status: { ...outcome.status, ceiling }, pending };
  }

  /** The version that is installed is no longer on offer as it was, and another waits for approval. */
  async #hold(app: App | undefined): Promise<Outcome> {
    if (app) return this.#follow(app, draftHolding(this.#install, app));
    const trouble = { resource: 'an approval', cause: 'the version that was installed is no longer on offer' };
    return { status: waiting(this.#install, 'dependencies', [trouble]) };
  }

  async #follow(app: App | undefined, draft: AppDraft): Promise<Outcome> {
    const written = await this.#write(app, draft);
    const install = this.#install;
    if (!install.spec.paused && !install.spec.canceled) return { app: written, status: followed(install, written) };
    const stillHolds =
      install.status?.observedGeneration === install.metadata.generation ||
      this.#parts.answered.get(install.metadata.uid) === specDigestOf(install);
    return { app: written, status: halted(install, written, stillHolds) };
  }

  #write(app: App | undefined, draft: AppDraft): Promise<App> {
    const { apps, runtime } = this.#parts;
    const whole = finished(this.#install, app, draft, runtime.settings.packageInstallDefaultSyncMs);
    return apps.write(this.#install, app, whole, this.#run.signal);
  }

  async #uninstall(app: App | undefined): Promise<Outcome | undefined> {
    const { apps, registration } = this.#parts;
    const install = this.#install;
    const { signal } = this.#run;
    if (!app) {
      await registration.finalizers(install, { remove: [finalizers.packageInstall] }, signal);
      return undefined;
    }
    const heldUp = app.metadata.deletionTimestamp || install.spec.noopDelete ? undefined : this.#awaitDependants();
    if (heldUp) return { app, ...heldUp };

    // The install's word on how to delete counts even for an App that is otherwise controlled by hand.
    const draft = draftHolding(install, app);
    const { noopDelete, canceled } = install.spec;
    if (isManual(app)) draft.spec = { ...app.spec, noopDelete: noopDelete || app.spec.noopDelete, canceled };
    draft.metadata.annotations[marks.uninstalling] = '';
    const written = await this.#write(app, draft);
    if (!written.metadata.deletionTimestamp) await apps.delete(written, signal);
    return { app: written, status: followed(install, written) };
  }

  /** Like every deletion, this wait ends. */
  #awaitDependants(): Outcome | undefined {
    const { apps, dependencies, runtime } = this.#parts;
    const install = this.#install;
    const { deletionTimestamp = '' } = install.metadata;
    const deployed = dependencies.dependantsOf(install).filter(({ metadata }) => apps.store.get(metadata));
    if (deployed.length === 0) return undefined;
    const timeoutMs = deletionTimeoutMs(install, runtime);
    const afterMs = Date.parse(deletionTimestamp) + timeoutMs - runtime.client.serverTime();
    const troubles = deployed.map(({ metadata }) => ({
      resource: `PackageInstall ${metadata.namespace}/${metadata.name}`,
      cause: metadata.deletionTimestamp
        ? 'it depends on this install, and is being deleted'
        : 'it depends on this install: delete it, or take this one out of its spec.dependsOn',
    }));
    if (afterMs > 0) return { status: waiting(install, 'dependants', troubles), afterMs };
    const names = troubles.map(({ resource }) => resource).join(', ');
    void runtime.events.emit(install, 'Warning', 'DependantsLeft', `the wait is over; still depending on it: ${names}`);
    return undefined;
  }

  async #report(status: PackageInstallStatus): Promise<void> {
    const { registration, runtime } = this.#parts;
    const install = this.#install;
    const before = registration.store.get(install.metadata)?.status;
    await registration.status.write(install, status, this.#run.signal);
    const { uid, generation } = install.metadata;
    if (status.observedGeneration === generation) this.#parts.answered.set(uid, specDigestOf(install));
    for (const { type, reason, message } of newsIn(status, before))
      void runtime.events.emit(install, type, reason, message);
  }
}
