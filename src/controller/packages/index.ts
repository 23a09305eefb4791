// Packages in the controller: repositories, installs and placeholder pull Secrets.
export { PackageRehearsals } from './rehearsals.ts';
export { servePackages } from './serve.ts';
