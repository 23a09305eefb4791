// Packages in the controller: repositories, installs and placeholder pull Secrets.
export { PackagePreviews } from './previews.ts';
export { servePackages } from './serve.ts';
