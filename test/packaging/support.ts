import { onTestFinished } from 'vitest';
import { carvel } from '../../src/api/index.ts';
import { everything } from '../controller/support.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { untilCondition } from '../support/controller.ts';

export { untilGone } from '../controller/support.ts';

export const install = 'PackageInstall';
export const repository = 'PackageRepository';

/** Makes the account that installs run as, with all rights in its namespace. */
export const grantDeployer = (cluster: Cluster, rules = everything) => cluster.tokenFor('deployer', rules);

export async function createAll(cluster: Cluster, ...objects: object[]) {
  for (const object of objects) await cluster.create(object);
}

/** Waits until the install has succeeded at this version, and gives its status. */
export function untilVersion(cluster: Cluster, name: string, version: string) {
  return until(async () => {
    const { status } = await untilCondition(cluster, install, name);
    return status.version === version && status;
  });
}

export const untilFailed = async (cluster: Cluster, kind: string, name: string) =>
  (await untilCondition(cluster, kind, name, 'ReconcileFailed')).status;

export const pageOf = async (cluster: Cluster, name = 'page') => (await cluster.get('ConfigMap', name))?.data;

export const annotate = (cluster: Cluster, kind: string, name: string, annotations: object) =>
  cluster.patch(kind, name, { metadata: { annotations } });

export const constrain = (cluster: Cluster, name: string, constraints: string, more = {}) =>
  cluster.patch(install, name, { spec: { packageRef: { versionSelection: { constraints } }, ...more } });

/** Every event that the objects of a kind go through from now on. */
export async function recordEvents(cluster: Cluster, type = carvel.packageInstall) {
  const stop = new AbortController();
  const events = [];
  const watching = (async () => {
    for await (const event of cluster.client.watch(type, { namespace: cluster.namespace, signal: stop.signal }))
      events.push(event);
  })().catch(() => {});
  onTestFinished(() => {
    stop.abort();
    return watching;
  });
  await until(() => events.length > 0);
  return events;
}
