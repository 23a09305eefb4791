import { expect } from 'vitest';
import { appIn, job, widgets } from '../deploy/support.ts';
import { test } from '../support/controller.ts';
import { addDeployer, app, settled, untilStatus } from './support.ts';

test("an App waits for its custom resource's first status, and reports a later fault in the operator's words", async ({
  cluster,
}) => {
  const { crd, version, widget, kind } = widgets(cluster);
  const additionalPrinterColumns = [{ name: 'Phase', type: 'string', jsonPath: '.status.phase' }];
  const report = (status) => cluster.patch(kind, 'gear', { status }, { subresource: 'status' });
  await appIn(cluster, 'crd').deploy([crd([version('v1', { additionalPrinterColumns })])]);
  await addDeployer(cluster);

  await cluster.apply(app('shop', [JSON.parse(JSON.stringify(widget('gear')))]));

  await untilStatus(cluster, 'shop', ({ progress }) => /not yet reported/.test(progress?.waitingFor?.[0].cause));
  await report({ phase: 'Running' });
  await untilStatus(cluster, 'shop', ({ health }) => health?.state === 'Healthy');
  await report({ phase: 'Failed', message: 'no disk' });
  await untilStatus(cluster, 'shop', ({ health }) => health.state === 'Unhealthy');
  expect((await cluster.get('App', 'shop')).status.health.problems).toMatchObject([
    { cause: 'phase is Failed: no disk' },
  ]);
});

test('an App whose Job failed and deleted itself has failed, and is not healthy', async ({ cluster }) => {
  const migrate = JSON.parse(JSON.stringify(job('migrate', { node: { fail: 'true' } })));
  migrate.spec.ttlSecondsAfterFinished = 0;
  await addDeployer(cluster);

  await settled(cluster, app('shop', [migrate]), 'ReconcileFailed');

  await untilStatus(cluster, 'shop', ({ health }) =>
    /without having been seen to complete/.test(health?.problems?.[0].cause),
  );
});
