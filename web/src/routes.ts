import { createElement } from 'react';
import type { RouteObject } from 'react-router';
import { whenReachable } from './api/index.ts';
import { catalogRoutes } from './catalog/routes.ts';
import { allClustersRoutes, installRoutes } from './installs/routes.ts';
import { ClusterGate } from './shell/cluster-gate.tsx';
import { Crashed, NotFound } from './shell/dead-ends.tsx';
import { Home } from './shell/home.tsx';
import { Shell } from './shell/shell.tsx';
import { LoadingState } from './ui/index.ts';

/** The pages of one cluster and namespace, with paths such as `installs/:kind/:name`. */
const scoped: RouteObject[] = [...catalogRoutes, ...installRoutes];

/** The pages that span clusters. */
const unscoped: RouteObject[] = [{ path: 'fleet', lazy: () => import('./fleet/fleet-page.tsx') }, ...allClustersRoutes];

/** The frame stays while a page's script loads, and when the page fails. */
const framed = (pages: RouteObject[]) =>
  pages.map(
    ({ lazy, ...page }): RouteObject => ({
      ...{ ErrorBoundary: Crashed, HydrateFallback: () => createElement(LoadingState), ...page },
      lazy: typeof lazy === 'function' ? whenReachable(lazy) : lazy,
    }),
  );

export const routes: RouteObject[] = [
  {
    Component: Shell,
    ErrorBoundary: Crashed,
    children: [
      { index: true, Component: Home },
      {
        path: 'c/:cluster/ns/:namespace',
        Component: ClusterGate,
        children: framed([{ index: true, Component: Home }, ...scoped]),
      },
      ...framed([...unscoped, { path: '*', Component: NotFound }]),
    ],
  },
];
