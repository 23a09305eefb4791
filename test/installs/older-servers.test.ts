import { expect } from 'vitest';
import { apiResources, fitToServer } from '../../src/setup/index.ts';
import { aPackage } from '../packaging/objects.ts';
import { test, visit } from '../support/dashboard.ts';
import { installPackage, openInstall } from './support.ts';

test.for([
  ['v1.29.15-eks-b707fbb', false],
  ['v1.30.4+rke2r1', false],
  ['v1.31.0', true],
])('the CRDs for Kubernetes %s have selectable fields: %s', async ([gitVersion, expected], { cluster }) => {
  const proxy = await cluster.proxy((request) => request.path === '/version' && request.respond(200, { gitVersion }));

  const resources = await fitToServer(
    cluster.clientFor(proxy.kubeconfig),
    apiResources(),
    new AbortController().signal,
  );

  expect(JSON.stringify(resources).includes('selectableFields')).toBe(expected);
});

test("an install's page offers an upgrade where the server cannot select Packages by name", async ({ cluster }) => {
  await installPackage(cluster, [aPackage('1.0.0'), aPackage('2.0.0')]);
  const proxy = await cluster.proxy((request) => {
    if (request.query.get('fieldSelector')?.includes('spec.refName'))
      request.respond(400, { reason: 'BadRequest', message: 'field label not supported: spec.refName' });
  });

  const web = await openInstall(await visit(cluster, { kubeconfig: proxy.kubeconfig }), cluster, 'packageInstall');

  await web.shows({ overview: { upgrade: { version: '2.0.0' } } });
  expect(proxy.requests.some(({ status }) => status === 400)).toBe(true);
});
