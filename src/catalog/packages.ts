import type { Package, PackageMetadata } from '../api/index.ts';
import { annotations, carvel, globalNamespace } from '../api/index.ts';
import { groupBy, stringAt } from '../base/index.ts';
import { clusterConfig } from '../deploy/index.ts';
import { builtin, hasStatus, type KubeClient, type ResourceType, unlessForbidden } from '../kube/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import { compareVersions, parseVersion } from '../sources/index.ts';

/** One package as a namespace sees it. Every object keeps the namespace that it really lies in. */
export interface CatalogEntry {
  refName: string;
  metadata?: PackageMetadata;
  /** Highest first. None where there is only metadata. */
  versions: Package[];
}

export interface CatalogOptions {
  /** Only this package. */
  refName?: string;
  signal?: AbortSignal;
}

/** What a namespace may install, sorted by name: its own packages and the global ones. */
export async function readCatalog(
  client: KubeClient,
  namespace: string,
  options: CatalogOptions = {},
): Promise<CatalogEntry[]> {
  const [local, global] = await Promise.all([
    readShelf(client, namespace, options),
    globalCatalogFor(client, namespace, options.signal).then((home) =>
      home ? readShelf(client, home, options).catch(unlessForbidden) : null,
    ),
  ]);
  return mergeCatalog(global ? [local, global] : [local]);
}

/** The namespace whose packages this cluster's controller offers everywhere. */
export async function globalNamespaceOf(client: KubeClient, signal?: AbortSignal): Promise<string> {
  const config = await client.get(builtin.configMap, clusterConfig, { signal }).catch(unlessForbidden);
  const configured = stringAt(config, 'data', 'globalNamespace')?.trim();
  return configured || config?.metadata.annotations?.[annotations.globalNamespace] || globalNamespace;
}

/** The other namespace whose packages this one sees, if any. */
export async function globalCatalogFor(
  client: KubeClient,
  namespace: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const [own, home] = await Promise.all([
    client.get(builtin.namespace, { name: namespace }, { signal }).catch(unlessForbidden),
    globalNamespaceOf(client, signal),
  ]);
  return namespace === home || excludesGlobalPackages(own) ? undefined : home;
}

export function excludesGlobalPackages(namespace: LiveObject | undefined): boolean {
  return namespace?.metadata.annotations?.[annotations.excludeGlobalPackages] !== undefined;
}

/** The objects of one namespace. */
export interface Shelf {
  packages: readonly Package[];
  metadata: readonly PackageMetadata[];
}

/** Where shelves hold the same version or metadata, the earlier one wins. */
export function mergeCatalog(shelves: readonly Shelf[]): CatalogEntry[] {
  const lastWins = shelves.toReversed();
  const metadata = new Map(lastWins.flatMap((shelf) => shelf.metadata).map((one) => [one.metadata.name, one]));
  const packages = groupBy(
    lastWins.flatMap((shelf) => shelf.packages),
    ({ spec }) => spec.refName,
  );
  return [...new Set([...packages.keys(), ...metadata.keys()])].sort().map((refName) => {
    const versions = new Map(packages.get(refName)?.map((one) => [one.spec.version, one]));
    return { refName, metadata: metadata.get(refName), versions: highestFirst(versions.values()) };
  });
}

function highestFirst(packages: Iterable<Package>): Package[] {
  const parsed = [...packages].flatMap((one) => {
    const version = parseVersion(one.spec.version);
    return version ? { one, version } : [];
  });
  return parsed.sort((a, b) => compareVersions(b.version, a.version)).map(({ one }) => one);
}

/** Without a namespace, the objects of all. */
export async function readShelf(
  client: KubeClient,
  namespace: string | undefined,
  options: CatalogOptions = {},
): Promise<Shelf> {
  const [packages, metadata] = await Promise.all([
    readPackages(client, namespace, options),
    listByField<PackageMetadata>(client, carvel.packageMetadata, namespace, 'metadata.name', options),
  ]);
  return { packages, metadata };
}

export async function readPackages(
  client: KubeClient,
  namespace: string | undefined,
  options: CatalogOptions,
): Promise<Package[]> {
  const packages = await listByField<Package>(client, carvel.package, namespace, 'spec.refName', options);
  return packages.filter(({ spec }) => options.refName === undefined || spec.refName === options.refName);
}

async function listByField<Kind extends LiveObject>(
  client: KubeClient,
  type: ResourceType,
  namespace: string | undefined,
  field: string,
  { refName, signal }: CatalogOptions,
): Promise<Kind[]> {
  const fieldSelector = refName === undefined ? undefined : `${field}=${refName.replace(/[\\,=]/g, '\\$&')}`;
  const objects = await client.list(type, { namespace, fieldSelector, signal }).catch((error) => {
    // Before Kubernetes 1.31, a CRD's own fields cannot be selected.
    if (!fieldSelector || !hasStatus(error, 400)) throw error;
    return client.list(type, { namespace, signal });
  });
  return objects as Kind[];
}
