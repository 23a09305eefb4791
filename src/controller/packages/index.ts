// Packages in the controller: repositories, installs and placeholder pull Secrets.
export { servePackages } from './serve.ts';
