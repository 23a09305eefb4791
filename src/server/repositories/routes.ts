import { type Context, Hono } from 'hono';
import { installsOfRepository } from '../../installs/index.ts';
import { Fields } from '../../sources/index.ts';
import { packageIn, scopeOf } from '../catalog/index.ts';
import type { ClusterEnv } from '../context.ts';
import { readBody } from '../http/body.ts';
import { eventStream } from '../http/stream.ts';
import {
  addRepository,
  editRepository,
  readRepository,
  readStored,
  refreshRepository,
  removeRepository,
} from './changes.ts';
import { followRepositories } from './follow.ts';
import { loginFields } from './login.ts';
import { readOrigin } from './origin.ts';
import { sourceTypes } from './settings.ts';
import type { Login, RepositoryForm, RepositoryList } from './wire.ts';

export function repositoryRoutes(): Hono<ClusterEnv> {
  return new Hono<ClusterEnv>()
    .get('/', async (c) => {
      const scope = await scopeOf(c);
      return eventStream<RepositoryList>(c, (send) => followRepositories(scope, !c.req.query('namespace'), send));
    })
    .get('/origin', async (c) => c.json(await readOrigin(await scopeOf(c), packageIn(c.req.query()))))
    .post('/', async (c) => {
      await addRepository(await scopeOf(c), await formOf(c));
      return c.body(null, 201);
    })
    .get('/:kind/:name', async (c) => {
      const scope = await scopeOf(c);
      return c.json(await readStored(scope, await readRepository(scope, packageIn(c.req.param()))));
    })
    .get('/:kind/:name/installs', async (c) => {
      const scope = await scopeOf(c);
      return c.json(await installsOfRepository(scope, await readRepository(scope, packageIn(c.req.param()))));
    })
    .put('/:kind/:name', async (c) => {
      await editRepository(await scopeOf(c), packageIn(c.req.param()), await formOf(c));
      return c.body(null, 204);
    })
    .post('/:kind/:name/refresh', async (c) => {
      await refreshRepository(await scopeOf(c), packageIn(c.req.param()));
      return c.body(null, 204);
    })
    .delete('/:kind/:name', async (c) => {
      const login = (['keep', 'delete'] as const).find((choice) => choice === c.req.query('login')) ?? 'unused';
      await removeRepository(await scopeOf(c), packageIn(c.req.param()), login);
      return c.body(null, 204);
    });
}

function loginOf(login: Fields): Login {
  const given = loginFields.filter((field) => login.value(field) !== undefined);
  return { ...Object.fromEntries(given.map((field) => [field, login.text(field) ?? ''])), keep: login.flag('keep') };
}

async function formOf(c: Context<ClusterEnv>): Promise<RepositoryForm> {
  const body = new Fields(await readBody(c), { path: [] });
  const line = (key: string) => body.text(key)?.trim();
  const type = sourceTypes.find((type) => type === body.text('type'));
  if (!type) throw body.invalid(`must be one of ${sourceTypes.join(', ')}`, 'type');
  const login = body.child('login', [...loginFields, 'keep']);
  return {
    name: body.requiredText('name'),
    type,
    url: line('url') ?? '',
    ref: line('ref'),
    constraints: line('constraints'),
    subPath: line('subPath'),
    charts: body.texts('charts'),
    skipTlsVerify: body.flag('skipTlsVerify'),
    syncPeriod: line('syncPeriod'),
    paused: body.flag('paused'),
    login: login && loginOf(login),
    secretName: body.value('secretName') === '' ? '' : line('secretName'),
    files: body.textMap('files'),
    version: body.text('version'),
    follow: body.texts('follow'),
  };
}
