// The controller's own parts, set up on the command line with the user's rights and never run.

import { once, setMaxListeners } from 'node:events';
import { type App, globalNamespace, type Release } from '../../api/index.ts';
import { abortable, Budget } from '../../base/index.ts';
import {
  Clusters,
  type Destination,
  Fence,
  type Log,
  Metrics,
  noted,
  PackagePreviews,
  type ReconcileRun,
  ReleasePreviews,
  Runtime,
} from '../../controller/index.ts';
import { clusterConfig } from '../../deploy/index.ts';
import { parseSettings, strakeValuesOf, valuesOf } from '../../installs/index.ts';
import { builtin, type KubeClient, type ResourceType } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import { systemNamespace } from '../install/resources.ts';
import type { Work } from '../install/work.ts';
import { type CatalogItem, catalogTypes } from './catalog.ts';
import { findCarvelConfig } from './configuration.ts';
import { type Installs, isApp, listInstalls } from './installs.ts';
import type { Peer } from './peers.ts';

export interface Stage {
  runtime: Runtime;
  run: ReconcileRun;
  packages: PackagePreviews;
  releases: ReleasePreviews;
  peers: readonly Peer[];
  installs: Installs;
  /** The cluster that an App or a Release has its objects in, with the user's own rights where that is this one. */
  siteOf(install: App | Release): Promise<Pick<Destination, 'client' | 'namespace'>>;
}

const silent: Log = { debug() {}, info() {}, warn() {}, error() {}, child: () => silent };

/** `catalog` stands in for the cluster's Packages, whose API may be down, and shows global ones in every namespace. */
export async function withStage<Result>(
  work: Work,
  peers: readonly Peer[],
  catalog: readonly CatalogItem[],
  use: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const signal = AbortSignal.any([work.signal, ended.signal]);
  setMaxListeners(0, signal);
  try {
    const client = withCatalog(work.client, catalog);
    const kappController = peers.find(({ name }) => name === 'kapp-controller');
    // No Lease is held here, and none is needed.
    const fence = new Fence(signal);
    fence.openUntil(Number.POSITIVE_INFINITY);
    const runtime = new Runtime({
      ...{ client, leaseClient: client, fence, log: silent, metrics: new Metrics(), concurrency: 1, signal },
      namespace: systemNamespace,
      globalNamespace: kappController?.globalNamespace ?? globalNamespace,
    });
    const clusters = new Clusters(runtime);
    const [packages, releases] = [new PackagePreviews(runtime, clusters), new ReleasePreviews(runtime, clusters)];
    const [installs, carvelConfig, strakeConfig] = await Promise.all([
      listInstalls(work, peers),
      findCarvelConfig(work, kappController),
      client.get(builtin.configMap, clusterConfig, { signal }),
      abortable(runtime.synced(), signal),
    ]);
    const sources = {
      carvel: valuesOf(carvelConfig),
      strake: strakeValuesOf(strakeConfig),
      where: clusterConfig.name,
      apiHost: new URL(client.server).hostname,
    };
    runtime.settings = parseSettings(sources, () => {});
    const mask = new Mask();
    const run: ReconcileRun = {
      mask,
      signal,
      reasons: new Set(),
      log: silent,
      // This run stands for those of all installs, which must not use up one another's budget or priority.
      get tenant() {
        return { id: Symbol(), budget: new Budget() };
      },
      read: async (type, name) => noted(mask, await client.get(type, name, { signal })),
      aside: (task) => task(),
      dueAt: performance.now(),
      isInBurst: false,
      stepAside() {},
    };

    const siteOf: Stage['siteOf'] = async (install) => {
      const { namespace = '' } = install.metadata;
      if (isApp(install) && (install.spec.serviceAccountName || !install.spec.cluster))
        return { client: work.client, namespace };
      const target = await (isApp(install)
        ? clusters.destinationOf(namespace, install.spec, run)
        : releases.destinationOf(install, run));
      target.cluster.retain();
      return target.cluster === clusters.local ? { ...target, client: work.client } : target;
    };
    return await use({ runtime, run, packages, releases, peers, installs, siteOf });
  } finally {
    ended.abort();
  }
}

function withCatalog(client: KubeClient, catalog: readonly CatalogItem[]): KubeClient {
  const objectsOf = (type: ResourceType, namespace?: string) =>
    catalog
      .filter((item) => item.type === type && (!namespace || item.copy.metadata.namespace === namespace))
      .map(({ stored, copy }) => ({ ...copy, metadata: { ...stored.metadata, ...copy.metadata } }));
  return {
    ...client,
    list: async (type, options) =>
      catalogTypes.includes(type) ? objectsOf(type, options?.namespace) : client.list(type, options),
    async *watch(type, options) {
      if (!catalogTypes.includes(type)) return yield* client.watch(type, options);
      yield { type: 'listed', objects: objectsOf(type) };
      await once(options.signal, 'abort');
    },
  };
}
