import { readFileSync } from 'node:fs';
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { unpack } from '../../src/deploy/index.ts';
import type { Sandbox } from '../../src/sandbox/index.ts';
import {
  controllerResources,
  findPeers,
  moveToStrake,
  planMove,
  planReturn,
  readJournal,
  returnToPeers,
} from '../../src/setup/index.ts';
import { addDeployer, app, inline } from '../controller/support.ts';
import { likeKapp } from '../deploy/like-kapp.ts';
import { configMap, deployment, namesOf, recordObjects, secret, yaml } from '../deploy/support.ts';
import { jsonLines } from '../kctrl/support.ts';
import { aPackage, inlineCatalog, refName } from '../packaging/objects.ts';
import { clusterKind, helm, history, isReady, untilRelease } from '../releases/support.ts';
import { Cluster, startPrivateSandbox, until } from '../support/cluster.ts';
import { withoutNameServer } from '../support/networks.ts';
import { usePrograms } from '../support/programs.ts';
import { aRelease, finalizers, storedNames, underKappController, underProviderHelm } from './estate.ts';
import {
  checksIn,
  image,
  interruptedAtEveryWrite,
  runStrakePods,
  shop,
  succeeds,
  untilReconciledBy,
  within,
  workloadsOf,
} from './support.ts';

vi.setConfig({ testTimeout: 400_000 });

const appCrd = 'apps.kappctrl.k14s.io';
const releaseCrd = 'releases.helm.crossplane.io';
const catalogApi = 'v1alpha1.data.packaging.carvel.dev';

let sandbox: Sandbox;
let cluster: Cluster;
let global: Cluster;
let charts: Cluster;
let repository: { url: string };
let pods: ReturnType<typeof runStrakePods>;
let workloads: string[][];
let definitions: object[];

const migrate = (...args: string[]) => cluster.strake(['controller', 'migrate', ...args]);
const allWorkloads = () => Promise.all([cluster, charts].map(workloadsOf));
const replicasOf = async (namespace: string, name: string) =>
  (await cluster.get('Deployment', name, namespace))?.spec.replicas;
const oldReplicas = () =>
  Promise.all([replicasOf('kapp-controller', 'kapp-controller'), replicasOf('crossplane-system', 'helm-4f2a')]);
const versions = async () => (await global.list('Package')).map(({ spec }) => spec.version).sort();
const doctor = () => cluster.strake(['doctor', '--json']).then(checksIn);

function oldDefinitions() {
  const described = async (name: string) => {
    const {
      metadata: { uid, labels, annotations, ownerReferences },
      spec,
    } = await cluster.get('CustomResourceDefinition', name);
    return { uid, labels, annotations, ownerReferences, spec };
  };
  return Promise.all([appCrd, releaseCrd].map(described));
}

// Not beforeAll: packing a chart needs a test to tidy up after.
beforeEach(async () => {
  if (sandbox) return;
  await usePrograms('helm');
  sandbox = await startPrivateSandbox();
  cluster = await Cluster.open(sandbox.kubeconfig, 'shop');
  charts = await Cluster.open(sandbox.kubeconfig, 'charts');
  global = within(cluster, 'packages');
  [repository] = await Promise.all([underProviderHelm(cluster, charts), underKappController(cluster, global)]);
  await until(async () => (await cluster.get('Job', 'seed')).status.succeeded);
  await until(async () => (await cluster.list('Pod')).length === 3 && (await charts.list('Pod')).length === 1);
  [workloads, definitions] = await Promise.all([allWorkloads(), oldDefinitions()]);
});

afterAll(async () => {
  await pods?.stop();
  await Promise.all([cluster.close(), charts.close()]).finally(sandbox.stop);
});

describe('under the old controllers', () => {
  test('install and doctor point to migrate, and uninstall leaves their finalizers', async () => {
    const [installed, { migration }] = await Promise.all([
      cluster.strake(['controller', 'install', '--crds-only']),
      doctor(),
      succeeds(cluster.strake(['controller', 'uninstall', '-y'])),
    ]);

    expect(installed).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/kapp-controller and provider-helm.*\n.*migrate --dry-run/),
    });
    expect(migration).toMatchObject({ status: 'warning', waysOn: ['strake controller migrate --dry-run'] });
    expect((await cluster.get('App', 'shop')).metadata.finalizers).toEqual(finalizers.App);
  });

  test('a user with few rights is told which are missing', async () => {
    const { code, stderr } = await cluster.strake(['controller', 'migrate', '--dry-run'], {
      kubeconfig: await cluster.kubeconfigFor('deployer'),
    });

    expect(code).toBe(1);
    expect(stderr).toContain(
      'create, delete, patch, update on customresourcedefinitions.apiextensions.k8s.io cluster-wide',
    );
  });

  test('the dry run lists every obstacle, and nothing is written though the move was asked for', async () => {
    const trouble = await Cluster.open(sandbox.kubeconfig, 'trouble');
    cluster.onClose(() => trouble.close());
    await addDeployer(trouble);
    await trouble.tokenFor('updater', [
      { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list', 'create', 'update', 'delete'] },
    ]);
    await trouble.create(secret('values', { 'values.yml': 'word: hunter2-hunter2' }));
    await trouble.create(configMap('theirs'));
    const changed = yaml([deployment('web', { container: { args: ['WORD'] } })]).replace('WORD', '#@ data.values.word');
    const ecr = '123456789012.dkr.ecr.eu-west-1.amazonaws.com';
    const cases = {
      changed: [
        [deployment('web'), configMap('old')],
        `#@ load("@ytt:data", "data")\n---\n${changed}`,
        { template: [{ ytt: { valuesFrom: [{ secretRef: { name: 'values' } }] } }] },
      ],
      greedy: [[], [configMap('theirs')]],
      weak: [[configMap('weak')], [configMap('weak')], { serviceAccountName: 'updater' }],
      broken: [[], '#@ fail("no luck")'],
      paused: [[], '#@ fail("no luck")', { paused: true }],
      newer: [[configMap('newer')], [configMap('newer')], { novelty: true }],
      cloud: [[], [], { fetch: [{ image: { url: `${ecr}/shop:1` } }] }],
    };
    // However this test ends: the controller of a later one would look up the registry that one of them names.
    onTestFinished(async () => {
      for (const name of Object.keys(cases)) await trouble.delete('App', name);
    });
    for (const [name, [live, wanted, spec]] of Object.entries(cases)) {
      await likeKapp(trouble, live, `${name}.app`);
      await trouble.create(app(name, typeof wanted === 'string' ? wanted : yaml(wanted), spec));
    }
    await cluster.patch(clusterKind, 'web', aRelease(repository, { values: { data: { colour: 'red' } } }));
    const ceiling = configMap('strake-config', {}, { annotations: { 'strake.dev/existing': 'share-namespaces' } });
    const withCeiling = (request) => request.path.endsWith('/strake-config') && request.respond(200, ceiling);
    // A client certificate would win over the installs' own tokens.
    const proxy = await cluster.proxy(withCeiling, {
      kubeconfig: await within(cluster, 'kapp-controller').kubeconfigFor('kapp-controller-sa'),
    });

    const { code, stdout } = await cluster.strake(['controller', 'migrate', '-y', '--json', ...image], {
      kubeconfig: proxy.kubeconfig,
      env: withoutNameServer(),
    });

    const found = Object.fromEntries(jsonLines(stdout).map((line) => [line.subject, line]));
    const obstacles = Object.entries(found).flatMap(([subject, { findings = [] }]) =>
      findings.filter(({ blocks }) => blocks).map(({ topic }) => `${subject}: ${topic}`),
    );
    expect(obstacles.sort(), stdout).toEqual([
      'App trouble/broken: failure',
      'App trouble/changed: deletion',
      'App trouble/changed: restart',
      'App trouble/cloud: setup',
      'App trouble/greedy: conflict',
      'App trouble/newer: schema',
      'App trouble/weak: rights',
      'Release web: hooks',
      'Release web: rights',
      'kapp-controller: setup',
      'provider-helm: setup',
    ]);
    expect(found['App shop/shop']).toMatchObject({ unchanged: 6, changes: [], findings: [] });
    expect(found['PackageInstall shop/site']).toMatchObject({ unchanged: 1, changes: [], findings: [] });
    expect(found['PackageRepository packages/main'].findings[0].details).toEqual([
      `Package ${refName}.0.9.0 is no longer offered`,
    ]);
    expect(found['App trouble/weak'].findings[0].details).toEqual(['patch on configmaps in namespace trouble']);
    expect(found['App trouble/cloud'].findings[0]).toMatchObject({
      message: expect.stringContaining(`cloud identity to pull from ECR (${ecr})`),
      waysOn: expect.arrayContaining([expect.stringContaining('list trouble under cloudIdentityNamespaces')]),
    });
    expect(found['App trouble/changed'].diff).toContain('args');
    expect(found['Release web'].diff).toMatch(/colour.*blue\n.*colour.*red/);
    expect(stdout).not.toContain('hunter2');
    expect(code).toBe(1);
    expect(proxy.writes().filter(({ path }) => !path.endsWith('/token'))).toEqual([]);

    await cluster.patch(clusterKind, 'web', aRelease(repository, { values: null }));
    await succeeds(
      cluster.kubectl([
        'create',
        'clusterrolebinding',
        'strake-helm',
        '--clusterrole=cluster-admin',
        '--serviceaccount=strake-system:strake-controller',
      ]),
    );
  });

  test('a move that breaks off can be taken back', async () => {
    const proxy = await cluster.proxy(
      (request) => request.isWrite && request.path.includes('/packages/web.example.com.1') && request.respond(403),
    );
    const broken = await cluster.strake(['controller', 'migrate', '-y', ...image], { kubeconfig: proxy.kubeconfig });
    expect(broken).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('go back: strake controller migrate --back'),
    });
    expect(await doctor()).toMatchObject({ code: 1, migration: { message: 'the move is not complete' } });

    await succeeds(migrate('--back', '-y'));

    expect(await oldDefinitions()).toEqual(definitions);
    expect(await global.list('InternalPackage')).toHaveLength(2);
    expect(await oldReplicas()).toEqual([1, 1]);
  });
});

describe('the move', () => {
  test('can be interrupted at every kind of write', async () => {
    const resources = controllerResources({ image: image[1], replicas: 1 });
    const runs = await interruptedAtEveryWrite(cluster, async (work) => {
      // Only the bundle can render, so the dry run before the first write is left out.
      const { journal } = (await readJournal(work.client, work.signal))
        ? await planMove(work, { inCluster: true, onAssessment() {} })
        : { journal: { stage: 'moving', peers: await findPeers(work.client, work.signal) } };
      await moveToStrake(work, journal, resources);
    });

    expect(runs).toBeGreaterThan(10);
    expect(await oldReplicas()).toEqual([0, 0]);
    expect((await cluster.get('ProviderRevision', 'helm-4f2a')).metadata.annotations).toEqual({
      'crossplane.io/paused': 'true',
    });
    expect(await versions()).toEqual(['0.9.0', '1.0.0+build.1']);
    expect(await cluster.get('Package', 'own.example.com.1.0.0')).toBeDefined();
    expect(await cluster.get('Secret', 'kapp-controller-config', 'strake-system')).toMatchObject({
      data: { appDefaultSyncPeriod: btoa('5m') },
    });
  });

  test('leaves a journal with the fields of the stored sample, which the way back is thus known to read', async () => {
    const [sample] = jsonLines(readFileSync('test/formats/fixtures/1/journal.jsonl', 'utf8'));
    const fieldsOf = ({ data }) => {
      const journal = unpack([data.content]);
      const parts = journal.peers.flatMap((peer) => [peer, ...peer.deployments, ...peer.owners.slice(0, 1)]);
      return [journal.format, ...[journal, ...parts].map((part) => Object.keys(part).sort())];
    };

    expect(fieldsOf(await cluster.get('Secret', 'strake-migration', 'strake-system'))).toEqual(fieldsOf(sample));
  });

  test('has every install taken over, with no restart and no new revision', async () => {
    pods = runStrakePods(cluster);
    await pods.untilRunning();

    const { stdout } = await succeeds(migrate('-y', '--json', ...image));

    expect(jsonLines(stdout).at(-1)).toEqual({ type: 'finished', outcome: 'moved' });
    expect(await allWorkloads()).toEqual(workloads);
    expect(await history(charts)).toEqual(['1 deployed']);
    expect(await versions()).toEqual(['1.0.0+build.1']);
    expect([...(await namesOf(cluster, 'ConfigMap')), ...(await namesOf(global, 'ConfigMap'))]).toEqual([
      'far',
      'page',
      'settings',
    ]);
    expect(await doctor()).toMatchObject({
      code: 0,
      migration: { status: 'ok' },
      CRDs: { status: 'ok' },
      controller: { status: 'ok' },
      installs: { status: 'ok' },
    });
  });

  test("keeps the CRDs from going with the old controllers' removal", async () => {
    for (const { ownerReferences, annotations } of await oldDefinitions()) {
      expect(ownerReferences).toBeUndefined();
      expect(annotations).not.toHaveProperty(['meta.helm.sh/release-name']);
    }
    const { stderr } = await cluster.kubectl(['delete', `crd/${appCrd}`, `crd/${releaseCrd}`, 'namespace/packages']);
    expect(stderr.match(/deleting it would delete installs/g)).toHaveLength(3);
  });
});

describe('the way back', () => {
  test('names what kapp would restart, and the fields that would be lost', async () => {
    await global.patch('PackageRepository', 'main', {
      spec: { fetch: inlineCatalog([aPackage('0.9.0'), aPackage('1.0.0+build.1')]) },
    });
    await cluster.patch(clusterKind, 'web', aRelease(repository, { values: { data: { colour: 'red' } } }));
    await cluster.patch('PackageInstall', 'site', { spec: { upgradeApproval: 'Manual' } });
    await cluster.patch('App', 'shop', { spec: { fetch: inline(yaml([...shop(), deployment('later')])) } });
    await Promise.all([
      untilReconciledBy('Strake', cluster, 'App', 'shop'),
      untilReconciledBy('Strake', global, 'PackageRepository', 'main'),
      untilRelease(cluster, isReady, 'web', clusterKind),
    ]);
    workloads = await allWorkloads();

    const { code, stdout } = await migrate('--back', '-y');

    expect(code).toBe(1);
    expect(stdout).toContain('Deployment shop/later: kapp would add its label to the selector');
    expect(stdout).toMatch(/blocked PackageInstall shop\/site\n.*\n +spec.upgradeApproval/);
    expect(await oldReplicas()).toEqual([0, 0]);
  });

  test('can be interrupted at every kind of write, and leaves what the old controllers left', async () => {
    const runs = await interruptedAtEveryWrite(cluster, async (work) => {
      // The last write deletes the journal.
      const planned = await planReturn(work, { onAssessment() {} }).catch((error) => {
        expect(error.code).toBe('not-found');
      });
      if (planned) await returnToPeers(work, planned.journal);
    });

    expect(runs).toBeGreaterThan(10);
    expect(await oldDefinitions()).toEqual(definitions);
    expect(await oldReplicas()).toEqual([1, 1]);
    expect((await cluster.get('ProviderRevision', 'helm-4f2a')).metadata.annotations).toBeUndefined();
    expect((await cluster.get('APIService', catalogApi)).spec.service.name).toBe('packaging-api');
    expect(await replicasOf('strake-system', 'strake-controller')).toBeUndefined();
    expect((await Promise.all([cluster, charts, within(cluster, 'strake-system')].map(recordObjects))).flat()).toEqual(
      [],
    );
    expect(await allWorkloads()).toEqual(workloads);
    expect(await namesOf(global, 'InternalPackage')).toEqual(
      [storedNames['0.9.0'], storedNames['1.0.0+build.1']].sort(),
    );
    expect((await cluster.get('ConfigMap', 'far')).metadata.annotations).toHaveProperty(['kapp.k14s.io/original']);
    expect(await namesOf(global, 'InternalPackageMetadata')).toEqual([]);
    expect(await namesOf(cluster, 'InternalPackage')).toEqual([storedNames.own]);

    const { metadata, spec } = await cluster.get('Deployment', 'web');
    expect(JSON.parse((await cluster.get('ConfigMap', 'shop.app')).data.spec).labelValue).toBe(
      spec.selector.matchLabels['kapp.k14s.io/app'],
    );
    expect(Object.keys(metadata.annotations)).toEqual([
      'deployment.kubernetes.io/revision',
      'kapp.k14s.io/identity',
      'kapp.k14s.io/original',
    ]);
    for (const [kind, name] of [
      ['App', 'shop'],
      ['PackageInstall', 'site'],
    ])
      expect((await cluster.get(kind, name)).spec.paused).toBe(true);
  });

  test('lets Helm upgrade a field that Strake has changed', async () => {
    await helm(charts, 'upgrade', 'web', `${repository.url}/files/1.0.0.tgz`, '--set', 'data.colour=green');

    expect((await charts.get('ConfigMap', 'web')).data.colour).toBe('green');
    expect(await allWorkloads()).toEqual(workloads);
  });
});

describe('uninstall', () => {
  const held = async () => {
    const kinds = [
      'App',
      'PackageInstall',
      'PackageRepository',
      clusterKind,
      { ...clusterKind, kind: 'ProviderConfig' },
    ];
    const objects = (await Promise.all(kinds.map((kind) => cluster.list(kind, { namespace: undefined })))).flat();
    return objects.flatMap(({ metadata }) => metadata.finalizers ?? []);
  };

  test("leaves the apps running, and no finalizer but other people's", async () => {
    await cluster.patch('App', 'shop', {
      metadata: { finalizers: [...finalizers.App, 'example.com/backup'] },
      spec: { paused: false },
    });
    await cluster.patch(clusterKind, 'web', aRelease(repository, { values: { data: { colour: 'green' } } }));
    await succeeds(migrate('-y', ...image));
    await Promise.all([
      untilReconciledBy('Strake', cluster, 'App', 'shop'),
      untilRelease(cluster, isReady, 'web', clusterKind),
    ]);
    expect(await held()).toEqual(expect.arrayContaining(Object.values(finalizers).flat()));

    const { stderr } = await succeeds(cluster.strake(['controller', 'uninstall', '-y']));

    expect(stderr).toContain('3 Apps, 1 PackageInstall, 1 PackageRepository');
    expect(await held()).toEqual(['example.com/backup']);
    expect(await replicasOf('strake-system', 'strake-controller')).toBeUndefined();
    expect(await cluster.get('CustomResourceDefinition', 'releases.helm.m.crossplane.io')).toBeUndefined();
    expect(await cluster.delete(clusterKind, 'web')).toBe('gone');
    expect(await allWorkloads()).toEqual(workloads);
  });

  test('is undone by an install, after which a deletion takes its resources along again', async () => {
    await cluster.patch('App', 'shop', { metadata: { finalizers: [] } });

    await succeeds(cluster.strake(['controller', 'install', ...image]));

    await until(async () => (await cluster.get('App', 'shop')).metadata.finalizers);
    expect(await allWorkloads()).toEqual(workloads);
    await cluster.delete('App', 'shop');
    await until(async () => (await namesOf(cluster, 'Deployment')).length === 0);
  });
});
