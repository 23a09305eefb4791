import { annotations, carvel, isRefName, packageName, specOf } from '../../../api/index.ts';
import { canonicalJson, counted, type JsonObject, objectAt, StrakeError, stringAt } from '../../../base/index.ts';
import { apiVersionOf } from '../../../kube/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { parseVersion } from '../../../sources/index.ts';

/** What one repository has for its namespace's catalog, by `itemOf`. */
export type Offer = ReadonlyMap<string, Resource>;

export interface Provenance {
  namespace: string;
  name: string;
  origin: string;
}

export const itemOf = ({ kind, metadata }: Resource) => `${kind} ${metadata.name}`;

/** Labels and annotations that steer a deploy or record one. A repository's author has no say in them. */
const bookkeeping =
  /^(kapp\.k14s\.io\/|kubectl\.kubernetes\.io\/|strake\.dev\/(?!existing$)|packaging\.carvel\.dev\/package-repository-ref$)/;

/**
 * The Packages and PackageMetadata among what a repository rendered, as the cluster is to hold them. Other kinds and
 * unknown fields are dropped, so that a repository made for a later controller still syncs. One bad entry spoils all.
 */
export function offerOf(resources: readonly Resource[], { namespace, name, origin }: Provenance): Offer {
  const offer = new Map<string, Resource>();
  const problems: string[] = [];
  for (const resource of resources.filter(isCatalogKind)) {
    const { apiVersion, kind, metadata } = resource;
    const { refName, version } = kind === 'Package' ? namesOf(resource) : { refName: metadata.name ?? '' };
    const { spec, problems: inSpec } = specOf(resource);
    const problem = problemWith(metadata.name, refName, version) ?? inSpec[0];
    const item = {
      apiVersion,
      kind,
      metadata: {
        name: version === undefined ? refName : packageName(refName, version),
        namespace,
        labels: authored(metadata.labels),
        annotations: {
          ...authored(metadata.annotations),
          [annotations.repositoryRef]: `${namespace}/${name}`,
          [annotations.origin]: origin,
        },
      },
      spec,
    };
    const twin = offer.get(itemOf(item));
    if (problem) problems.push(`${itemOf(resource)}: ${problem}`);
    else if (twin && differenceBetween(twin, item)) problems.push(`${itemOf(resource)} is there twice, differently`);
    offer.set(itemOf(item), item);
  }
  if (problems.length === 0) return offer;
  throw new StrakeError(`the repository has ${counted(problems.length, 'invalid entry', 'invalid entries')}`, {
    code: 'invalid',
    details: problems,
  });
}

function isCatalogKind({ apiVersion, kind }: Resource): boolean {
  return [carvel.package, carvel.packageMetadata].some(
    (type) => type.kind === kind && apiVersionOf(type) === apiVersion,
  );
}

function namesOf({ spec }: Resource): { refName: string; version?: string } {
  return { refName: stringAt(spec, 'refName') ?? '', version: stringAt(spec, 'version') ?? '' };
}

function problemWith(name: string | undefined, refName: string, version: string | undefined): string | undefined {
  if (!isRefName(refName)) return `"${refName}" is not a DNS name of three or more parts`;
  if (version === undefined) return undefined;
  if (!parseVersion(version)) return `"${version}" is not a semantic version such as 1.2.3`;
  const names = [`${refName}.${version}`, packageName(refName, version)];
  return names.includes(name ?? '') ? undefined : `its name must be ${names[0]}`;
}

function authored(marks: Record<string, string> = {}, ignored = bookkeeping): Record<string, string> | undefined {
  const kept = Object.entries(marks).filter(([key]) => !ignored.test(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** The first field in which two objects of one name differ, whoever put them there. */
export function differenceBetween(a: Resource, b: Resource): string | undefined {
  const [left, right] = [contentOf(a), contentOf(b)];
  const fields = new Set([...Object.keys(left), ...Object.keys(right)]);
  return [...fields].find((field) => canonicalJson(left[field]) !== canonicalJson(right[field]));
}

function contentOf(resource: Resource): JsonObject {
  const { labels, annotations: given } = resource.metadata;
  const spec = Object.entries(objectAt(resource, 'spec') ?? {}).map(([key, value]) => [`spec.${key}`, value]);
  return {
    ...Object.fromEntries(spec),
    'metadata.labels': authored(labels),
    // kbld's note says how an image was found, which two repositories may have done in different ways.
    'metadata.annotations': authored(authored(given), /^kbld\.k14s\.io\//),
  };
}
