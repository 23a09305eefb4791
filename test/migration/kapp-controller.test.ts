// Against the real kapp-controller. Its API server binds every address, so it runs, with its sandbox and this very
// test, in a network namespace that has only loopback. KAPP_CONTROLLER_RELEASE names its release.yml, to install that.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { carvel } from '../../src/api/index.ts';
import { findProgram } from '../../src/base/index.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { addDeployer, app, inline } from '../controller/support.ts';
import { configMap, deployment, kapp, namesOf, yaml } from '../deploy/support.ts';
import { aMetadata, anInstall, aPackage, aRepository, inlineCatalog, refName } from '../packaging/objects.ts';
import { Cluster, startPrivateSandbox, until } from '../support/cluster.ts';
import { readKubeconfig } from '../support/kubeconfig.ts';
import { runProgram } from '../support/programs.ts';
import { isolatedEnv } from '../support/strake.ts';
import { globalNamespace, kappControllerRelease } from './peers.ts';
import {
  image,
  runPodsOf,
  runStrakePods,
  scratch,
  shop,
  succeeds,
  untilReconciledBy,
  within,
  workloadsOf,
} from './support.ts';

const apiPort = 8443;
const isolated = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

test('moves from the real kapp-controller and back, and restarts nothing', { timeout: 800_000 }, async ({
  skip,
  onTestFinished,
}) => {
  const missing = ['kapp-controller', 'kapp', 'ytt', 'vendir', 'unshare', 'ip'].filter((name) => !findProgram(name));
  skip(missing.length > 0, `not on PATH: ${missing.join(', ')}`);
  if (!process.env.IN_OWN_NETWORK) {
    skip(spawnSync('unshare', [...isolated, 'true']).status !== 0, 'no network namespace can be made here');
    const command = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', fileURLToPath(import.meta.url)];
    const { code, stdout, stderr } = await runProgram('unshare', [...isolated, ...command], {
      env: { IN_OWN_NETWORK: '1', RELEASE: process.env.KAPP_CONTROLLER_RELEASE ?? '' },
    });
    return expect(code, stdout + stderr).toBe(0);
  }
  expect(Object.keys(networkInterfaces())).toEqual(['lo']);
  const sandbox = await startPrivateSandbox();
  const cluster = await Cluster.open(sandbox.kubeconfig, 'shop');
  await installKappController(cluster);
  const home = within(cluster, 'kapp-controller');
  const pods = [runPodsOf(home, { app: 'kapp-controller' }, () => startKappController(home)), runStrakePods(cluster)];
  onTestFinished(async () => {
    await Promise.allSettled(pods.map(({ stop }) => stop()));
    await cluster.close().finally(sandbox.stop);
  });
  await journey(cluster);
});

async function journey(cluster: Cluster) {
  const global = within(cluster, globalNamespace);
  const versionOf = (version: string) => {
    const offered = aPackage(version, { files: { 'worker.yml': yaml([deployment('worker')]) } });
    return { ...offered, metadata: { name: `${refName}.${version}` } };
  };
  const offer = (...versions: string[]) =>
    global.patch('PackageRepository', 'main', {
      spec: { fetch: inlineCatalog([aMetadata(), ...versions.map(versionOf)]) },
    });
  const versions = async () => (await global.list('Package')).map(({ spec }) => spec.version).sort();
  const deploy = (resources) => cluster.patch('App', 'shop', { spec: { fetch: inline(yaml(resources)) } });
  const allReconciledBy = async (who) => {
    await untilReconciledBy(who, global, 'PackageRepository', 'main');
    for (const name of ['shop', 'site']) await untilReconciledBy(who, cluster, 'App', name);
    await untilReconciledBy(who, cluster, 'PackageInstall', 'site');
  };
  const migrate = (...args) => succeeds(cluster.strake(['controller', 'migrate', ...args]));

  await addDeployer(cluster);
  await until(async () => (await cluster.client.discover({ fresh: true })).find(carvel.package), 150_000);
  await cluster.create(aPackage('1.0.0', { name: 'own.example.com' }));
  await global.create(aRepository('main', [aMetadata(), versionOf('0.9.0'), versionOf('1.0.0+build.1')]));
  await untilReconciledBy('kapp-controller', global, 'PackageRepository', 'main');
  await cluster.create(anInstall('site'));
  await cluster.create(app('shop', yaml([...shop(), configMap('dropped')])));
  await allReconciledBy('kapp-controller');
  const workloads = await workloadsOf(cluster);

  const { stdout } = await migrate('--dry-run');
  expect(stdout).toMatch(/ok +App shop\/shop: 7 objects unchanged\n/);
  expect(stdout).toMatch(/ok +PackageInstall shop\/site: 2 objects unchanged\n/);
  expect(stdout).toMatch(/ok +PackageRepository/);
  await migrate('-y', ...image);
  await allReconciledBy('Strake');
  expect(await workloadsOf(cluster)).toEqual(workloads);
  expect(await cluster.list('ConfigMap', { labels: kapp({ 'is-app': true }) })).toEqual([]);

  await deploy([...shop('red'), configMap('added')]);
  await offer('1.0.0+build.1', '1.1.0');
  await until(async () => (await cluster.get('ConfigMap', 'page')).data.version === '1.1.0');
  await allReconciledBy('Strake');
  expect(await versions()).toEqual(['1.0.0+build.1', '1.1.0']);

  await migrate('--back', '-y');
  await allReconciledBy('kapp-controller');
  expect(await workloadsOf(cluster)).toEqual(workloads);
  expect(await namesOf(cluster, 'Secret')).toEqual(['versioned-ver-1']);
  expect(await cluster.get('Package', 'own.example.com.1.0.0')).toBeDefined();

  // It upgrades, and prunes what Strake made.
  await deploy(shop('green'));
  await offer('1.2.0');
  await until(async () => (await cluster.get('ConfigMap', 'page')).data.version === '1.2.0', 150_000);
  await allReconciledBy('kapp-controller');
  expect(await versions()).toEqual(['1.2.0']);
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ colour: 'green' });
  expect(await cluster.get('ConfigMap', 'added')).toBeUndefined();

  // Once more, for good: removing kapp-controller then takes nothing along.
  await migrate('-y', ...image);
  await allReconciledBy('Strake');
  await succeeds(
    runProgram('kapp', ['delete', '-a', 'kc', '-n', 'default', '-y'], { env: { KUBECONFIG: cluster.kubeconfig } }),
  );
  expect(await workloadsOf(cluster)).toEqual(workloads);
  expect(await versions()).toEqual(['1.2.0']);
  expect((await cluster.strake(['controller', 'migrate', '--back', '--force', '-y'])).stderr).toContain(
    'has been removed',
  );
  await cluster.delete('App', 'shop');
  await until(async () => !(await cluster.get('App', 'shop')));
  expect(await namesOf(cluster, 'Deployment')).toEqual(['worker']);
}

/** The Service leads to the process on loopback. */
async function installKappController({ kubeconfig }: Cluster) {
  const file = process.env.RELEASE;
  const resources = (file ? parseYaml(readFileSync(file, 'utf8'), file) : kappControllerRelease()).filter(Boolean);
  resources.find(({ kind }) => kind === 'Service').spec = { type: 'ExternalName', externalName: '127.0.0.1' };
  resources.find(({ kind }) => kind === 'APIService').spec.service.port = apiPort;
  const args = ['deploy', '-a', 'kc', '-n', 'default', '-f', '-', '-y', '--wait=false'];
  await succeeds(runProgram('kapp', args, { input: yaml(resources), env: { KUBECONFIG: kubeconfig } }));
}

/** It writes to fixed paths under /etc and /home and reads a pod's token, so it gets mounts of its own there. */
async function startKappController(home: Cluster) {
  const kubeconfig = await home.kubeconfigFor('kapp-controller-sa');
  const { cluster, user } = readKubeconfig(kubeconfig);
  const folder = mkdtempSync(join(tmpdir(), 'kapp-controller-'));
  writeFileSync(join(folder, 'token'), user.token);
  writeFileSync(join(folder, 'ca.crt'), atob(cluster['certificate-authority-data']));
  writeFileSync(join(folder, 'kubeconfig'), readFileSync(kubeconfig));
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  const script = `
    for path in /etc /home /var/run; do mount -n -t tmpfs tmpfs $path; done
    mkdir -p /etc/pki/tls/certs ${account} && touch /etc/pki/tls/certs/ca-bundle.crt.orig && cp token ca.crt ${account}
    kapp-controller -sidecarexec &
    until [ -S sidecar ]; do sleep 0.1; done
    exec kapp-controller -packaging-global-namespace=${globalNamespace} -metrics-bind-address=0 -enable-api-priority-and-fairness=false`;
  const { hostname, port } = new URL(cluster.server);
  const env = isolatedEnv({
    ...{
      HOME: folder,
      KUBECONFIG: join(folder, 'kubeconfig'),
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
    },
    ...{ KAPPCTRL_API_PORT: apiPort, KAPPCTRL_SYSTEM_NAMESPACE: home.namespace },
    ...{ KAPPCTRL_MEM_TMP_DIR: folder, KAPPCTRL_SIDECAREXEC_SOCK: join(folder, 'sidecar') },
  });
  const log = openSync(scratch('kapp-controller.log'), 'a');
  const child = spawn('unshare', ['--mount', '--pid', '--kill-child', 'sh', '-ec', script], {
    cwd: folder,
    env,
    stdio: ['ignore', log, log],
  });
  const ended = once(child, 'exit').then(() => rmSync(folder, { recursive: true }));
  return { stop: () => child.kill('SIGKILL') && ended };
}
