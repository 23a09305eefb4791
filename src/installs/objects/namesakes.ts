import { StrakeError } from '../../base/index.ts';
import { type AppRef, clusterScope, declaredInLabel, describeApp, findRecord } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Metadata } from '../../manifest/index.ts';

export { declaredInLabel };

export function isClusterScope(home: string): boolean {
  return home === clusterScope;
}

export function homeOf({ metadata }: { metadata: Metadata }): string {
  return metadata.namespace ?? clusterScope;
}

/** The namespace of a namesake that has got to the record first. The two would prune each other's resources. */
export async function findNamesake(
  client: KubeClient,
  app: AppRef,
  home: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const record = await findRecord(client, app, signal);
  // A copied record opens with no revision, and its label speaks of the original.
  const declaredIn = record?.head.revisions.length ? record.object.metadata.labels?.[declaredInLabel] : undefined;
  return declaredIn === home ? undefined : declaredIn;
}

export function namesakeError(app: AppRef, declaredIn: string): StrakeError {
  return new StrakeError(
    `in the target cluster, ${describeApp(app)} belongs to ${declaredIn === clusterScope ? 'a cluster-scoped namesake' : `a namesake in the namespace ${declaredIn}`}`,
    {
      code: 'exists',
      waysOn: ['give this one another name, or another namespace in the target cluster'],
    },
  );
}
