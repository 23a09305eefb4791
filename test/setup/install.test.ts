import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { expect, inject } from 'vitest';
import { chooseReaders } from '../../src/setup/install/readers.ts';
import { test } from '../support/cluster.ts';
import { strake } from '../support/strake.ts';

const [everyone, accounts] = ['system:authenticated', 'system:serviceaccounts'];
const [gke, eks] = ['v1.33.5-gke.1201000', 'v1.33.5-eks-113cf36'];

async function printed(args: string[], options = {}) {
  return JSON.parse((await strake(['controller', 'install', '--dry-run', '--json', ...args], options)).stdout).items;
}

const podsOf = (items) => items.flatMap(({ kind, spec }) => (kind === 'Deployment' ? spec.template.spec : []));

test.for([
  { gitVersion: eks, catalog: [everyone], config: [everyone] },
  { gitVersion: eks, named: ['dev'], earlier: [everyone], catalog: ['dev'], config: [everyone] },
  { gitVersion: eks, earlier: ['dev'], catalog: ['dev'], config: [everyone] },
  { gitVersion: gke, catalog: [accounts], config: [accounts] },
  { gitVersion: gke, earlier: [everyone], catalog: [accounts], config: [accounts] },
  { gitVersion: gke, earlier: ['dev', everyone], catalog: ['dev'], config: ['dev', accounts] },
  { gitVersion: gke, named: ['dev'], catalog: ['dev'], config: ['dev', accounts] },
  { catalog: [accounts], config: [accounts] },
  { named: [everyone], catalog: [everyone], config: [everyone, accounts] },
])('on $gitVersion, $named after $earlier lets $catalog read', ({ catalog, config, ...facts }) => {
  expect(chooseReaders({ earlier: [], ...facts })).toEqual({ catalog, config });
});

test('on GKE, nothing is opened to every Google account', async ({ cluster }) => {
  const proxy = await cluster.proxy(
    (request) => request.path === '/version' && request.respond(200, { gitVersion: gke }),
  );
  const args = ['controller', 'install', '--crds-only', '--catalog-readers', everyone];

  const refused = await cluster.strake(args, { kubeconfig: proxy.kubeconfig });

  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('anybody with a Google account') });
  expect(proxy.writes()).toEqual([]);
  expect(JSON.stringify(await printed(['--image', 'example.com/strake:1']))).not.toContain(everyone);
});

test('the pods name no user, and know the disk that they are limited to', async () => {
  const pods = podsOf(await printed(['--image', 'example.com/strake:1', '--dashboard', '--ephemeral-storage', '8Gi']));

  expect(pods).toHaveLength(2);
  expect(JSON.stringify(pods)).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
  for (const { resources, env } of pods.flatMap(({ containers }) => containers)) {
    expect(resources).toMatchObject({
      requests: { 'ephemeral-storage': '8Gi' },
      limits: { 'ephemeral-storage': '8Gi' },
    });
    expect(env.find(({ name }) => name === 'STRAKE_DISK_MB').valueFrom.resourceFieldRef.resource).toBe(
      'limits.ephemeral-storage',
    );
  }
});

test('printed manifests fit the oldest Kubernetes, unless a newer one is named', async () => {
  const [plain, newer] = await Promise.all([printed(['--crds-only']), printed(['--crds-only', '--kube-version=1.31'])]);

  expect(JSON.stringify(plain)).not.toContain('selectableFields');
  expect(JSON.stringify(newer)).toContain('selectableFields');
});

test("a cloud identity goes on the controller's account and pods, and on nothing of the dashboard", async () => {
  const marks = ['--identity-annotation=cloud.example.com/role=a=b,c', '--identity-label=cloud.example.com/use=true'];

  const items = await printed(['--image=example.com/strake:1', '--dashboard', ...marks]);

  const marked = items.filter((item) => JSON.stringify(item).includes('cloud.example.com'));
  const metadata = { annotations: { 'cloud.example.com/role': 'a=b,c' }, labels: { 'cloud.example.com/use': 'true' } };
  expect(marked).toMatchObject([
    { kind: 'ServiceAccount', metadata: { name: 'strake-controller', ...metadata } },
    { kind: 'Deployment', metadata: { name: 'strake-controller' }, spec: { template: { metadata } } },
  ]);
  expect(marked[1].spec.selector.matchLabels).toEqual({ 'app.kubernetes.io/name': 'strake-controller' });
});

test("a release's build installs the image that was published with it, and no other build does", async () => {
  const env = { STRAKE_PUBLISHED_IMAGE: 'example.com/strake:7' };
  const folder = join(dirname(inject('strakeBin')), 'release');
  execFileSync(process.execPath, ['scripts/build.mjs', folder, '--program-only'], { env: { ...process.env, ...env } });
  const imagesOf = async (...args) =>
    podsOf(await printed(args, { bin: join(folder, 'strake.cjs') })).map(({ containers }) => containers[0].image);

  expect(await imagesOf()).toEqual(['example.com/strake:7']);
  expect(await imagesOf('--image', 'example.com/mirror:7')).toEqual(['example.com/mirror:7']);
  expect(await imagesOf('--crds-only')).toEqual([]);
  expect(await strake(['controller', 'install', '--dry-run'], { env })).toMatchObject({ code: 1 });
});
