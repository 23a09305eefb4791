import { Hono } from 'hono';
import { catalogRoutes } from './catalog/index.ts';
import { clusterNamed } from './clusters/directory.ts';
import { clusterRoutes, clusterStateRoutes } from './clusters/routes.ts';
import type { ClusterEnv, UserEnv } from './context.ts';
import { deployRoutes } from './deploy-form/routes.ts';
import { comparisonRoutes, outdatedRoutes } from './fleet/routes.ts';
import { maskReplies } from './http/masking.ts';
import { fleetRoutes, installRoutes } from './installs/routes.ts';
import { repositoryRoutes } from './repositories/routes.ts';

/** Everything under `/api`. A feature is one line in either list. */
export function apiRoutes(): Hono<UserEnv> {
  const cluster = new Hono<ClusterEnv>().use((c, next) => {
    const { name, connect } = clusterNamed(c.var.clusters, c.req.param('cluster'));
    c.set('cluster', name);
    c.set('client', connect());
    return next();
  });
  cluster.route('/', clusterRoutes());
  cluster.route('/catalog', catalogRoutes());
  cluster.route('/repositories', repositoryRoutes());
  cluster.route('/deploy', deployRoutes());
  cluster.route('/', installRoutes());
  cluster.route('/', outdatedRoutes());

  const api = new Hono<UserEnv>().use(maskReplies);
  api.route('/', clusterStateRoutes());
  api.route('/', fleetRoutes());
  api.route('/', comparisonRoutes());
  return api.route('/clusters/:cluster', cluster);
}
