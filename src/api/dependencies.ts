// `spec.dependsOn`, which Apps, PackageInstalls and Releases share.

import { StrakeError } from '../base/index.ts';

export const dependencyKinds = ['App', 'PackageInstall', 'Release', 'ClusterRelease'] as const;

/** `ClusterRelease` is the cluster-scoped Release. */
export type DependencyKind = (typeof dependencyKinds)[number];

/** The kind and the namespace default to those of the object that has the dependency. */
export type Dependency = { kind?: DependencyKind; name: string; namespace?: string };

/** What the controller's replicas tell each other, so that a change waits for the changes of its dependencies. */
export type OrderingStatus = {
  /**
   * The latest change of an object that has dependencies. `id` covers its spec, its sources and its values.
   * `waitingSince` is there until its deploy begins, and asks each dependency to look for changes of its own.
   */
  change?: { id: string; generation?: number; waitingSince?: string };
  /** The latest `change.waitingSince` of a dependant after which this object has synced with success. */
  syncedForDependants?: string;
};

/** As `--depends-on` takes it: `[KIND:][NAMESPACE/]NAME`. */
export function formatDependency({ kind, namespace, name }: Dependency): string {
  return `${kind ? `${kind}:` : ''}${namespace ? `${namespace}/` : ''}${name}`;
}

export function parseDependency(text: string): Dependency {
  const [, given, namespace, name] = /^(?:([^:/]+):)?(?:([^:/]+)\/)?([^:/]+)$/.exec(text) ?? [];
  const kind = dependencyKinds.find((known) => known.toLowerCase() === given?.toLowerCase());
  if (name && (kind || !given)) return { kind, name, namespace };
  throw new StrakeError(`${text} does not name a dependency`, {
    code: 'usage',
    waysOn: [`write [KIND:][NAMESPACE/]NAME, where KIND is one of ${dependencyKinds.join(', ')}`],
  });
}
