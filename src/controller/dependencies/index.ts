// `spec.dependsOn` for Apps, PackageInstalls and Releases: the order of their deploys and of their deletions.
export { Dependencies } from './dependencies.ts';
export type { Ordering } from './ordering.ts';
