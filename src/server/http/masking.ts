import type { MiddlewareHandler } from 'hono';
import { Mask } from '../../mask/index.ts';
import type { UserEnv } from '../context.ts';

/** Gives each request a mask, and passes its reply through it, be that a result or a problem. */
export const maskReplies: MiddlewareHandler<UserEnv> = async (c, next) => {
  const mask = new Mask();
  c.set('mask', mask);
  await next();
  if (mask.isEmpty || !c.res.headers.get('content-type')?.startsWith('application/json')) return;
  c.res = new Response(JSON.stringify(mask.fields(await c.res.json())), c.res);
};
