import { serveApps } from '../apps/index.ts';
import type { Clusters } from '../clusters/index.ts';
import type { Dependencies } from '../dependencies/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { announceSettings } from './announce.ts';
import { CatalogView } from './catalog-view.ts';
import { InstallOrigins } from './install/origins.ts';
import { serveInstalls } from './install/serve.ts';
import { PullSecrets } from './pull-secrets.ts';
import { serveRepositories } from './repository/serve.ts';

/** Serves Apps under the rules of the packages that they come from, and the kinds that lead to them. */
export function servePackages(runtime: Runtime, clusters: Clusters, dependencies: Dependencies): void {
  const catalog = new CatalogView(runtime);
  const pullSecrets = new PullSecrets(runtime);
  const origins = new InstallOrigins(runtime, catalog);
  serveApps({ runtime, clusters, origins, dependencies });
  announceSettings(runtime);
  serveRepositories(runtime, pullSecrets);
  serveInstalls({ runtime, clusters, catalog, pullSecrets, dependencies, origins });
}
