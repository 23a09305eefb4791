// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the stack file's own references
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { clusterReader } from '../../src/helm/index.ts';
import { sourceContextOf } from '../../src/installs/index.ts';
import { parseManifests } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';
import { localChart } from '../../src/render/index.ts';
import { Renders } from '../../src/stacks/plan/renders.ts';
import { test } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { strake } from '../support/strake.ts';
import { objectsChart } from './support.ts';

beforeAll(() => usePrograms('helm'));

test('render needs no cluster, and leaves the references to outputs in the text', async () => {
  const all = await strake(['stack', 'render', '-f', 'examples/stack', '--target', 'production']);

  expect(all.stdout).toContain('--memory-limit=256');
  const resources = parseManifests(all.stdout, 'stdout').map(({ resource }) => resource);
  expect(resources.map(({ metadata }) => metadata.name)).toEqual([
    'cache',
    'cache',
    'guestbook',
    'guestbook',
    'guestbook',
  ]);
  expect(resources[2].data['index.html']).toBe('This is production, with its cache at ${apps.cache.address}');
  expect(resources[4].spec.replicas).toBe(3);
  expect(all.stderr).toMatch(/only a cluster knows outputs.*cache\.address/);
});

test('targets share a render only if the chart draws nothing, and their clusters answer the same', async ({
  cluster,
}) => {
  const { signal } = new AbortController();
  const answers = new Map();
  // Other tests add CRDs meanwhile, so each answer is kept.
  const first = (path, accept) =>
    answers.get(path) ?? answers.set(path, clusterReader(cluster.client, signal)(path, accept)).get(path);
  const newer = async (path, accept) => {
    const reply = await first(path, accept);
    return path.startsWith('/version') ? { ...reply, body: { ...reply.body, gitVersion: 'v1.99.0' } } : reply;
  };
  const page = (text) => `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "{{ ${text} }}"}}`;
  const folder = folderOf({
    ...objectsChart('plain', page('.Capabilities.KubeVersion.Version')),
    ...objectsChart('random', page('randAlphaNum 20')),
  });
  const renders = new Renders();
  const render = (chart, read) =>
    renders.render(
      { chart: localChart(join(folder, chart)), name: 'a', namespace: cluster.namespace, cluster: read },
      { sources: sourceContextOf({ mask: new Mask(), signal }) },
    );

  const [one, same, other] = await Promise.all([first, first, newer].map((read) => render('plain', read)));
  const drawn = await Promise.all([first, first].map((read) => render('random', read)));

  expect(same).toBe(one);
  expect(other.manifest).toContain('v1.99.0');
  expect(drawn[0].manifest).not.toBe(drawn[1].manifest);
});
