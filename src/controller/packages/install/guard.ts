import {
  type App,
  type AppLike,
  annotations,
  carvel,
  installReferenceOf,
  type Package,
  type PackageInstall,
} from '../../../api/index.ts';
import { mergeValues, type ValuesFile } from '../../../catalog/index.ts';
import { type Ceiling, type ExistingPolicy, existingPolicies, parsePolicy } from '../../../deploy/index.ts';
import { checkValuesFor, valuesFilesOf, valuesText } from '../../../installs/index.ts';
import { builtin } from '../../../kube/index.ts';
import type { AppGuard } from '../../apps/index.ts';
import type { Informer, Run, Runtime } from '../../runtime/index.ts';
import type { CatalogView } from '../catalog-view.ts';
import { marks } from './app-writer.ts';

/** The strictest of the policies that these Packages' authors allow. */
export function ceilingOf(packages: readonly Package[]): ExistingPolicy | undefined {
  const set = packages.flatMap(({ metadata }) => {
    const text = metadata.annotations?.[annotations.existing];
    return text === undefined ? [] : parsePolicy(text, `the Package ${metadata.name}`);
  });
  return existingPolicies.find((policy) => set.includes(policy));
}

/**
 * What holds for the App of an install. It is asked within the App's own run, since an installer can edit the App, and
 * since a change of values reaches the App directly.
 */
export class InstallGuard implements AppGuard {
  readonly #runtime: Runtime;
  readonly #catalog: CatalogView;
  readonly #installs: Informer<PackageInstall>;

  constructor(runtime: Runtime, catalog: CatalogView) {
    this.#runtime = runtime;
    this.#catalog = catalog;
    this.#installs = runtime.informer<PackageInstall>(carvel.packageInstall);
  }

  /** From the Package that the App names, the one that its install names, and the status, which no installer can write. */
  ceilingsFor({ metadata: { namespace = '', name = '', annotations: given = {} } }: AppLike): Ceiling[] {
    const install = this.#installs.get({ namespace, name });
    const refNames = [given[annotations.packageRefName], install?.spec.packageRef?.refName];
    const named = refNames.flatMap((refName) => (refName ? this.#catalog.allNamed(namespace, refName) : []));
    const exact = named.filter(({ spec }) => spec.version === given[annotations.packageVersion]);
    // Until the status has it, an App that names no known version is held to every version's ceiling.
    const isKnown = exact.length > 0 || install?.status?.lastAttemptedVersion !== undefined;
    const policies = [ceilingOf(isKnown ? exact : named), install?.status?.ceiling];
    return policies.flatMap((policy) => (policy ? { policy, setBy: "the Package's author" } : []));
  }

  /** Throws if the install's values do not fit the Package's schema. */
  async checkValues({ metadata: { namespace = '', annotations: given = {} } }: AppLike, run: Run): Promise<void> {
    const secrets = given[marks.valuesToCheck];
    if (secrets === undefined) return;
    const versions = this.#catalog.versionsOf(namespace, given[annotations.packageRefName] ?? '');
    const pkg = versions.find(({ spec }) => spec.version === given[annotations.packageVersion]);
    if (!pkg?.spec.valuesSchema?.openAPIv3) return;
    const files = await readFiles(namespace, secrets, run);
    if (files) await checkValuesFor(run, mergeValues(files), pkg.spec);
  }

  async valuesOf({ metadata: { namespace = '', annotations: given } }: AppLike, run: Run) {
    const secrets = given?.[marks.values];
    const files = secrets === undefined ? undefined : await readFiles(namespace, secrets, run);
    return files && valuesText(files);
  }

  /**
   * Whether the App is being deleted only because its owner's UID is unknown, as after a restore. Its resources must
   * then stay for the App that the restored install makes.
   */
  async keepsResources(app: App, signal: AbortSignal): Promise<boolean> {
    const owner = installReferenceOf(app);
    if (!owner || app.metadata.annotations?.[marks.uninstalling] !== undefined) return false;
    const install = await this.#runtime.client.get(carvel.packageInstall, app.metadata, { metadataOnly: true, signal });
    return install?.metadata.uid !== owner.uid;
  }
}

/** `names` has commas between. Undefined where a Secret is missing, which the render will say. */
async function readFiles(namespace: string, names: string, run: Run): Promise<ValuesFile[] | undefined> {
  const files: ValuesFile[] = [];
  for (const name of names.split(',').filter(Boolean)) {
    const secret = await run.read(builtin.secret, { namespace, name });
    if (!secret) return undefined;
    files.push(...valuesFilesOf(secret));
  }
  return files;
}
