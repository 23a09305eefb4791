import { type App, carvel, type PackageInstall, type PackageRepository } from '../../api/index.ts';
import { type JsonObject, objectAt } from '../../base/index.ts';
import { builtin } from '../../kube/index.ts';
import { Apps, type Rehearsal } from '../apps/index.ts';
import type { Clusters } from '../clusters/index.ts';
import { Producer } from '../pipeline/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';
import { CatalogView } from './catalog-view.ts';
import { isManual } from './install/app-writer.ts';
import { draftFrom } from './install/draft.ts';
import { InstallGuard } from './install/guard.ts';
import { select } from './install/select.ts';
import { differenceBetween } from './repository/offer.ts';
import { readItems, referenceTo } from './repository/publisher.ts';
import { recipeOf } from './repository/recipe.ts';
import { providerOf, settle } from './repository/settle.ts';

/** What the controller would make of Carvel's kinds, for a runtime that is never run. Nothing is written. */
export class PackageRehearsals {
  readonly #runtime: Runtime;
  readonly #clusters: Clusters;
  readonly #catalog: CatalogView;
  readonly #apps: Apps;

  constructor(runtime: Runtime, clusters: Clusters) {
    this.#runtime = runtime;
    this.#clusters = clusters;
    this.#catalog = new CatalogView(runtime);
    this.#apps = new Apps(runtime, clusters, new InstallGuard(runtime, this.#catalog));
  }

  app(app: App, run: Run): Promise<Rehearsal> {
    return this.#apps.rehearse(app, run);
  }

  /** The App that the install would write, in place of the one that it has. */
  async install(install: PackageInstall, app: App | undefined, run: Run): Promise<Rehearsal & { version?: string }> {
    if (app && isManual(app)) return this.app(app, run);
    const decision = await select(install, app, { catalog: this.#catalog, clusters: this.#clusters, run });
    if (!decision?.deploy) throw new Error('no version was selected from a catalog that stands still');
    const { metadata, spec } = draftFrom(install, decision.deploy);
    const fetch = spec.fetch?.map((step, index) => withLogin(step, app?.spec.fetch?.[index]));
    const annotations = { ...app?.metadata.annotations, ...metadata.annotations };
    const draft = { metadata: { ...app?.metadata, ...metadata, annotations }, spec: { ...spec, fetch } };
    return { ...(await this.#apps.rehearse(draft, run)), version: decision.deploy.spec.version };
  }

  /** What a sync would change in the catalog, line by line. */
  async repository(repository: PackageRepository, run: Run): Promise<string[]> {
    const runtime = this.#runtime;
    const { namespace = '' } = repository.metadata;
    const fetch = await this.#withPlaceholder(repository, run);
    const { recipe, offerIn } = recipeOf(repository, fetch, runtime.client, run.signal);
    const offer = offerIn(await new Producer(runtime).produce(recipe, run));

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

  async #withPlaceholder({ metadata, spec: { fetch } }: PackageRepository, run: Run): Promise<JsonObject> {
    const name = `${metadata.name}-fetch-0`;
    const placeholder = await run.read(builtin.secret, { namespace: metadata.namespace, name });
    const login = placeholder && { secretRef: { name } };
    return withLogin(fetch, { image: login, imgpkgBundle: login });
  }
}

/** A step that names no pull Secret gets the placeholder that it has now. None is made. */
function withLogin(step: JsonObject, present: JsonObject | undefined): JsonObject {
  const kind = step.image ? 'image' : 'imgpkgBundle';
  const source = objectAt(step, kind);
  return source ? { ...step, [kind]: { secretRef: objectAt(present, kind, 'secretRef'), ...source } } : step;
}
