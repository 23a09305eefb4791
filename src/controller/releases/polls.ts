import type { Release } from '../../api/index.ts';
import { canonicalJson } from '../../base/index.ts';

/** Well within the shortest interval between two polls of one Release. */
const freshForMs = 4000;

/** Lets Releases that are polled at about the same time for the same chart, with the same login, share one answer. */
export class Polls {
  readonly #digests = new Map<string, string>();

  /** The digest that the source has just given for this Release's chart, if anyone has asked. */
  recent(release: Release, keptVersion: string | undefined): string | undefined {
    return this.#digests.get(keyOf(release, keptVersion));
  }

  note(release: Release, keptVersion: string | undefined, digest: string): void {
    const key = keyOf(release, keptVersion);
    if (!this.#digests.has(key)) setTimeout(() => this.#digests.delete(key), freshForMs).unref();
    this.#digests.set(key, digest);
  }
}

function keyOf({ metadata, spec: { forProvider } }: Release, keptVersion: string | undefined): string {
  const { chart, insecureSkipTLSVerify, plainHTTP } = forProvider;
  return canonicalJson([metadata.namespace, chart, keptVersion, insecureSkipTLSVerify, plainHTTP]);
}
