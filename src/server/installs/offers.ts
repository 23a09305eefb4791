import { carvel, type HelmRepository, helmKinds, isRefName, type Package } from '../../api/index.ts';
import { chartsOf, globalCatalogFor, globalNamespaceOf } from '../../catalog/index.ts';
import type { ChartOrigin } from '../../installs/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import { chartAt, isNewer, newestOf } from '../../sources/index.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';
import type { InstallRow } from './wire.ts';

interface Offer {
  /** The namespace, and the name in the catalog or the chart's address. */
  key: string;
  refName: string;
  version: string;
}

/** The newest versions in the catalog. Nothing is watched until an install asks. */
export class Offers {
  readonly #viewer: Viewer;
  readonly #scope: Scope;
  /** The global namespace, unless the scope does without it. Undefined until the cluster has said. */
  #shared: string[] | undefined;
  #isAsking = false;
  #packages: Mirror<Offer[]>[] | undefined;
  #charts: Mirror<Offer[]>[] | undefined;
  #newest: Map<string, Offer> | undefined;

  constructor(viewer: Viewer, scope: Scope) {
    const onChange = () => {
      this.#newest = undefined;
      viewer.onChange();
    };
    this.#viewer = { ...viewer, onChange };
    this.#scope = scope;
  }

  /** `alone`: no other package will be asked about, so none is watched. */
  forPackage(row: InstallRow, { alone = false } = {}): InstallRow {
    if (!row.source || !isRefName(row.source)) return row;
    const narrowing = alone ? `spec.refName=${row.source}` : undefined;
    this.#packages ??= this.#mirrors(carvel.package, narrowing, ({ metadata, spec }: Package) =>
      offersOf(`${metadata.namespace} ${spec.refName}`, spec.refName, [spec.version]),
    );
    return withUpgrade(row, this.#best(row.namespace, row.source));
  }

  forChart(row: InstallRow, origin: ChartOrigin): InstallRow {
    return withUpgrade(row, this.#bestChart(row, origin));
  }

  nameOfChart(row: InstallRow, origin: ChartOrigin): string | undefined {
    return this.#bestChart(row, origin)?.refName;
  }

  #bestChart({ namespace, source }: InstallRow, { chart, listedBy }: ChartOrigin): Offer | undefined {
    const wanted = chart.repository ? chartAt(chart.repository, chart.name) : listedBy && `${listedBy.name}/${source}`;
    if (!wanted) return undefined;
    this.#charts ??= this.#mirrors(helmKinds.helmRepository, undefined, (listing: HelmRepository) =>
      chartsOf([listing]).flatMap(({ name, refName, versions }) =>
        [chartAt(listing.spec.url, name), refName].flatMap((key) =>
          offersOf(`${listing.metadata.namespace} ${key}`, refName, versions),
        ),
      ),
    );
    return this.#best(namespace, wanted);
  }

  #mirrors<Item>(type: ResourceType, narrowing: string | undefined, project: (object: Item) => Offer[]) {
    if (!this.#shared) return void this.#askForShared();
    const { namespace, fallback = [] } = this.#scope;
    const scopes: Scope[] = namespace
      ? [namespace, ...this.#shared].map((each) => ({ namespace: each }))
      : [{ fallback: [...new Set([...fallback, ...this.#shared])] }];
    return scopes.map(
      (scope) => new Mirror(this.#viewer, type, { ...scope, narrowing, project: (object) => project(object as Item) }),
    );
  }

  async #askForShared(): Promise<void> {
    if (this.#isAsking) return;
    this.#isAsking = true;
    const { client, signal, onChange } = this.#viewer;
    const { namespace } = this.#scope;
    try {
      const home = await (namespace ? globalCatalogFor(client, namespace, signal) : globalNamespaceOf(client, signal));
      this.#shared = home ? [home] : [];
      onChange();
    } catch {
      // The installs' own watches tell of an outage, and the next look asks again.
      this.#isAsking = false;
    }
  }

  #best(namespace: string, what: string): Offer | undefined {
    this.#newest ??= this.#findNewest();
    return [namespace, ...(this.#shared ?? [])]
      .flatMap((each) => this.#newest?.get(`${each} ${what}`) ?? [])
      .sort((a, b) => Number(isNewer(b.version, a.version)) - Number(isNewer(a.version, b.version)))[0];
  }

  #findNewest(): Map<string, Offer> {
    const newest = new Map<string, Offer>();
    for (const offer of [...(this.#packages ?? []), ...(this.#charts ?? [])].flatMap(({ items }) => items.flat())) {
      const known = newest.get(offer.key);
      if (!known || isNewer(offer.version, known.version)) newest.set(offer.key, offer);
    }
    return newest;
  }
}

function withUpgrade(row: InstallRow, offer: Offer | undefined): InstallRow {
  const isUpgrade = offer && !row.upgrade && isNewer(offer.version, row.version ?? '');
  return isUpgrade ? { ...row, upgrade: { version: offer.version } } : row;
}

function offersOf(key: string, refName: string, versions: readonly string[]): Offer[] {
  const version = newestOf(versions);
  return version ? [{ key, refName, version }] : [];
}
