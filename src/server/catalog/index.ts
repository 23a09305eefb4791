// What a namespace may install: Carvel packages and Helm charts, side by side.
export { chartSources, fetchChart, readChartFiles } from './chart-files.ts';
export { findChart, findPackage } from './find.ts';
export { chartItem, latestOf, packageItem, provenanceOf } from './items.ts';
export { catalogRoutes } from './routes.ts';
export { namedIn, packageIn, type RequestScope, requireKind, scopeOf } from './scope.ts';
export type { CatalogItem, PackageId, PackageKind } from './wire.ts';
