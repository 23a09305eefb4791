// provider-helm's kinds: Releases of both groups and their provider configs. And HelmRepository.
export { ReleasePreviews } from './previews.ts';
export { serveReleases } from './serve.ts';
