import {
  type App,
  type AppLike,
  appMarks,
  carvel,
  installReferenceOf,
  type PackageInstall,
} from '../../../api/index.ts';
import { type PackageOrigin, packageNamesOf } from '../../../installs/index.ts';
import type { AppOrigins } from '../../apps/index.ts';
import type { Informer, Runtime } from '../../runtime/index.ts';
import type { CatalogView } from '../catalog-view.ts';

/** Finds the PackageInstall and the Packages behind an App, from the controller's watches. */
export class InstallOrigins implements AppOrigins {
  readonly #runtime: Runtime;
  readonly #catalog: CatalogView;
  readonly #installs: Informer<PackageInstall>;

  constructor(runtime: Runtime, catalog: CatalogView) {
    this.#runtime = runtime;
    this.#catalog = catalog;
    this.#installs = runtime.informer<PackageInstall>(carvel.packageInstall);
  }

  of(app: AppLike): PackageOrigin {
    const { namespace = '', name = '' } = app.metadata;
    const install = this.#installs.get({ namespace, name });
    const packages = packageNamesOf(app, install).flatMap((refName) => this.#catalog.allNamed(namespace, refName));
    return { install, packages };
  }

  /**
   * Whether the App is being deleted only because its owner's UID is unknown, as after a restore. Its resources must
   * then stay for the App that the restored install makes.
   */
  async keepsResources(app: App, signal: AbortSignal): Promise<boolean> {
    const owner = installReferenceOf(app);
    if (!owner || app.metadata.annotations?.[appMarks.uninstalling] !== undefined) return false;
    const install = await this.#runtime.client.get(carvel.packageInstall, app.metadata, { metadataOnly: true, signal });
    return install?.metadata.uid !== owner.uid;
  }
}
