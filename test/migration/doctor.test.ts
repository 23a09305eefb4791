import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { app, settled } from '../controller/support.ts';
import { test } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { readKubeconfig, writeKubeconfig } from '../support/kubeconfig.ts';
import { strake } from '../support/strake.ts';
import { checksIn } from './support.ts';

test('without a cluster, it still checks the machine', async () => {
  const [all, local] = await Promise.all([strake(['doctor']), strake(['doctor', '--local'])]);

  expect(all.code).toBe(1);
  expect(all.stdout).toMatch(/^ok +node: .*failed +cluster: no kubeconfig was found.*→ .*strake sandbox up/s);
  expect(local).toMatchObject({ code: 0, stdout: expect.not.stringContaining('cluster:') });
});

test('names tools that are missing, old or broken, and logins that cannot be used', async () => {
  const folder = folderOf({
    helm: '#!/bin/sh\necho v3.9.4+gdbc6d8e',
    cue: '#!/bin/sh\necho no such library >&2; exit 1',
    'config.json': '{"credsStore": "vault"}',
  });
  for (const name of ['helm', 'cue']) chmodSync(join(folder, name), 0o755);
  const doctor = (env, ...flags) =>
    strake(['doctor', '--local', '--json', ...flags], { env: { PATH: folder, DOCKER_CONFIG: folder, ...env } }).then(
      checksIn,
    );

  expect(await doctor({})).toMatchObject({
    code: 0,
    helm: { status: 'warning', message: expect.stringContaining('is 3.9.4, and Helm charts need 3.13') },
    git: { status: 'warning', waysOn: [expect.stringContaining('install it')] },
    kustomize: { status: 'ok' },
    cue: { status: 'warning', details: ['no such library'] },
    'registry logins': {
      status: 'warning',
      details: [expect.stringContaining('docker-credential-vault, which is not on PATH')],
    },
  });
  expect(await doctor({}, '--strict')).toMatchObject({ code: 1 });
  expect(await doctor({ STRAKE_CACHE_DIR: join(folder, 'helm', 'cache') })).toMatchObject({
    code: 1,
    cache: { status: 'failed' },
  });
});

test('tells a user with few rights what is theirs to fix, and writes nothing', async ({ cluster }) => {
  const rules = [{ apiGroups: ['', 'kappctrl.k14s.io'], resources: ['configmaps', 'apps'], verbs: ['*'] }];
  const proxy = await cluster.proxy(undefined, { kubeconfig: await cluster.kubeconfigFor('visitor', rules) });
  await settled(cluster, app('shop', []), 'ReconcileFailed');

  expect(checksIn(await cluster.strake(['doctor', '--json'], { kubeconfig: proxy.kubeconfig }))).toMatchObject({
    code: 0,
    identity: { message: `system:serviceaccount:${cluster.namespace}:visitor` },
    rights: {
      status: 'warning',
      details: [`create, delete, get, list, update on secrets in namespace ${cluster.namespace}`],
    },
    controller: { status: 'skipped' },
    installs: { status: 'warning', details: [expect.stringMatching(/\/shop: the service account .* does not exist/)] },
  });
  expect(proxy.writes()).toEqual([]);
});

test('fails on credentials that the server refuses', async ({ cluster }) => {
  const kubeconfig = writeKubeconfig({ ...readKubeconfig(cluster.kubeconfig), user: { token: 'expired' } });

  const { code, stdout } = await cluster.strake(['doctor'], { kubeconfig });

  expect(code).toBe(1);
  expect(stdout).toMatch(/failed +cluster: .*→ .*sign in again/s);
});
