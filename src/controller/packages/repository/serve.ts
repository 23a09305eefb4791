import { hash } from 'node:crypto';
import {
  carvel,
  finalizers,
  type Package,
  type PackageRepository,
  type PackageRepositoryStatus,
  repositoryWording,
} from '../../../api/index.ts';
import { canonicalJson, StrakeError, timestamp, worded } from '../../../base/index.ts';
import { type DeployEvent, Progress } from '../../../deploy/index.ts';
import { evaluatorsFor, type Rendered, Renderer } from '../../../installs/index.ts';
import type { Resolved } from '../../../sources/index.ts';
import {
  driftReason,
  type ObjectContext,
  type ObjectReconciler,
  type ObjectRun,
  type Outcome,
  renderRunOf,
  servePipeline,
  succeeded,
  syncPeriodMs,
} from '../../pipeline/index.ts';
import type { Runtime } from '../../runtime/index.ts';
import type { PullSecrets } from '../pull-secrets.ts';
import { differenceBetween, itemOf, type Offer } from './offer.ts';
import { CatalogPublisher, type Publishing } from './publisher.ts';
import { recipeOf } from './recipe.ts';

const defaultSyncMs = 10 * 60_000;

interface Shared {
  runtime: Runtime;
  publisher: CatalogPublisher;
  pullSecrets: PullSecrets;
}

export function serveRepositories(runtime: Runtime, pullSecrets: PullSecrets): void {
  const publisher = new CatalogPublisher(runtime);
  const { store, enqueue } = servePipeline<PackageRepository, PackageRepositoryStatus>(runtime, {
    type: carvel.packageRepository,
    finalizers: [finalizers.packageRepository, finalizers.formerPackageRepository],
    kctrlWaitsFor: 'changes',
    shardOf: ({ metadata }) => metadata.namespace ?? '',
    controls: ({ spec }) => ({
      pausedAs: spec.paused ? 'Paused' : undefined,
      syncMs: () => syncPeriodMs(spec.syncPeriod, defaultSyncMs),
    }),
    open: (context) => new RepositoryReconciler(context, { runtime, publisher, pullSecrets }),
  });
  pullSecrets.onLoss(carvel.packageRepository.kind, (owner) => enqueue(owner, 'its pull Secret is gone'));

  for (const type of [carvel.package, carvel.packageMetadata]) {
    runtime.informer<Package>(type).onChange((after, before) => {
      if (!before) return;
      for (const repository of store.list(before.metadata.namespace)) {
        const offered = publisher.offerBy(repository)?.get(itemOf(before));
        if (offered && (!after || differenceBetween(offered, after))) enqueue(repository.metadata, driftReason);
      }
    });
  }
}

class RepositoryReconciler implements ObjectReconciler<PackageRepository> {
  readonly #context: ObjectContext<PackageRepository, PackageRepositoryStatus>;
  readonly #shared: Shared;
  readonly #renderer = new Renderer();
  /** What the catalog is known to hold. */
  #published: Rendered | undefined;

  constructor(context: ObjectContext<PackageRepository, PackageRepositoryStatus>, shared: Shared) {
    this.#context = context;
    this.#shared = shared;
    context.signal.addEventListener('abort', () => shared.publisher.forget(context.object));
  }

  async sync(run: ObjectRun<PackageRepository>): Promise<Outcome> {
    const { runtime, publisher, pullSecrets } = this.#shared;
    const { report } = this.#context;
    const { object, signal } = run;
    const [fetch] = await pullSecrets.provide(object, [object.spec.fetch], run);
    const { recipe, offerIn } = recipeOf(object, fetch, runtime.client, signal);
    const rendered = await this.#renderer
      .render(recipe, renderRunOf(runtime, run, object.metadata.namespace ?? '', report))
      .catch((error) => {
        throw worded(error, repositoryWording);
      });
    if (run.isIdle && rendered === this.#published) return succeeded;

    this.#published = undefined;
    const offer = offerIn(rendered);
    const digest = digestOf(rendered.resolved[0], offer);
    if (digest !== report.status.catalog?.digest) report.announce();
    report.step('deploy');
    await run.addFinalizer();
    await publisher.publish(object, offer, this.#publishing(run));
    this.#published = rendered;
    if (!report.isAnnounced && report.condition === 'ReconcileSucceeded') return succeeded;
    const packages = [...offer.values()].filter(({ kind }) => kind === carvel.package.kind).length;
    report.amend({ catalog: { digest, packages, syncedAt: timestamp() } });
    return succeeded;
  }

  async repair(run: ObjectRun<PackageRepository>): Promise<boolean> {
    const { object, signal } = run;
    const { publisher } = this.#shared;
    const offer = publisher.offerBy(object);
    if (!offer) return false;
    try {
      await publisher.publish(object, offer, { signal, evaluators: evaluatorsFor(run) });
      return true;
    } catch (error) {
      // A sync meets the same obstacle, and reports it.
      if (signal.aborted || !(error instanceof StrakeError)) throw error;
      return false;
    }
  }

  async remove(run: ObjectRun<PackageRepository>): Promise<Outcome> {
    this.#context.report.step('delete');
    await this.#shared.publisher.withdraw(run.object, this.#publishing(run));
    return succeeded;
  }

  #publishing(run: ObjectRun<PackageRepository>): Publishing {
    const { report } = this.#context;
    const progress = new Progress();
    const onEvent = (event: DeployEvent) => {
      progress.note(event);
      if (event.type === 'planned' && event.changes.length > 0) report.announce();
      if (event.type === 'done') report.progress({ done: progress.done, total: progress.total });
    };
    return { signal: run.signal, evaluators: evaluatorsFor(run), onEvent };
  }
}

function digestOf(resolved: Resolved | undefined, offer: Offer): string {
  if (resolved?.kind === 'git') return resolved.commit;
  if (resolved?.kind === 'http') return `sha256:${resolved.sha256}`;
  if (resolved && 'digest' in resolved) return resolved.digest;
  return `sha256:${hash('sha256', canonicalJson([...offer.values()]))}`;
}
