import { carvel, type Package } from '../../api/index.ts';
import { excludesGlobalPackages, mergeCatalog, readPackages } from '../../catalog/index.ts';
import { builtin } from '../../kube/index.ts';
import type { Informer, Runtime } from '../runtime/index.ts';

/** The Packages that each namespace may install, from the controller's watches. */
export class CatalogView {
  readonly #runtime: Runtime;
  readonly #packages: Informer<Package>;
  readonly #namespaces: Informer;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#packages = runtime.informer<Package>(carvel.package);
    this.#namespaces = runtime.informer(builtin.namespace, { metadataOnly: true });
  }

  /** Highest first; of a version that is both local and global, the local one. */
  versionsOf(namespace: string, refName: string): Package[] {
    const shelves = this.#sourcesOf(namespace).map((source) => ({ packages: this.#in(source, refName), metadata: [] }));
    return mergeCatalog(shelves)[0]?.versions ?? [];
  }

  /** Also the global Packages that the namespace hides, by one of its own or by opting out. */
  allNamed(namespace: string, refName: string): Package[] {
    return [namespace, this.#runtime.globalNamespace].flatMap((source) => this.#in(source, refName));
  }

  /** Whether the server has a Package that is not among `known`, which `allNamed` gave earlier. */
  async hasMore(namespace: string, refName: string, known: readonly Package[], signal: AbortSignal): Promise<boolean> {
    const uids = new Set(known.map(({ metadata }) => metadata.uid));
    const reads = this.#sourcesOf(namespace).map((source) =>
      readPackages(this.#runtime.client, source, { refName, signal }),
    );
    return (await Promise.all(reads)).flat().some(({ metadata }) => !uids.has(metadata.uid));
  }

  /** Tells where the offer may have changed: no namespace stands for all, and no name for every package. */
  onChange(listener: (namespace: string | undefined, refName: string | undefined) => void): void {
    this.#packages.onChange((after, before) => {
      for (const { metadata, spec } of [after, before].filter((side) => side !== undefined)) {
        listener(metadata.namespace === this.#runtime.globalNamespace ? undefined : metadata.namespace, spec.refName);
      }
    });
    this.#namespaces.onChange((after, before) => {
      if (after && excludesGlobalPackages(after) !== excludesGlobalPackages(before))
        listener(after.metadata.name, undefined);
    });
  }

  #in(namespace: string, refName: string): Package[] {
    return this.#packages.list(namespace).filter(({ spec }) => spec.refName === refName);
  }

  #sourcesOf(namespace: string): string[] {
    const optedOut = excludesGlobalPackages(this.#namespaces.get({ name: namespace }));
    return optedOut ? [namespace] : [namespace, this.#runtime.globalNamespace];
  }
}
