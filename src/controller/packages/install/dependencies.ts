import { annotations, currentCondition, type PackageInstall, type Trouble } from '../../../api/index.ts';
import { StrakeError } from '../../../base/index.ts';
import { listsNamespace } from '../../../installs/index.ts';
import type { ObjectName } from '../../../kube/index.ts';
import type { Informer } from '../../runtime/index.ts';

const idOf = ({ namespace, name }: ObjectName) => `${namespace}/${name}`;

/** Which installs wait for which. */
export class Dependencies {
  readonly #installs: Informer<PackageInstall>;

  constructor(installs: Informer<PackageInstall>) {
    this.#installs = installs;
  }

  /** What stands in the way of deploying an install. Throws if it would wait for itself. */
  unmetFor(install: PackageInstall): Trouble[] {
    const cycle = this.#pathBetween(install, install);
    if (cycle) {
      throw new StrakeError(`it depends on itself: ${cycle.map(({ metadata }) => idOf(metadata)).join(' → ')}`, {
        code: 'invalid',
        waysOn: ['take one of these out of a spec.dependsOn'],
      });
    }
    return namedBy(install).flatMap((name) => {
      const dependency = this.#resolve(install, name);
      const cause = dependency ? whyNotReady(dependency) : whyUnknown(install, name);
      return cause ? { resource: `PackageInstall ${idOf(name)}`, cause } : [];
    });
  }

  /** The installs that are to be deleted before this one. Those in a cycle with it would wait for ever. */
  dependantsOf(install: PackageInstall): PackageInstall[] {
    const relies = (other: PackageInstall) =>
      this.#needsOf(other).some(({ metadata }) => metadata.uid === install.metadata.uid);
    return this.naming(install).filter((other) => relies(other) && !this.#pathBetween(install, other));
  }

  /** The installs whose spec names this one, whether or not it lets them. */
  naming({ metadata }: PackageInstall): PackageInstall[] {
    return this.#installs.list().filter((other) => namedBy(other).some((name) => idOf(name) === idOf(metadata)));
  }

  #needsOf(install: PackageInstall): PackageInstall[] {
    return namedBy(install).flatMap((name) => this.#resolve(install, name) ?? []);
  }

  /** Without its consent, an install of another namespace is neither seen nor held up. */
  #resolve({ metadata: { namespace = '' } }: PackageInstall, name: ObjectName): PackageInstall | undefined {
    const dependency = this.#installs.get(name);
    const admitted = dependency?.metadata.annotations?.[annotations.dependantsFrom];
    return name.namespace === namespace || listsNamespace(admitted, namespace) ? dependency : undefined;
  }

  #pathBetween(from: PackageInstall, to: PackageInstall): PackageInstall[] | undefined {
    const paths = new Map([[from.metadata.uid, { end: from, path: [from] }]]);
    for (const { end, path } of paths.values()) {
      for (const next of this.#needsOf(end)) {
        if (next.metadata.uid === to.metadata.uid) return [...path, next];
        if (!paths.has(next.metadata.uid)) paths.set(next.metadata.uid, { end: next, path: [...path, next] });
      }
    }
    return undefined;
  }
}

export function namedBy({ metadata, spec }: PackageInstall): ObjectName[] {
  return spec.dependsOn?.map(({ name, namespace }) => ({ name, namespace: namespace || metadata.namespace })) ?? [];
}

function whyUnknown({ metadata }: PackageInstall, { namespace }: ObjectName): string {
  if (namespace === metadata.namespace) return 'it does not exist';
  return `it does not exist, or its annotation ${annotations.dependantsFrom} does not name ${metadata.namespace}`;
}

/** Never in the install's own words, which may be another tenant's. */
export function whyNotReady(install: PackageInstall): string | undefined {
  const condition = currentCondition(install);
  if (install.metadata.deletionTimestamp) return 'it is being deleted';
  if (condition === 'ReconcileFailed') return 'it has failed';
  if (condition !== 'ReconcileSucceeded') return 'it is not ready yet';
  return ['Unhealthy', 'Progressing'].includes(install.status?.health?.state ?? '') ? 'it is not healthy' : undefined;
}
