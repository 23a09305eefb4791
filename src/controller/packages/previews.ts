import {
  type App,
  carvel,
  isManuallyControlled,
  type PackageInstall,
  type PackageRepository,
} from '../../api/index.ts';
import { type JsonObject, objectAt } from '../../base/index.ts';
import {
  type DesiredManifests,
  evaluatorsFor,
  Renderer,
  type ResolvedSpec,
  resolveApp,
  resolvePackageInstall,
} from '../../installs/index.ts';
import { builtin } from '../../kube/index.ts';
import { appContextOf } from '../apps/index.ts';
import type { Clusters, Destination } from '../clusters/index.ts';
import { type Preview, renderRunOf } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';
import { CatalogView } from './catalog-view.ts';
import { InstallOrigins } from './install/origins.ts';
import { select } from './install/select.ts';
import { differenceBetween } from './repository/offer.ts';
import { readItems, referenceTo } from './repository/publisher.ts';
import { recipeOf } from './repository/recipe.ts';
import { providerOf, settle } from './repository/settle.ts';

/** What the controller would make of Carvel's kinds, for a runtime that is never run. Nothing is written. */
export class PackagePreviews {
  readonly #runtime: Runtime;
  readonly #clusters: Clusters;
  readonly #catalog: CatalogView;
  readonly #forApps: { runtime: Runtime; origins: InstallOrigins };

  constructor(runtime: Runtime, clusters: Clusters) {
    this.#runtime = runtime;
    this.#clusters = clusters;
    this.#catalog = new CatalogView(runtime);
    this.#forApps = { runtime, origins: new InstallOrigins(runtime, this.#catalog) };
  }

  async app(app: App, run: ReconcileRun): Promise<Preview> {
    const destination = await this.#clusters.destinationOf(app.metadata.namespace ?? '', app.spec, run);
    return previewOf(await resolveApp(app, appContextOf(this.#forApps, app, destination, run)), destination, run);
  }

  /** Of the App that the install would write, in place of the one that it has. */
  async install(
    install: PackageInstall,
    app: App | undefined,
    run: ReconcileRun,
  ): Promise<Preview & { version?: string }> {
    if (app && isManuallyControlled(app)) return this.app(app, run);
    const decision = await select(install, app, { catalog: this.#catalog, clusters: this.#clusters, run });
    if (!decision?.deploy) throw new Error('no version was selected from a catalog that stands still');
    const destination = await this.#clusters.destinationOf(install.metadata.namespace ?? '', install.spec, run);
    const context = appContextOf(this.#forApps, install, destination, run);
    const editFetch = (fetch: JsonObject[]) => fetch.map((step, index) => withLogin(step, app?.spec.fetch?.[index]));
    const resolved = await resolvePackageInstall({ install, package: decision.deploy, app, editFetch }, context);
    return { ...previewOf(resolved, destination, run), version: resolved.version };
  }

  /** What a sync would change in the catalog, line by line. */
  async repository(repository: PackageRepository, run: ReconcileRun): Promise<string[]> {
    const runtime = this.#runtime;
    const { namespace = '' } = repository.metadata;
    const fetch = await this.#withPlaceholder(repository, run);
    const { recipe, offerIn } = recipeOf(repository, fetch, runtime.client, run.signal);
    const offer = offerIn(await new Renderer().render(recipe, renderRunOf(runtime, run, namespace)));

    const live = await readItems(runtime.client, namespace, run.signal);
    const self = referenceTo(repository);
    const neighbours = await runtime.client.list(carvel.packageRepository, { namespace, signal: run.signal });
    const others = new Map(neighbours.map(({ metadata }) => [`${namespace}/${metadata.name}`, undefined]));
    others.delete(self);
    const settled = settle({ self, offer, others, live, adopts: false });
    const written = [...settled].flatMap(([item, object]) => {
      const present = live.get(item);
      const difference = present && differenceBetween(present, object);
      return difference ? `${item} differs in ${difference}` : present ? [] : `${item} is new`;
    });
    const dropped = [...live].filter(([item, object]) => providerOf(object) === self && !settled.has(item));
    return [...written, ...dropped.map(([item]) => `${item} is no longer offered`)];
  }

  async #withPlaceholder({ metadata, spec: { fetch } }: PackageRepository, run: ReconcileRun): Promise<JsonObject> {
    const name = `${metadata.name}-fetch-0`;
    const placeholder = await run.read(builtin.secret, { namespace: metadata.namespace, name });
    const login = placeholder && { secretRef: { name } };
    return withLogin(fetch, { image: login, imgpkgBundle: login });
  }
}

function previewOf(
  { desiredState }: ResolvedSpec<DesiredManifests>,
  destination: Destination,
  run: ReconcileRun,
): Preview {
  return {
    destination,
    options: { ...desiredState(), evaluators: evaluatorsFor(run), signal: run.signal, mask: run.mask },
  };
}

/** A step that names no pull Secret gets the placeholder that it has now. None is made. */
function withLogin(step: JsonObject, present: JsonObject | undefined): JsonObject {
  const kind = step.image ? 'image' : 'imgpkgBundle';
  const source = objectAt(step, kind);
  return source ? { ...step, [kind]: { secretRef: objectAt(present, kind, 'secretRef'), ...source } } : step;
}
