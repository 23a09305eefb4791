import { type Context, Hono } from 'hono';
import { numberAt, StrakeError, stringAt, valueAt } from '../../base/index.ts';
import {
  approveInstall,
  deleteInstall,
  endHold,
  type Install,
  kickInstall,
  pauseInstall,
  readHistory,
  readInstall,
  revisionToRestore,
  rollBackInstall,
} from '../../installs/index.ts';
import type { ClusterEnv, UserEnv } from '../context.ts';
import { evaluatorsOf } from '../evaluators.ts';
import { refuseStackApp } from '../fleet/stack-apps.ts';
import { readBody } from '../http/body.ts';
import { problemOf } from '../http/problem.ts';
import { eventStream } from '../http/stream.ts';
import { deletionPlanOf, diffRevisions } from './changes.ts';
import { readObject, revealSecret } from './disclose.ts';
import { followInstall } from './follow-install.ts';
import { followInstallLogs } from './logs.ts';
import { outlastRequest } from './outlast.ts';
import { fallbackOf, namespaceOf, refOf, revisionOf } from './parameters.ts';
import { followInstalls } from './roster.ts';
import { findChartOrigins } from './takeover.ts';
import type { FleetUpdate, InstallView, ListUpdate, LogEntry } from './wire.ts';

type Request = Context<ClusterEnv>;

/** The installs of all clusters, in one stream in which no cluster waits for another. */
export function fleetRoutes(): Hono<UserEnv> {
  return new Hono<UserEnv>().get('/installs', (c) => {
    const fallback = fallbackOf(c);
    return eventStream<FleetUpdate>(c, async (send, signal) => {
      const following = c.var.clusters.map(async ({ name: cluster, connect }) => {
        try {
          await followInstalls({ ...c.var, client: connect() }, { fallback }, (update) => send({ cluster, update }));
        } catch (error) {
          if (!signal.aborted) await send({ cluster, problem: problemOf(error) });
        }
      });
      await Promise.all(following);
    });
  });
}

export function installRoutes(): Hono<ClusterEnv> {
  return new Hono<ClusterEnv>()
    .get('/installs', (c) => {
      const scope = { namespace: namespaceOf(c), fallback: fallbackOf(c) };
      return eventStream<ListUpdate>(c, (send) => followInstalls(c.var, scope, send));
    })
    .route('/installs/:kind/:name', readingRoutes())
    .route('/installs/:kind/:name', changingRoutes());
}

function readingRoutes(): Hono<ClusterEnv> {
  const reading = (read: (install: Install, c: Request) => Promise<object>) => async (c: Request) =>
    c.json(await read(await readInstall(c.var, refOf(c)), c));
  const flag = (c: Request, name: string) => c.req.query(name) === 'true';
  return new Hono<ClusterEnv>()
    .get('/', (c) => {
      const ref = refOf(c);
      return eventStream<Partial<InstallView>>(c, (send) => followInstall(c.var, ref, send));
    })
    .get('/logs', async (c) => {
      const install = await readInstall(c.var, refOf(c));
      return eventStream<LogEntry[]>(c, (send) => followInstallLogs(install, c.req.query('pod'), send));
    })
    .get(
      '/history',
      reading(async (install) => (await readHistory(install)).reverse()),
    )
    .get(
      '/notes',
      reading((install) => install.notes()),
    )
    .get('/origins', reading(findChartOrigins))
    .get(
      '/diff',
      reading((install, c) => {
        const { from, to } = c.req.query();
        return diffRevisions(
          install,
          from === undefined ? undefined : revisionOf(Number(from)),
          revisionOf(Number(to)),
        );
      }),
    )
    .get(
      '/values',
      reading((install, c) => install.values(flag(c, 'reveal'))),
    )
    .get(
      '/secret',
      reading((install, c) => revealSecret(install, c.req.query('key') ?? '')),
    )
    .get(
      '/object',
      reading(async (install, c) => ({ yaml: await readObject(install, c.req.query('key') ?? '') })),
    )
    .get(
      '/deletion',
      reading((install, c) => deletionPlanOf(install, flag(c, 'keepResources'))),
    );
}

function changingRoutes(): Hono<ClusterEnv> {
  const changing = (change: (install: Install, body: unknown) => Promise<unknown>) => async (c: Request) => {
    const [body, ref] = [await readBody(c), refOf(c)];
    const run = async (signal: AbortSignal) => {
      const install = await readInstall({ ...c.var, signal }, ref);
      refuseStackApp(install.summary);
      return change(install, body);
    };
    return c.json(await outlastRequest(run));
  };
  const required = (body: unknown, field: string) => {
    const text = stringAt(body, field);
    if (text) return text;
    throw new StrakeError(`the request lacks ${field}`, { code: 'usage' });
  };
  return new Hono<ClusterEnv>()
    .post('/pause', changing(pauseInstall))
    .post('/reconcile', changing(kickInstall))
    .post('/release-hold', changing(endHold))
    .post(
      '/approve',
      changing((install, body) =>
        approveInstall(install, { id: required(body, 'id'), digest: stringAt(body, 'digest') }),
      ),
    )
    .post(
      '/rollback',
      changing(async (install, body) => {
        const { number: to } = await revisionToRestore(install, revisionOf(numberAt(body, 'revision')));
        // The install's page shows how its health goes.
        return rollBackInstall(install, { to, policy: { wait: false }, evaluators: evaluatorsOf(install.caller) });
      }),
    )
    .post(
      '/delete',
      changing((install, body) => {
        if (required(body, 'uid') !== install.uid) {
          throw new StrakeError(`the ${install.title} is no longer the one that was reviewed`, {
            code: 'conflict',
            waysOn: ['look at it again'],
          });
        }
        const policy = { orphan: valueAt(body, 'keepResources') === true };
        return deleteInstall(install, { policy, ownRights: valueAt(body, 'ownRights') === true });
      }),
    );
}
