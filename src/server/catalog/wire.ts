// What the catalog's pages are sent.
import type { Failure } from '../../api/index.ts';

export type PackageKind = 'carvel' | 'helm';

/** A chart's name is `REPOSITORY/CHART`. */
export interface PackageId {
  kind: PackageKind;
  name: string;
}

/** Kept slim: a catalog has thousands. */
export interface CatalogItem extends PackageId {
  title: string;
  summary?: string;
  /** The highest that is no prerelease, if there is one. */
  version: string;
  categories?: string[];
  repository?: string;
  /** Present if it has an icon, and changes with it. */
  icon?: string;
  deprecated?: boolean;
}

export interface Catalog {
  items: CatalogItem[];
  /** The kinds that are switched on. */
  kinds: PackageKind[];
  /** What could not be read. It hides nothing else. */
  gaps: string[];
}

/** Where a package comes from. */
export interface Provenance {
  name: string;
  namespace: string;
  url?: string;
}

/** One version of a package. */
export interface PackageDetails extends CatalogItem {
  /** Highest first. */
  versions: string[];
  provenance?: Provenance;
  /** Markdown. */
  readme?: string;
  releaseNotes?: string;
  defaultValues?: string;
  facts: [label: string, value: string][];
  /** Only to http and https addresses. */
  links: [label: string, url: string][];
  /** Why the chart's own files are missing from this. */
  unreadable?: Failure;
}
