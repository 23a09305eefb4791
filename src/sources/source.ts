import type { VersionSelection } from './versions/selection.ts';

/** Where files come from: one entry of an App's `spec.fetch` or of a `vendir.yml`. */
export type Source = InlineSource | ImageSource | BundleSource | HttpSource | GitSource | ChartSource;

export interface InlineSource {
  kind: 'inline';
  /** File name to text. */
  paths?: Record<string, string>;
  /** Each key of each object becomes a file. */
  pathsFrom?: { kind: 'Secret' | 'ConfigMap'; name: string; directoryPath?: string }[];
}

/** Public keys in PEM, one of which must have signed the image with cosign. */
export type Verification = { publicKey: string } | { secretName: string };

interface RegistrySource {
  /** A reference such as `example.com/apps/shop:1.2.0`; it has no tag when `tagSelection` picks one. */
  image: string;
  tagSelection?: VersionSelection;
  secretName?: string;
  verification?: Verification;
  skipTlsVerify?: boolean;
}

/** The layers of any image, unpacked over each other. A Helm chart in a registry comes out as the chart's folder. */
export interface ImageSource extends RegistrySource {
  kind: 'image';
  subPath?: string;
}

export interface BundleSource extends RegistrySource {
  kind: 'imgpkgBundle';
  /** Also unpack nested bundles, under `.imgpkg/bundles/`. */
  recursive?: boolean;
}

export interface HttpSource {
  kind: 'http';
  url: string;
  /** Of the download, in hex. */
  sha256?: string;
  secretName?: string;
  subPath?: string;
  disableUnpack?: boolean;
}

export interface GitSource {
  kind: 'git';
  url: string;
  /** A branch (`main`, `origin/main`), a tag or a commit. With neither this nor `refSelection`, the remote's HEAD. */
  ref?: string;
  refSelection?: VersionSelection;
  secretName?: string;
  subPath?: string;
  lfsSkipSmudge?: boolean;
  skipSubmodules?: boolean;
  skipTlsVerify?: boolean;
}

/** An `http(s)://`, `oci://` or `s3://` address of charts. */
export interface ChartRepository {
  url: string;
  secretName?: string;
  skipTlsVerify?: boolean;
}

export type ChartSource = {
  kind: 'helmChart';
  /** `sha256:…` of the archive, from the user or a lock. Any other archive is refused. */
  digest?: string;
} & (
  | { from: 'repository'; repository: ChartRepository; name: string /** Exact, or a Helm range. */; version?: string }
  /** The archive's own address: `https://…/shop-1.0.0.tgz`, `s3://…` or `oci://…/shop:1.0.0`. */
  | ({ from: 'url' } & ChartRepository)
  /** `key` may be left out when the ConfigMap has only one. */
  | { from: 'configMap'; name: string; key?: string }
);

export interface FetchStep {
  source: Source;
  /** The folder that the step lands in; by default its index. */
  path?: string;
}

/** What a source's tag, branch or range stood for at the time. */
export type Resolved =
  | { kind: 'inline' }
  /** `image` is `repository@digest`. */
  | { kind: 'image' | 'imgpkgBundle'; image: string; digest: string; tag?: string }
  | { kind: 'http'; sha256: string }
  /** `commitTitle` is known only once the commit has been fetched. */
  | { kind: 'git'; commit: string; tags: string[]; commitTitle?: string }
  /** `digest` is `sha256:…` of the chart's archive. */
  | { kind: 'helmChart'; name: string; version: string; appVersion?: string; digest: string };

export interface Resolution<What = Resolved> {
  /** Equal ids mean equal files. */
  contentId: string;
  resolved: What;
}

export interface Fetched<What = Resolved> extends Resolution<What> {
  /** Shared with other callers: read it, never write to it. It stays for at least ten minutes. */
  folder: string;
  /** With `secretsApart`, the files that belong in the folder and are not there, by path. */
  secretFiles?: ReadonlyMap<string, Uint8Array>;
}

/** The source that fetches exactly what was resolved again, as a lock file asks. */
export function pinSource(source: Source, resolved: Resolved): Source {
  if ((source.kind === 'image' || source.kind === 'imgpkgBundle') && 'image' in resolved) {
    return { ...source, image: resolved.image, tagSelection: undefined };
  }
  if (source.kind === 'http' && resolved.kind === 'http') return { ...source, sha256: resolved.sha256 };
  if (source.kind === 'git' && resolved.kind === 'git') return { ...source, ref: resolved.commit };
  if (source.kind === 'helmChart' && resolved.kind === 'helmChart') {
    const { version, digest } = resolved;
    return source.from === 'repository' ? { ...source, version, digest } : { ...source, digest };
  }
  return source;
}
