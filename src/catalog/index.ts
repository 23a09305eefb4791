// What is on offer: packages and charts, the choice of a version, and values schemas.
export type { CatalogChart } from './charts.ts';
export {
  chartRepositoryOf,
  chartsOf,
  helmRepositoriesIn,
  listingOf,
  readChartDetails,
  readHelmRepositories,
} from './charts.ts';
export { choosePackage, isLowerVersion, requireRef } from './choose.ts';
export type { CatalogEntry, Shelf } from './packages.ts';
export {
  excludesGlobalPackages,
  globalCatalogFor,
  globalNamespaceOf,
  mergeCatalog,
  readCatalog,
  readPackages,
  readShelf,
} from './packages.ts';
export { chartSchema, commentAbove } from './values/chart-schema.ts';
export { checkValues, findValueProblems } from './values/check.ts';
export type { ValueField } from './values/describe.ts';
export { defaultValuesFile, describeValues } from './values/describe.ts';
export type { ValuesFile } from './values/merge.ts';
export { mergeValues } from './values/merge.ts';
export { referredTo } from './values/resolve.ts';
