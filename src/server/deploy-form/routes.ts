import { type Context, Hono } from 'hono';
import { formatDuration, StrakeError } from '../../base/index.ts';
import { installKinds } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Fields } from '../../sources/index.ts';
import { namedIn, type RequestScope, scopeOf } from '../catalog/index.ts';
import type { ClusterEnv } from '../context.ts';
import { expected } from '../expected.ts';
import { readBody } from '../http/body.ts';
import { checkForm, checkName, readContext, readForm, revealValues } from './form.ts';
import { deploy, previewDeploy, previewPending, previewResumption, type Resumption, resume } from './review.ts';
import type { DeployRequest, NameCheck, Subject } from './wire.ts';

const limits = { valuesBytes: 2 ** 19, timeMs: 120_000, rendersOfOne: 3, rendersOfAll: 12 };

export function deployRoutes(): Hono<ClusterEnv> {
  const rendering: KubeClient[] = [];

  /** A render takes a process or a thread, so no user gets many, and none for long. */
  async function render<Result>(
    c: Context<ClusterEnv>,
    signals: AbortSignal[],
    work: (scope: RequestScope) => Promise<Result>,
  ) {
    const { client } = c.var;
    const own = rendering.filter((one) => one === client).length;
    if (own >= limits.rendersOfOne || rendering.length >= limits.rendersOfAll) {
      const waysOn = ['try again in a moment'];
      throw new StrakeError('too many packages are being rendered at once', { code: 'unavailable', waysOn });
    }
    const overdue = new AbortController();
    const late = new StrakeError(`gave up after ${formatDuration(limits.timeMs)}`, { code: 'timeout' });
    const timer = setTimeout(() => overdue.abort(late), limits.timeMs);
    rendering.push(client);
    try {
      return await work(await scopeOf(c, AbortSignal.any([...signals, overdue.signal])));
    } finally {
      clearTimeout(timer);
      rendering.splice(rendering.indexOf(client), 1);
    }
  }

  return new Hono<ClusterEnv>()
    .get('/context', async (c) => c.json(await readContext(await scopeOf(c), subjectOf(c))))
    .get('/form', async (c) => c.json(await readForm(await scopeOf(c), subjectOf(c), c.req.query('constraint') ?? '')))
    .get('/stored', async (c) => c.json(await revealValues(await scopeOf(c), subjectOf(c))))
    .get('/name', async (c) => {
      const checking = checkName(await scopeOf(c), subjectOf(c), c.req.query('as') ?? '');
      return c.json<NameCheck>({ refusal: await checking.then(() => undefined, expected) });
    })
    .get('/pending', async (c) => {
      const install = namedIn(c.req.query(), installKinds);
      return c.json(await render(c, [c.var.signal], (scope) => previewPending(scope, install)));
    })
    .get('/resumption', async (c) =>
      c.json(await render(c, [c.var.signal], (scope) => previewResumption(scope, resumptionOf(c)))),
    )
    .post('/resumption', async (c) => {
      const confirmation = await requestOf(c);
      await render(c, [], (scope) => resume(scope, resumptionOf(c), confirmation));
      return c.body(null, 204);
    })
    .post('/check', async (c) => c.json(await checkForm(await scopeOf(c), subjectOf(c), await requestOf(c))))
    .post('/preview', async (c) => {
      const request = await requestOf(c);
      return c.json(await render(c, [c.var.signal], (scope) => previewDeploy(scope, subjectOf(c), request)));
    })
    .post('/', async (c) => {
      const request = await requestOf(c);
      // A browser that goes away does not leave half of an install behind.
      return c.json(await render(c, [], (scope) => deploy(scope, subjectOf(c), request)));
    });
}

function subjectOf(c: Context<ClusterEnv>): Subject {
  if (!c.req.query('namespace')) throw new StrakeError('an install needs a namespace', { code: 'usage' });
  return namedIn(c.req.query(), ['carvel', 'helm', 'packageInstall', 'release', 'clusterRelease', 'cli']);
}

function resumptionOf(c: Context<ClusterEnv>): Resumption {
  const halt = c.req.query('halt');
  if (halt === 'pause' || halt === 'hold') return { ...namedIn(c.req.query(), installKinds), halt };
  throw new StrakeError('the request needs a halt, which is pause or hold', { code: 'usage' });
}

async function requestOf(c: Context<ClusterEnv>): Promise<DeployRequest> {
  const known = [
    'name',
    'constraint',
    'values',
    'serviceAccount',
    'approval',
    'direct',
    'adopt',
    'allowDowngrade',
    'allowDataLoss',
    'takeOver',
    'digest',
  ];
  const body = new Fields(await readBody(c), { path: [] }, known);
  const [values = '', approval, serviceAccount] = ['values', 'approval', 'serviceAccount'].map((key) => body.text(key));
  if (Buffer.byteLength(values) > limits.valuesBytes) {
    throw new StrakeError('the values are larger than 512 KiB', { code: 'limit' });
  }
  if (approval !== undefined && approval !== 'Automatic' && approval !== 'Manual') {
    throw body.invalid('must be Automatic or Manual', 'approval');
  }
  if (serviceAccount && !/^[a-z\d][-a-z\d.]{0,252}$/.test(serviceAccount)) {
    throw new StrakeError('that cannot be the name of a service account', { code: 'invalid' });
  }
  return {
    ...{ values, approval, serviceAccount },
    name: body.text('name'),
    digest: body.text('digest'),
    constraint: body.text('constraint')?.trim() ?? '',
    direct: body.flag('direct'),
    adopt: body.flag('adopt'),
    takeOver: body.flag('takeOver'),
    allowDataLoss: body.flag('allowDataLoss'),
    allowDowngrade: body.flag('allowDowngrade'),
  };
}
