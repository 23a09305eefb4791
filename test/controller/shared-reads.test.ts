// A plan that shares a burst's lists must decide as one that asks the server.
import { expect } from 'vitest';
import { MetadataCache } from '../../src/controller/clusters/metadata-cache.ts';
import { SharedReads } from '../../src/controller/clusters/shared-reads.ts';
import { createLog } from '../../src/controller/runtime/log.ts';
import { deployApp } from '../../src/deploy/index.ts';
import { builtin } from '../../src/kube/index.ts';
import { parseManifests } from '../../src/manifest/index.ts';
import { service, widgets, yaml } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { engineOptions } from '../support/options.ts';

/** The client of a run that was due before other plans of its burst listed `type`. */
async function clientAfterList({ client, namespace }, type) {
  const reads = new SharedReads(client, new MetadataCache(client, createLog('error')), new AbortController().signal);
  const plan = () => reads.forPlan({ dueAt: 0, isFirstInstall: true }).client;
  for (const name of ['a', 'b', 'c']) await plan().get(type, { namespace, name });
  return plan();
}

const many = Array.from({ length: 5 }, (_, index) => service(`web-${index}`));

test.for([
  { how: 'by name', objects: [service('web')] },
  { how: 'in a list', objects: many },
])('an object that is found $how is not adopted from an app that is newer than the lists', async (row, { cluster }) => {
  const deploy = (client, name: string) => {
    const app = { kind: 'app', namespace: cluster.namespace, name };
    const manifests = parseManifests(yaml(row.objects), 'app.yml');
    return deployApp(client, engineOptions({ app, manifests, wait: false, ownership: { existing: 'adopt' } }));
  };
  const late = await clientAfterList(cluster, builtin.configMap);
  await deploy(cluster.client, 'first');

  await expect(deploy(late, 'second')).rejects.toMatchObject({ code: 'exists' });
});

test('a CRD that another chart of the burst has just made is found', async ({ cluster }) => {
  const { name, crd } = widgets(cluster);
  const late = await clientAfterList(cluster, builtin.customResourceDefinition);
  await cluster.create(crd());

  expect(await late.get(builtin.customResourceDefinition, { name })).toBeDefined();
});
