import type { RouteObject } from 'react-router';

export const installRoutes: RouteObject[] = [
  { path: 'installs', lazy: () => import('./list/installs-page.tsx') },
  { path: 'installs/:kind/:name', lazy: () => import('./detail/install-page.tsx') },
];

export const allClustersRoutes: RouteObject[] = [
  { path: 'installs', lazy: () => import('./list/all-clusters-page.tsx') },
];
