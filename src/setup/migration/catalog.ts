// kapp-controller keeps its catalog in two internal CRDs, which outlive it and show the true namespaces.

import { annotations, carvel, packageName, specOf } from '../../api/index.ts';
import { canonicalJson, groupBy, isObject, mapConcurrently, objectAt, stringAt } from '../../base/index.ts';
import {
  deployApp,
  discardRecord,
  ensureKappRecord,
  fieldManager,
  findKappApp,
  findRecord,
  kappMarksOf,
  listApps,
  removeKappRecord,
} from '../../deploy/index.ts';
import { apiVersionOf, hasStatus, type ResourceType } from '../../kube/index.ts';
import { identityOf, keyOf, type LiveObject, originNamed, type Resource } from '../../manifest/index.ts';
import { listServed } from '../install/presence.ts';
import { systemNamespace } from '../install/resources.ts';
import { migrationManager, type Work } from '../install/work.ts';
import { without } from './marks.ts';

const internal = (type: ResourceType): ResourceType => ({
  ...type,
  group: 'internal.packaging.carvel.dev',
  kind: `Internal${type.kind}`,
  plural: `internal${type.plural}`,
});

export const catalogTypes = [carvel.package, carvel.packageMetadata];
export const internalTypes = catalogTypes.map(internal);

/** One Package or PackageMetadata, as kapp-controller has it and as Strake is to. */
export interface CatalogItem {
  type: ResourceType;
  stored: LiveObject;
  copy: Resource & { metadata: { name: string } };
}

export async function readPeerCatalog({ client, signal }: Work): Promise<CatalogItem[]> {
  const lists = await mapConcurrently(catalogTypes, 2, async (type) =>
    (await listServed(client, internal(type), { signal })).map((stored) => ({
      type,
      stored,
      copy: copyOf(type, stored),
    })),
  );
  return lists.flat();
}

function copyOf(type: ResourceType, stored: LiveObject): CatalogItem['copy'] {
  const { name, namespace, labels, annotations: given, ownerReferences } = stored.metadata;
  const { spec } = specOf({ ...stored, apiVersion: apiVersionOf(type), kind: type.kind });
  // kapp-controller writes this field whether or not the author did.
  if (isObject(spec) && canonicalJson(spec.valuesSchema) === '{}') delete spec.valuesSchema;
  const own = type === carvel.package ? packageName(...namesIn(stored)) : name;
  return {
    apiVersion: apiVersionOf(type),
    kind: type.kind,
    metadata: { name: own, namespace, labels, annotations: given, ownerReferences },
    spec,
  };
}

const namesIn = ({ spec }: Resource) => [stringAt(spec, 'refName') ?? '', stringAt(spec, 'version') ?? ''] as const;

/** The name by which kapp-controller's API knows it. */
export function publicNameOf(object: Resource): string {
  return object.kind === carvel.package.kind ? namesIn(object).join('.') : (object.metadata.name ?? '');
}

const repositoryOf = ({ metadata }: Resource) => metadata.annotations?.[annotations.repositoryRef];
const catalogAppOf = (namespace = '') => ({ kind: 'repository', namespace: systemNamespace, name: namespace }) as const;

/**
 * The catalog is whole before the controller starts, so that no install sees a part of it, and none depends on a
 * repository being up. What a repository made goes into the record that its syncs prune by.
 */
export async function copyCatalog(work: Work, items: readonly CatalogItem[]): Promise<void> {
  const { client, signal } = work;
  const byHand = items.filter(({ copy }) => !repositoryOf(copy));
  await mapConcurrently(byHand, 8, ({ type, copy }) =>
    client.apply(type, copy, { fieldManager: migrationManager, metadataOnly: true, signal }),
  );

  const origin = originNamed("kapp-controller's catalog");
  const synced = items.map(({ copy }) => copy).filter(repositoryOf);
  for (const [namespace, copies] of groupBy(synced, ({ metadata }) => metadata.namespace)) {
    const manifests = copies.map(({ metadata, ...rest }) => {
      const [labels, annotations] = [metadata.labels, metadata.annotations].map((marks) =>
        without(marks, /^kapp\.k14s\.io\//),
      );
      return { resource: { ...rest, metadata: { ...metadata, labels, annotations } }, origin };
    });
    await deployApp(client, {
      app: catalogAppOf(namespace),
      input: { manifests, description: 'copied from kapp-controller' },
      policy: { wait: false, keepsManifests: false },
      signal,
    });
  }
}

/** They name objects that are no longer there. */
export async function removeRepositoryRecords({ client, signal }: Work): Promise<void> {
  await mapConcurrently(
    await listServed(client, carvel.packageRepository, { metadataOnly: true, signal }),
    8,
    async ({ metadata }) => {
      const record = await findKappApp(client, metadata.namespace ?? '', [`${metadata.name}.pkgr`], signal);
      if (record) await removeKappRecord(client, record, signal);
    },
  );
}

/** Makes kapp-controller's catalog what Strake's has become, with each repository's part in a kapp app again. */
export async function returnCatalog(work: Work): Promise<void> {
  const { client, signal } = work;
  for (const type of catalogTypes) {
    const [objects, stale] = await Promise.all([
      listServed(client, type, { signal }),
      listServed(client, internal(type), { metadataOnly: true, signal }),
    ]);
    const leftOver = new Map(stale.map((object) => [keyOf(identityOf(object)), object]));
    for (const [repository, offered] of groupBy(objects, repositoryOf)) {
      const label = repository && (await labelOfRepository(work, repository));
      await mapConcurrently(offered, 8, async (object) => {
        const stored = storedFormOf(type, object, label);
        const key = keyOf(identityOf(stored));
        const resourceVersion = leftOver.get(key)?.metadata.resourceVersion;
        leftOver.delete(key);
        const options = { fieldManager, metadataOnly: true, signal };
        await client[resourceVersion ? 'replace' : 'create'](
          internal(type),
          { ...stored, metadata: { ...stored.metadata, resourceVersion } },
          options,
        ).catch((error) => {
          // With itself, after a lost reply: nothing else writes these while kapp-controller is stopped.
          if (!hasStatus(error, 409)) throw error;
        });
      });
    }
    await mapConcurrently([...leftOver.values()], 8, ({ metadata }) =>
      client.delete(internal(type), metadata, { signal }),
    );
  }
}

function labelOfRepository({ client, signal }: Work, reference: string): Promise<string> {
  const [namespace = '', name = ''] = reference.split('/');
  const objects = catalogTypes.map((type) => ({
    apiVersion: apiVersionOf(type),
    kind: type.kind,
    metadata: { namespace },
  }));
  const label = `${Date.now()}${String(process.hrtime()[1] % 1e6).padStart(6, '0')}`;
  return ensureKappRecord(client, { namespace, names: [`${name}.pkgr`], label, objects }, signal);
}

function storedFormOf(type: ResourceType, object: LiveObject, kappLabel: string | undefined): Resource {
  const { namespace, labels, annotations: given, ownerReferences } = object.metadata;
  const name = publicNameOf(object);
  const marks = kappLabel ? kappMarksOf({ ...object, metadata: { namespace, name } }, kappLabel) : undefined;
  const strakes = /^strake\.dev\/(app|stamp|origin)$/;
  return {
    apiVersion: apiVersionOf(internal(type)),
    kind: internal(type).kind,
    metadata: {
      name: type === carvel.package ? base32hex(name) : name,
      namespace,
      labels: { ...without(labels, strakes), ...marks?.labels },
      annotations: { ...without(given, strakes), ...marks?.annotations },
      ownerReferences,
    },
    spec: objectAt(object, 'spec') ?? {},
  };
}

/** In lower case and unpadded. */
function base32hex(text: string): string {
  const bits = [...Buffer.from(text)].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return (bits.match(/.{1,5}/g) ?? []).map((group) => Number.parseInt(group.padEnd(5, '0'), 2).toString(32)).join('');
}

/** The records of the catalogs, which are about to go with their CRDs. */
export async function discardCatalogRecords({ client, signal }: Work): Promise<void> {
  const heads = await listApps(client, { namespace: systemNamespace, onUnreadable() {}, signal });
  for (const { app } of heads.filter(({ app }) => app.kind === 'repository')) {
    const record = await findRecord(client, app, signal);
    if (record) await discardRecord(client, record, signal);
  }
}
