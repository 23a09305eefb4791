// Making and releasing packages and repositories.
export type { Content } from './init.ts';
export { hasProject, initProject, refreshProject } from './init.ts';
export { readProject } from './project.ts';
export { releasePackage } from './release.ts';
export { readRepositoryBuild, releaseRepository } from './repository.ts';
