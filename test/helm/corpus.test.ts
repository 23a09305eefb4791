import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { rollbackRelease } from '../../src/helm/index.ts';
import { identityOf, keyOf, parseManifests } from '../../src/manifest/index.ts';
import { addClusterDeployer, untilGone } from '../controller/support.ts';
import { conditionIn, installed, kind, release as releaseOf, untilRelease } from '../releases/support.ts';
import { provideProgram, test } from '../support/controller.ts';
import { engineOptions } from '../support/options.ts';
import { usePrograms } from '../support/programs.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { releaseIn } from './support.ts';

await usePrograms('helm');

const corpus = join(import.meta.dirname, '../../../shared/corpus/charts');
const charts = existsSync(corpus) ? readdirSync(corpus).filter((name) => !name.endsWith('.md')) : [];

/** Other tests share the cluster, so nothing may stand in the way of their requests or of discovery. */
const harmless = {
  'ingress-nginx':
    'controller.admissionWebhooks.namespaceSelector.matchLabels.never=this,controller.ingressClassResource.name=corpus',
  'metrics-server': 'apiService.create=false',
  traefik: 'ingressClass.isDefaultClass=false',
};

const podPrefixes = { 'ingress-nginx': 'controller.', prometheus: 'server.', traefik: 'deployment.' };

/** What the server, its controllers or chance give each object anew, and Strake's own marks. */
const ownKeys =
  /^(uid|resourceVersion|generation|creationTimestamp|managedFields|finalizers|status|clusterIPs?|nodePort|volumeName|strake\.dev\/.*|deprecated\..*|deployment\.kubernetes\.io\/revision|(pv|volume(\.beta)?)\.kubernetes\.io\/.*|admin-password|checksum\/secret)$/;

describe.skipIf(charts.length === 0)('real charts (needs ../shared)', () => {
  test.for(charts)('a Release of %s makes the same objects as Helm, at each step', async (name, { cluster }) => {
    const release = `${name.slice(0, 4)}-${cluster.namespace}`;
    const app = releaseIn(cluster, release);
    const chart = join(corpus, name);
    // With tar, which unlike helm package keeps what .helmignore names.
    const archive = execFileSync('tar', ['-cz', '-C', corpus, name]);
    const server = await startWebServer((_, response) => respond(response, 200, archive));
    cluster.onClose(server.stop);
    await Promise.all([provideProgram('helm'), addClusterDeployer(cluster)]);
    const base = (harmless[name] ?? 'unused=1').split(',');
    const changed = [...base, `${podPrefixes[name] ?? ''}podAnnotations.step=two`];

    const seen = new Map();
    const snapshot = async (installed = true) => {
      const manifest = installed ? await app.helm('get', 'manifest', release) : '';
      for (const { resource } of parseManifests(manifest, name, () => {}))
        seen.set(keyOf(identityOf(resource)), resource);
      const read = async ([key, resource]) => {
        const live = await cluster.get(resource, resource.metadata.name, resource.metadata.namespace);
        return [key, live?.metadata.deletionTimestamp ? undefined : live];
      };
      const objects = Object.fromEntries(await Promise.all([...seen].map(read)));
      return JSON.parse(JSON.stringify(objects, (key, value) => (ownKeys.test(key) ? undefined : value)));
    };
    const life = async (steps) => {
      const states = [];
      for (const step of steps) {
        await step();
        states.push(await snapshot(step !== steps.at(-1)));
      }
      return states;
    };

    const { namespace } = cluster;
    const deploy = (assignments) => {
      const set = assignments.map((text) => ({ name: text.split('=')[0], value: text.split('=')[1] }));
      return installed(
        cluster,
        releaseOf(undefined, { name: release, chart: { url: server.url }, forProvider: { set } }),
      );
    };
    const pause = (paused) =>
      cluster.patch(kind, release, { metadata: { annotations: { 'crossplane.io/paused': paused } } });
    const ours = await life([
      () => deploy(base),
      () => deploy(changed),
      async () => {
        await pause('true');
        await untilRelease(cluster, (status) => conditionIn(status, 'Synced').reason === 'ReconcilePaused', release);
        const names = { app: { kind: 'release', namespace, name: release }, release: { namespace, name: release } };
        await rollbackRelease(cluster.client, engineOptions({ ...names, wait: false }));
      },
      async () => {
        await cluster.delete(kind, release);
        await pause(null);
        await untilGone(cluster, kind, release);
      },
    ]);
    const helms = await life([
      () => app.helm('install', release, chart, '--set', base.join()),
      () => app.helm('upgrade', release, chart, '--set', changed.join()),
      () => app.helm('rollback', release),
      () => app.helm('uninstall', release),
    ]);

    expect(ours).toEqual(helms);
    expect(ours[1]).not.toEqual(ours[0]);
    expect(ours.slice(2)).toEqual([ours[0], {}]);
  });
});
