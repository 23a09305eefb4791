// A reference in, verified files out: registries, git, HTTP, Helm repositories and S3, through one cache.

export { gunzipped } from './archive/gzip.ts';
export { readTar } from './archive/tar.ts';
export { unpackFile } from './archive/unpack-file.ts';
export { type CopiedImage, type CopyRequest, copyImages } from './bundle/copy.ts';
export {
  formatBundleLock,
  formatImagesLock,
  idAnnotation,
  type Lock,
  originsAnnotation,
  parseImagesLock,
  parseLock,
} from './bundle/lock-files.ts';
export { writeImagesLock } from './bundle/lock-images.ts';
export { pullFiles, stagingPrefix } from './bundle/pull.ts';
export { pushFiles } from './bundle/push.ts';
export { Cache } from './cache/cache.ts';
export { readAll } from './chunks.ts';
export {
  type CloudIdentity,
  type KeyedData,
  type NetworkSettings,
  networkFromEnv,
  type RegistryLogin,
  type SourceContext,
  type SourceEvent,
} from './context.ts';
export { copyEntries, withAllFiles } from './copy.ts';
export { type EmptyInput, emptyPartsOf } from './empty-inputs.ts';
export { fetchSource, fetchSteps, resolveSource, resolveSteps } from './fetch.ts';
export { parseFetchSteps, parseSource, parseVersionSelection } from './fetch-spec.ts';
export { Fields, type Place } from './fields.ts';
export { fetchChartArchive } from './helm/chart-source.ts';
export type { ChartVersion } from './helm/parse-index.ts';
export { listRegistryChartVersions } from './helm/registry-chart.ts';
export { readChartIndex } from './helm/repository.ts';
export { download } from './http.ts';
export { readInline } from './inline.ts';
export { formatBytes } from './limits.ts';
export { guardedAddresses, guardedLookup } from './net/addresses.ts';
export { discard, send } from './net/http.ts';
export { awsTransport, azureTransport, fetchTransport } from './net/library-transports.ts';
export { mayBeSentTo, serverOf } from './net/servers.ts';
export { parseUrl, showUrl } from './net/url.ts';
export { cloudLogin, cloudOf } from './oci/cloud-login.ts';
export { ambientLogin, covers, loginFiles, parseDockerConfig } from './oci/docker-config.ts';
export type { Platform } from './oci/manifest.ts';
export { formatImageRef, type ImageRef, parseImageRef } from './oci/reference.ts';
export { type ResolvedImage, resolveImage } from './oci/resolve.ts';
export { pathWithin } from './paths.ts';
export { type ProgramOptions, runProgram } from './program.ts';
export {
  type ChartRepository,
  type ChartSource,
  type Fetched,
  type FetchStep,
  type InlineSource,
  pinSource,
  type Resolved,
  type Source,
} from './source.ts';
export { parseVendirConfig, vendirApiVersion } from './vendir/config.ts';
export { type Synced, syncVendir } from './vendir/sync.ts';
export { parseHelmRange, selectChartVersion } from './versions/helm-range.ts';
export { chartAt, isExactVersion, type Published, publishedAt } from './versions/published.ts';
export { parseConstraints, selectVersion, type VersionSelection } from './versions/selection.ts';
export {
  compareVersions,
  isNewer,
  newestOf,
  parseLooseVersion,
  parseVersion,
} from './versions/version.ts';
