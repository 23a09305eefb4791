import { Hono } from 'hono';
import type { ClusterEnv } from '../context.ts';
import { readDetails } from './details.ts';
import { Icons } from './icons.ts';
import { readItems } from './items.ts';
import { packageIn, scopeOf } from './scope.ts';

export function catalogRoutes(): Hono<ClusterEnv> {
  const icons = new Icons();
  return new Hono<ClusterEnv>()
    .get('/', async (c) => c.json(await readItems(await scopeOf(c))))
    .get('/package', async (c) =>
      c.json(await readDetails(await scopeOf(c), packageIn(c.req.query()), c.req.query('version'))),
    )
    .get('/icon', async (c) => {
      const icon = await icons.find(await scopeOf(c), packageIn(c.req.query()));
      // Not a 404, of which a browser's console would be full.
      if (!icon) return c.body(null, 204, { 'Cache-Control': 'private, max-age=60' });
      // The address changes with the icon. The default CSP keeps an SVG from running or loading anything.
      return c.body(new Uint8Array(icon.bytes), 200, {
        'Content-Type': icon.type,
        'Cache-Control': 'private, max-age=3600',
      });
    });
}
