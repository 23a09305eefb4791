import { hash } from 'node:crypto';
import { annotations, carvel, type Package, type PackageMetadata } from '../../api/index.ts';
import { messageOf, StrakeError } from '../../base/index.ts';
import {
  type CatalogChart,
  type CatalogEntry,
  chartsOf,
  globalCatalogFor,
  mergeCatalog,
  readHelmRepositories,
  type Shelf,
} from '../../catalog/index.ts';
import { hasStatus } from '../../kube/index.ts';
import { parseLooseVersion } from '../../sources/index.ts';
import type { RequestScope } from './scope.ts';
import type { Catalog, CatalogItem, Provenance } from './wire.ts';

const summaryLength = 160;

/** What a namespace may install. A part that cannot be read is named, and the rest is shown. */
export async function readItems(scope: RequestScope): Promise<Catalog> {
  const { client, namespace, kinds, signal } = scope;
  const gaps: string[] = [];
  const orGap = <Part>(what: string, reading: Promise<Part>) =>
    reading.catch((error) => {
      // Without an answer from the cluster there is no catalog to speak of.
      if (!(error instanceof StrakeError) || ['unauthorized', 'canceled'].includes(error.code)) throw error;
      if (error.name === 'ConnectionError') throw error;
      if (hasStatus(error, 403)) gaps.push(`You may not list ${what}.`);
      else if (!hasStatus(error, 404)) gaps.push(`Cannot list ${what}: ${messageOf(error)}`);
      return undefined;
    });
  const packages = async () => {
    const homes = [namespace, await globalCatalogFor(client, namespace, signal)].filter((home) => home !== undefined);
    const shelves = await Promise.all(
      homes.map((home) => orGap(`the Carvel packages of ${home}`, readSlimShelf(scope, home))),
    );
    return mergeCatalog(shelves.filter((shelf) => shelf !== undefined)).flatMap((entry) => packageItem(entry) ?? []);
  };
  const charts = async () =>
    chartsOf((await orGap('the Helm repositories', readHelmRepositories(client, namespace, signal))) ?? []).map(
      chartItem,
    );

  const items = (await Promise.all(kinds.map((kind) => (kind === 'carvel' ? packages() : charts())))).flat();
  const { compare } = new Intl.Collator('en', { numeric: true });
  return { items: items.sort((a, b) => compare(a.title, b.title)), kinds: [...kinds], gaps: gaps.sort() };
}

/** A Package's template and schema are most of its size, and a list needs neither: each page is dropped as it comes. */
async function readSlimShelf({ client, signal }: RequestScope, namespace: string): Promise<Shelf> {
  const readPackages = async () => {
    const packages: Package[] = [];
    for await (const page of client.pages(carvel.package, { namespace, signal })) {
      for (const { apiVersion, kind, metadata, spec } of page as Package[]) {
        const slim = { ...metadata, managedFields: undefined };
        packages.push({ apiVersion, kind, metadata: slim, spec: { refName: spec.refName, version: spec.version } });
      }
    }
    return packages;
  };
  const [packages, metadata] = await Promise.all([
    readPackages(),
    client.list(carvel.packageMetadata, { namespace, signal }),
  ]);
  return { packages, metadata: metadata as PackageMetadata[] };
}

/** Nobody is offered a prerelease while there is a release. */
export function latestOf(highestFirst: readonly string[]): string {
  return highestFirst.find((text) => parseLooseVersion(text)?.prerelease.length === 0) ?? highestFirst[0] ?? '';
}

/** Undefined where there is only metadata. */
export function packageItem({ refName, metadata, versions }: CatalogEntry): CatalogItem | undefined {
  const [highest] = versions;
  if (!highest) return undefined;
  const { displayName, shortDescription, categories, iconSVGBase64 } = metadata?.spec ?? {};
  return {
    kind: 'carvel',
    name: refName,
    title: displayName?.slice(0, 100) || refName,
    summary: shortDescription?.slice(0, summaryLength),
    version: latestOf(versions.map(({ spec }) => spec.version)),
    categories: categories?.length ? categories.slice(0, 10) : undefined,
    repository: provenanceOf(highest)?.name,
    icon: stampOf(iconSVGBase64),
  };
}

export function chartItem(chart: CatalogChart): CatalogItem {
  return {
    kind: 'helm',
    name: chart.refName,
    title: chart.name,
    summary: chart.description?.slice(0, summaryLength),
    version: latestOf(chart.versions),
    categories: chart.category ? [chart.category] : undefined,
    repository: chart.repository.metadata.name,
    icon: stampOf(chart.icon),
    deprecated: chart.deprecated,
  };
}

export function provenanceOf({ metadata: { annotations: marks = {} } }: Package): Provenance | undefined {
  const [namespace, name] = marks[annotations.repositoryRef]?.split('/') ?? [];
  const origin = marks[annotations.origin];
  return namespace && name ? { namespace, name, url: origin?.includes('/') ? origin : undefined } : undefined;
}

function stampOf(icon: string | undefined): string | undefined {
  return icon ? hash('sha256', icon).slice(0, 8) : undefined;
}
