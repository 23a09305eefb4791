// The controller and the dashboard, run from the file system in STRAKE_TEST_IMAGE. `npm run image` provides one.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '../../src/sandbox/loopback.ts';
import { systemNamespace } from '../../src/setup/index.ts';
import { addDeployer, app, configMap, everything, secret, settled, yamlOf } from '../controller/support.ts';
import { installed, release, startRepository } from '../releases/support.ts';
import { Cluster, startPrivateSandbox, until } from '../support/cluster.ts';
import { Visitor } from '../support/dashboard.ts';
import { startGitServer } from '../support/git-server.ts';
import { podOf, uid } from './pod.ts';

const image = process.env.STRAKE_TEST_IMAGE;

describe.runIf(image)('from the image', () => {
  const stops: (() => unknown)[] = [];
  let cluster: Cluster;
  let system: Cluster;
  let controller: Awaited<ReturnType<typeof startPod>>;

  /** Resolves when the container's own readiness probe passes. */
  async function startPod(name: string, listenOn: (port: number) => string[]) {
    const port = await freePort();
    const running = (await podOf(image, system, name)).start(listenOn(port));
    const [{ readinessProbe }] = (await system.get('Deployment', name)).spec.template.spec.containers;
    const url = `http://127.0.0.1:${port}/`;
    await until(async () => (await fetch(new URL(readinessProbe.httpGet.path, url))).ok).catch((cause) => {
      throw new Error(`${name} did not become ready:\n${running.output()}`, { cause });
    });
    return { ...running, url };
  }

  beforeAll(async () => {
    const sandbox = await startPrivateSandbox();
    stops.push(sandbox.stop);
    cluster = await Cluster.open(sandbox.kubeconfig, 'shop');
    system = new Cluster(sandbox.kubeconfig, systemNamespace);
    stops.push(() => Promise.all([cluster.close(), system.close()]));
    const install = ['controller', 'install', '--image', 'example.com/strake:1', '--dashboard'];
    expect(await cluster.strake(install)).toMatchObject({ code: 0 });
    await addDeployer(cluster);
    controller = await startPod('strake-controller', (port) => [
      `--metrics-port=${port}`,
      '--metrics-address=127.0.0.1',
    ]);
  }, 600_000);

  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  test('a container has an arbitrary UID, no capability, and a root that is read-only', async () => {
    const pod = await podOf(image, system, 'strake-controller');

    const output = pod.run(
      'id -u; grep CapEff /proc/self/status; touch /tmp/a 2>&1; touch "$TMPDIR/a" && echo written',
    );

    expect(output).toMatch(new RegExp(`^${uid}\nCapEff:\\s0+\n.*Read-only file system\nwritten\n$`));
  });

  test('the controller fetches from git over SSH, and renders with ytt, kustomize and cue', async () => {
    const git = await startGitServer();
    stops.push(git.stop);
    const repository = git.repository('config');
    repository.commit({
      'ytt/page.yml': yamlOf([configMap('by-ytt')]),
      'kustomize/page.yml': yamlOf([configMap('kustomize')]),
      'kustomize/kustomization.yaml': 'resources: [page.yml]\nnamePrefix: by-\n',
      'cue/page.cue': `package page\n${JSON.stringify(configMap('by-cue'))}`,
    });
    await cluster.create(secret('key', { 'ssh-privatekey': git.ssh.privateKey }));

    for (const tool of ['ytt', 'kustomize', 'cue']) {
      const source = {
        url: git.ssh.url + repository.path,
        ref: 'origin/main',
        subPath: tool,
        secretRef: { name: 'key' },
      };
      await settled(cluster, app(tool, [], { fetch: [{ git: source }], template: [{ [tool]: {} }] }));
      expect(await cluster.get('ConfigMap', `by-${tool}`)).toBeDefined();
    }
  });

  test('the controller installs a chart', async () => {
    await installed(cluster, release(await startRepository(cluster)));

    expect((await cluster.get('ConfigMap', 'web')).data.colour).toBe('blue');
  });

  test("the dashboard serves its pages, and a user's installs", async () => {
    const dashboard = await startPod('strake-dashboard', (port) => [`--port=${port}`, '--address=127.0.0.1']);
    const visitor = new Visitor(dashboard.url);
    const { clusters } = await visitor.ok('/auth/token', {
      body: { token: await cluster.tokenFor('ada', everything) },
    });

    const page = await (await visitor.fetch('/')).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], dashboard.url));
    const installs = await visitor.stream(`/api/clusters/${clusters[0].name}/installs?namespace=shop`);

    expect(script.headers.get('content-type')).toContain('javascript');
    await until(() => JSON.stringify(installs.events).includes('"web"'));
    expect(await dashboard.terminate()).toBe(0);
  });

  test('on SIGTERM the controller gives up its Lease and ends well', async () => {
    expect(await system.list('Lease')).toHaveLength(1);

    expect(await controller.terminate()).toBe(0);

    expect(await system.list('Lease')).toEqual([]);
  });
});
