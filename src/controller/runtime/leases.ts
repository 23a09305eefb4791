import { replicaLabel } from '../../api/index.ts';
import { stringAt } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Claim } from './shares.ts';
import { controllerName } from './status-writer.ts';

const amongAnnotation = 'strake.dev/sharing-with';

export const renewEveryMs = 2000;
/** Without a renewal for this long, a replica stops its runs and its writes. Writes in flight have two seconds until the Lease expires. */
export const validForMs = 8000;
const expiresAfterMs = 10_000;
/** A Lease whose `renewTime` is this old is dead, even allowing for clocks that differ. */
const longDeadAfterMs = 20_000;

/** The replicas' Leases. One that has expired is deleted before its claim is disregarded, so its holder can tell. */
export class Leases {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #replica: string;
  /** The others' present versions, and when each expires by this process's clock. */
  #others = new Map<string, { version: string; expiresAt: number }>();
  #readAt: number | undefined;

  constructor(client: KubeClient, namespace: string, replica: string) {
    this.#client = client;
    this.#namespace = namespace;
    this.#replica = replica;
  }

  /** By `performance.now`; infinite for a replica that is alone. */
  get nextExpiry(): number {
    return Math.min(...Array.from(this.#others.values(), ({ expiresAt }) => expiresAt));
  }

  /** Gives the Lease's UID, which stays the same unless another replica has taken this one for dead. */
  async renew({ replica, among }: Claim, signal: AbortSignal): Promise<string> {
    const lease = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        namespace: this.#namespace,
        name: replica,
        labels: { [replicaLabel]: '' },
        annotations: { [amongAnnotation]: among.join() },
      },
      spec: {
        holderIdentity: replica,
        leaseDurationSeconds: expiresAfterMs / 1000,
        renewTime: new Date(this.#client.serverTime()).toISOString().replace('Z', '000Z'),
      },
    };
    const options = { fieldManager: controllerName, metadataOnly: true, signal };
    return (await this.#client.apply(builtin.lease, lease, options)).metadata.uid;
  }

  /** The claims of the other replicas that are alive. */
  async readOthers(signal: AbortSignal): Promise<Claim[]> {
    const askedAt = performance.now();
    const labels = { [replicaLabel]: true } as const;
    const leases = await this.#client.list(builtin.lease, { namespace: this.#namespace, labels, signal });
    const others = leases.filter(({ metadata }) => metadata.name !== this.#replica);
    this.#note(others);
    const claims: Claim[] = [];
    for (const { metadata } of others) {
      const { name, resourceVersion, annotations } = metadata;
      if (askedAt < (this.#others.get(name)?.expiresAt ?? 0)) {
        claims.push({ replica: name, among: annotations?.[amongAnnotation]?.split(',') ?? [] });
      } else {
        await this.#client.delete(builtin.lease, metadata, { preconditions: { resourceVersion }, signal });
        this.#others.delete(name);
      }
    }
    return claims;
  }

  async giveUp(): Promise<void> {
    const name = { namespace: this.#namespace, name: this.#replica };
    await this.#client.delete(builtin.lease, name, { signal: AbortSignal.timeout(renewEveryMs) }).catch(() => {});
  }

  #note(others: readonly LiveObject[]): void {
    const [now, isFirst] = [performance.now(), this.#readAt === undefined];
    const gapMs = now - (this.#readAt ?? now);
    // If this replica could not reach the server, the others may not have either, so that time does not count against them.
    const excusedMs = gapMs > 2 * renewEveryMs ? gapMs - renewEveryMs : 0;
    const expiryOf = (lease: LiveObject) => {
      const known = this.#others.get(lease.metadata.name);
      if (known?.version === lease.metadata.resourceVersion) return known.expiresAt + excusedMs;
      // A new replica need not wait for one that died well before it started.
      const ageMs = this.#client.serverTime() - Date.parse(stringAt(lease, 'spec', 'renewTime') ?? '');
      return isFirst && ageMs > longDeadAfterMs ? 0 : now + expiresAfterMs;
    };
    this.#others = new Map(
      others.map((lease) => [
        lease.metadata.name,
        { version: lease.metadata.resourceVersion, expiresAt: expiryOf(lease) },
      ]),
    );
    this.#readAt = now;
  }
}
