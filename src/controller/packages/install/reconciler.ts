import type { App, AppDraft, Package, PackageInstall, PackageInstallStatus } from '../../../api/index.ts';
import { appMarks, appOf, belongsToInstall, isManuallyControlled, packageIdOf } from '../../../api/index.ts';
import { backoffMs, type JsonObject, StrakeError, timestamp } from '../../../base/index.ts';
import { ceilingOf, resolvePackageInstall } from '../../../installs/index.ts';
import { type AppOrigins, appContextOf } from '../../apps/index.ts';
import type { Clusters } from '../../clusters/index.ts';
import type { Dependencies, Ordering } from '../../dependencies/index.ts';
import type { ObjectContext, ObjectReconciler, ObjectRun, Outcome } from '../../pipeline/index.ts';
import type { Runtime } from '../../runtime/index.ts';
import type { CatalogView } from '../catalog-view.ts';
import type { PullSecrets } from '../pull-secrets.ts';
import { AppRace, type AppWriter, foreignApp } from './app-writer.ts';
import { draftKeepingSource, hasNewState, withRunRequest } from './draft.ts';
import { previewOf } from './preview.ts';
import { select } from './select.ts';
import { eventsBetween, factsOf, outcomeOf } from './status.ts';

/** What all PackageInstalls have in common. */
export interface Shared {
  runtime: Runtime;
  clusters: Clusters;
  catalog: CatalogView;
  dependencies: Dependencies;
  pullSecrets: PullSecrets;
  origins: AppOrigins;
  appWriter: AppWriter;
}

/** The reason for a run that only the App's status calls for. */
export const appChanged = 'its App changed';

/** The server has a newer App or Package than the controller's watch, which is about to catch up. */
const watchIsBehind: Outcome = { state: 'waiting', afterMs: 1000 };

/** A PackageInstall chooses a version and writes an App. The App deploys, and its outcome is the install's. */
export class PackageInstallReconciler implements ObjectReconciler<PackageInstall> {
  readonly #context: ObjectContext<PackageInstall, PackageInstallStatus>;
  readonly #shared: Shared;
  readonly #ordering: Ordering;
  /** As the present run has last read or written it. */
  #app: App | undefined;
  /** The App's revision that the pending upgrade was compared with, and how often in a row that has failed. */
  readonly #preview = { against: '', failures: 0 };

  constructor(context: ObjectContext<PackageInstall, PackageInstallStatus>, shared: Shared) {
    this.#context = context;
    this.#shared = shared;
    this.#ordering = shared.dependencies.open(context);
  }

  sync(run: ObjectRun<PackageInstall>): Promise<Outcome> {
    return this.#withApp(run, async (found) => {
      if (found && !this.#app) throw foreignApp(found);
      await run.addFinalizer();
      const { outcome, pending } = await this.#updateApp(run).catch((error) => {
        this.#note({ pendingUpgrade: undefined });
        throw error;
      });
      return { ...outcome, ...(await this.#showPending(run, pending)) };
    });
  }

  /** The install is paused once its App is. */
  async pause(run: ObjectRun<PackageInstall>): Promise<boolean> {
    await this.sync(run).catch((error) => {
      // An install that cannot make its App has nothing to pause, and reports the cause when it is resumed.
      if (this.#app || run.signal.aborted || !(error instanceof StrakeError)) throw error;
    });
    const app = this.#app;
    return !app || isManuallyControlled(app) || app.status?.observedGeneration === app.metadata.generation;
  }

  remove(run: ObjectRun<PackageInstall>): Promise<Outcome> {
    const install = run.object;
    const { noopDelete, canceled } = install.spec;
    return this.#withApp(run, async () => {
      const app = this.#app;
      if (!app) return { state: 'succeeded' };
      const wait = app.metadata.deletionTimestamp || noopDelete ? undefined : this.#ordering.beforeDelete();
      if (wait) return wait;

      // The install says how to delete, even for an App that is otherwise controlled by hand.
      const draft = draftKeepingSource(install, app);
      if (isManuallyControlled(app))
        draft.spec = { ...app.spec, noopDelete: noopDelete || app.spec.noopDelete, canceled };
      draft.metadata.annotations[appMarks.uninstalling] = '';
      const written = await this.#write(run, draft);
      if (!written.metadata.deletionTimestamp) await this.#shared.appWriter.delete(written, run.signal);
      return outcomeOf(install, written);
    });
  }

  /** Finds the App of the install's name, and afterwards brings the fields that follow the App's up to date. */
  async #withApp(run: ObjectRun<PackageInstall>, work: (found: App | undefined) => Promise<Outcome>): Promise<Outcome> {
    const found = await this.#shared.appWriter.find(run.object, run.signal);
    this.#app = found && belongsToInstall(found) ? found : undefined;
    try {
      return await work(found);
    } catch (error) {
      if (error instanceof AppRace) return watchIsBehind;
      throw error;
    } finally {
      this.#note(factsOf(run.object, this.#app));
    }
  }

  async #updateApp(run: ObjectRun<PackageInstall>): Promise<{ outcome: Outcome; pending?: Package }> {
    const { pullSecrets, catalog, clusters } = this.#shared;
    const [install, app] = [run.object, this.#app];
    const { paused, canceled, rollback } = install.spec;
    const follow = async (draft: AppDraft) => outcomeOf(install, await this.#write(run, draft));
    if (app && (isManuallyControlled(app) || app.metadata.deletionTimestamp))
      return { outcome: outcomeOf(install, app) };
    if (app && (paused || canceled || rollback)) return { outcome: await follow(draftKeepingSource(install, app)) };

    const decision = await select(install, app, { catalog, clusters, run }).catch(async (error) => {
      if (app && error instanceof StrakeError) await this.#write(run, draftKeepingSource(install, app));
      throw error;
    });
    if (!decision) return { outcome: watchIsBehind };
    const { deploy, pending } = decision;
    if (!deploy) return { outcome: app ? await follow(draftKeepingSource(install, app)) : awaitingApproval, pending };

    // A change that reaches the App directly, such as new values, waits for the dependencies in the App's own run.
    const draft = appOf(install, deploy);
    const wait = hasNewState(install, app, draft) && this.#ordering.awaitDependencies();
    if (wait) return { outcome: wait, pending };
    draft.spec.fetch &&= await pullSecrets.provide(install, draft.spec.fetch, run);
    const namesakes = catalog.allNamed(install.metadata.namespace ?? '', deploy.spec.refName);
    const ceiling = ceilingOf(namesakes.filter(({ spec }) => spec.version === deploy.spec.version));
    const outcome = await follow(draft);
    this.#note({ ceiling });
    return { outcome, pending };
  }

  async #write({ object, signal }: ObjectRun<PackageInstall>, draft: AppDraft): Promise<App> {
    const { appWriter, runtime } = this.#shared;
    const whole = withRunRequest(object, this.#app, draft, runtime.settings.packageInstallDefaultSyncMs);
    this.#app = await appWriter.write(object, this.#app, whole, signal);
    return this.#app;
  }

  /** Keeps `status.pendingUpgrade` up to date. Gives when to try again, if no preview could be made. */
  async #showPending(run: ObjectRun<PackageInstall>, pending: Package | undefined) {
    if (!pending) return this.#note({ pendingUpgrade: undefined });
    const { clusters, pullSecrets } = this.#shared;
    const [install, app, id] = [run.object, this.#app, packageIdOf(pending)];
    const { pendingUpgrade: earlier } = this.#context.report.status;
    const shown = earlier?.id === id ? earlier : undefined;
    const against = `${app?.metadata.uid} ${app?.status?.revision}`;
    const onlyStatus = run.reasons.size === 1 && run.reasons.has(appChanged);
    if (!shown || !onlyStatus || this.#preview.against !== against) {
      this.#note({ pendingUpgrade: shown });
      const resolve = async () => {
        const destination = await clusters.destinationOf(install.metadata.namespace ?? '', install.spec, run);
        const editFetch = (fetch: JsonObject[]) => pullSecrets.provide(install, fetch, run);
        const subject = { install, package: pending, app, editFetch };
        const resolved = await resolvePackageInstall(subject, appContextOf(this.#shared, install, destination, run));
        return { client: destination.client, desired: resolved.desiredState() };
      };
      const preview = await previewOf(resolve, run);
      Object.assign(this.#preview, { against, failures: preview.error ? this.#preview.failures + 1 : 0 });
      const since = shown?.since ?? timestamp();
      this.#note({ pendingUpgrade: { version: pending.spec.version, id, since, ...preview } });
    }
    const { failures } = this.#preview;
    return failures > 0 ? { afterMs: backoffMs(failures, 1000, 30_000) } : undefined;
  }

  #note(fields: PackageInstallStatus): undefined {
    const { report } = this.#context;
    const before = report.status;
    report.amend(fields);
    for (const [reason, message] of eventsBetween(before, report.status)) this.#context.emit('Normal', reason, message);
  }
}

const awaitingApproval: Outcome = {
  state: 'waiting',
  progress: {
    step: 'dependencies',
    waitingFor: [{ resource: 'an approval', cause: 'the version that was installed is no longer on offer' }],
  },
};
