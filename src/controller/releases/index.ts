// provider-helm's kinds: Releases of both groups and their provider configs. And HelmRepository.
export { chartSourceOf, readPullSecret } from './chart.ts';
export { ReleaseRehearsals } from './rehearsals.ts';
export { serveReleases } from './serve.ts';
export { engineSettingsOf, helmSettingsOf } from './spec.ts';
export { readValues } from './values.ts';
export { inReleaseTerms } from './wording.ts';
