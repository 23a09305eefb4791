import type { ConfigRef } from '../../../api/index.ts';
import { helmKinds, type Release } from '../../../api/index.ts';
import { mapConcurrently, stringAt } from '../../../base/index.ts';
import { apiVersionOf, hasStatus } from '../../../kube/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { controllerName, ownerReferenceTo, type Runtime } from '../../runtime/index.ts';

const nameLabel = 'crossplane.io/provider-config';
const kindLabel = 'crossplane.io/provider-config-kind';

export function usageTypeOf({ type: { group } }: Pick<ConfigRef, 'type'>) {
  return group === helmKinds.usage.group ? helmKinds.usage : helmKinds.clusterUsage;
}

/** Leaves one ProviderConfigUsage for each user of a config. They are for people to read: Strake counts the Releases. */
export async function keepUsages(
  runtime: Runtime,
  config: ConfigRef,
  users: readonly Release[],
  signal: AbortSignal,
): Promise<void> {
  const { client } = runtime;
  const type = usageTypeOf(config);
  const store = runtime.informer(type);
  const uids = new Set(users.map(({ metadata }) => metadata.uid));
  const stale = store.list(config.namespace).filter((usage) => isOf(usage, config) && !uids.has(usage.metadata.name));
  await mapConcurrently(stale, 4, ({ metadata }) =>
    client.delete(type, metadata, { preconditions: { uid: metadata.uid }, signal }),
  );
  const lacking = users.filter(
    ({ metadata: { namespace, uid, deletionTimestamp } }) => !deletionTimestamp && !store.get({ namespace, name: uid }),
  );
  await mapConcurrently(lacking, 4, (release) =>
    client
      .create(type, usageOf(release, config), { fieldManager: controllerName, metadataOnly: true, signal })
      .catch((error) => {
        // A namespace that is being deleted takes nothing new.
        if (!hasStatus(error, 409) && !hasStatus(error, 403)) throw error;
      }),
  );
}

function isOf(usage: Resource, { type, name }: ConfigRef): boolean {
  const field = (name: string) => stringAt(usage, 'providerConfigRef', name);
  return field('name') === name && (field('kind') ?? type.kind) === type.kind;
}

function usageOf(release: Release, config: ConfigRef): Resource {
  const { apiVersion, kind } = release;
  const { namespace, name, uid } = release.metadata;
  const type = usageTypeOf(config);
  const labels = {
    // A name can be longer than a label.
    ...(config.name.length <= 63 && { [nameLabel]: config.name }),
    ...(namespace && { [kindLabel]: config.type.kind }),
  };
  return {
    apiVersion: apiVersionOf(type),
    kind: type.kind,
    metadata: { namespace, name: uid, labels, ownerReferences: [ownerReferenceTo(release)] },
    providerConfigRef: { name: config.name, ...(namespace && { kind: config.type.kind }) },
    resourceRef: { apiVersion, kind, name },
  };
}
