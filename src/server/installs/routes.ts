import { type Context, Hono } from 'hono';
import { numberAt, StrakeError, stringAt, stringsAt, valueAt } from '../../base/index.ts';
import {
  approveInstall,
  deleteAsReviewed,
  deleteLeftovers,
  findRemaining,
  type Install,
  kickInstall,
  pauseInstall,
  readHistory,
  readInstall,
  reviewDeletion,
  reviewLeftovers,
  reviewRollback,
  rollBackAsReviewed,
} from '../../installs/index.ts';
import type { ClusterEnv, UserEnv } from '../context.ts';
import { evaluatorsOf } from '../evaluators.ts';
import { refuseStackApp } from '../fleet/stack-apps.ts';
import { readBody } from '../http/body.ts';
import { eventStream } from '../http/stream.ts';
import { diffRevisions, reviewOf } from './changes.ts';
import { deletionPlanOf } from './deletion-plan.ts';
import { readObject, revealSecret } from './disclose.ts';
import { followInstall } from './follow-install.ts';
import { followInstallLogs } from './logs.ts';
import { outlastRequest } from './outlast.ts';
import { fallbackOf, namespaceOf, refOf, revisionOf } from './parameters.ts';
import { followCluster, followInstalls } from './roster.ts';
import { findChartOrigins } from './takeover.ts';
import { untilWaiting } from './until-waiting.ts';
import type { FleetUpdate, InstallView, ListUpdate, LogEntry, Remains, RollbackPlan } from './wire.ts';

type Request = Context<ClusterEnv>;

/** The installs of all clusters, in one stream in which no cluster waits for another. */
export function fleetRoutes(): Hono<UserEnv> {
  return new Hono<UserEnv>().get('/installs', (c) => {
    const fallback = fallbackOf(c);
    return eventStream<FleetUpdate>(c, async (send) => {
      const following = c.var.clusters.map((cluster) => followCluster(cluster, c.var, { fallback }, send));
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
    .route('/installs/:kind/:name', changingRoutes())
    .route('/installs/:kind/:name', remainsRoutes());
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
      '/rollback',
      reading(async (install, c): Promise<RollbackPlan> => {
        const to = revisionOf(Number(c.req.query('revision')));
        const review = await reviewRollback(install, to, { evaluators: evaluatorsOf(install.caller) });
        return { ...reviewOf(review), resumes: review.resumes, grants: review.grants };
      }),
    )
    .get(
      '/deletion',
      reading(async (install, c) => {
        const choice = { orphan: flag(c, 'keepResources'), ownRights: flag(c, 'ownRights') };
        return deletionPlanOf(await reviewDeletion(install, choice));
      }),
    );
}

/** For an install that is gone. */
function remainsRoutes(): Hono<ClusterEnv> {
  return new Hono<ClusterEnv>()
    .post('/remains', async (c) => {
      const [keys, ref] = [stringsAt(await readBody(c), 'keys'), refOf(c)];
      const [remaining, leftovers] = await Promise.all([findRemaining(c.var, keys), reviewLeftovers(c.var, ref)]);
      return c.json({ remaining, leftovers: deletionPlanOf(leftovers) } satisfies Remains);
    })
    .post('/delete-leftovers', async (c) => {
      const [digest, ref] = [stringAt(await readBody(c), 'digest'), refOf(c)];
      return c.json(await outlastRequest((signal) => deleteLeftovers({ ...c.var, signal }, ref, digest)));
    });
}

/** A kick would end a pause too, which takes a review. The page may not have learnt of the pause yet. */
function reconcile(install: Install): Promise<void> {
  if (!install.controlled?.isPaused) return kickInstall(install);
  throw new StrakeError(`the ${install.title} is paused`, { code: 'conflict', waysOn: ['resume it'] });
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
  const flag = (body: unknown, name: string) => valueAt(body, name) === true;
  return new Hono<ClusterEnv>()
    .post('/pause', changing(pauseInstall))
    .post('/reconcile', changing(reconcile))
    .post(
      '/approve',
      changing((install, body) => approveInstall(install, stringAt(body, 'digest'))),
    )
    .post(
      '/rollback',
      changing((install, body) => {
        const [to, evaluators] = [revisionOf(numberAt(body, 'revision')), evaluatorsOf(install.caller)];
        const confirmation = { digest: stringAt(body, 'digest'), allowDataLoss: flag(body, 'allowDataLoss') };
        return untilWaiting((onEvent) => rollBackAsReviewed(install, to, confirmation, { evaluators, onEvent }));
      }),
    )
    .post(
      '/delete',
      changing((install, body) => {
        const choice = { orphan: flag(body, 'keepResources'), ownRights: flag(body, 'ownRights') };
        return deleteAsReviewed(install, choice, stringAt(body, 'digest'));
      }),
    );
}
