// provider-helm's kinds: Releases of both groups and their provider configs. And HelmRepository.
export { ReleaseRehearsals } from './rehearsals.ts';
export { serveReleases } from './serve.ts';
