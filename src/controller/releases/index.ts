// provider-helm's kinds: Releases of both groups and their provider configs. And HelmRepository.
export { serveReleases } from './serve.ts';
