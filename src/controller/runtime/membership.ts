import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { abortable, canonicalJson, messageOf, sleep } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Fence } from './fence.ts';
import { Leases, renewEveryMs, validForMs } from './leases.ts';
import type { Log } from './log.ts';
import { type Claim, includes, noShare, type Share } from './shares.ts';

/** While replicas disagree on who is there, some shards are nobody's. */
const settleEveryMs = 250;
/** A renewal is two small requests. If they take this long, the server or this process has too much to do. */
const slowRenewalMs = 400;

export interface MembershipOptions {
  client: KubeClient;
  namespace: string;
  log: Log;
  fence: Fence;
  /** Resolves once the runs that are no longer this replica's have ended. */
  reshare(): Promise<unknown>;
  /** The fence has closed. The objects are still this replica's, unless the next renewal shows otherwise. */
  onLapse(): void;
}

/**
 * Shares objects among replicas, each of which has one Lease that states its claim.
 *
 * No shard has two owners. A replica gives a shard up before its Lease stops claiming it, and takes one only if, after
 * writing its claim, it reads no rival claim: of two that claim at once, at least one sees the other.
 */
export class Membership {
  readonly replica = `${hostname()
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 63)}-${randomBytes(4).toString('hex')}`;
  readonly #options: MembershipOptions;
  readonly #leases: Leases;
  #leaseUid: string | undefined;
  #share = noShare;
  #handedOver: Promise<unknown> = Promise.resolve();
  #among: string[] = [];
  #lapse: NodeJS.Timeout | undefined;
  #renewal: { began: number; ended?: number } = { began: 0, ended: 0 };
  #wasSlow = false;

  constructor(options: MembershipOptions) {
    this.#options = options;
    this.#leases = new Leases(options.client, options.namespace, this.replica);
  }

  get isMember(): boolean {
    return this.#share.own.length > 0 && this.#options.fence.isOpen;
  }

  get replicas(): number {
    return this.#among.length;
  }

  get isCongested(): boolean {
    const { began, ended = performance.now() } = this.#renewal;
    return this.#wasSlow || ended - began > slowRenewalMs;
  }

  owns(shard: string): boolean {
    return includes(this.#share, shard);
  }

  /** Takes part until the signal aborts, then stops all runs and gives the Lease up, so that others need not wait. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const patience = deadline(signal, validForMs);
      const pauseMs = await this.#round(patience.signal).catch((error) => {
        if (!signal.aborted) this.#options.log.warn({ cause: messageOf(error) }, 'cannot renew the Lease');
        return renewEveryMs / 2;
      });
      patience.clear();
      await sleep(pauseMs, signal).catch(() => {});
    }
    clearTimeout(this.#lapse);
    this.#adopt(noShare);
    await this.#handedOver;
    this.#options.fence.openUntil(0);
    await this.#leases.giveUp();
  }

  /** Gives the pause before the next round. */
  async #round(signal: AbortSignal): Promise<number> {
    const { replica } = this;
    const began = performance.now();
    const claim = { replica, among: this.#among };
    this.#renewal = { began };
    await this.#renew(claim, began + validForMs, signal);
    const others = await this.#leases.readOthers(signal);
    this.#renewal.ended = performance.now();
    this.#wasSlow = this.#renewal.ended - began > slowRenewalMs;

    const among = [replica, ...others.map((other) => other.replica)].sort();
    const isAgreed = (stated: Claim) => stated.among.join() === among.join();
    const own = isAgreed(claim) ? [claim] : [claim, { replica, among }];
    this.#adopt(claim.among.length > 0 ? { own, others } : noShare);
    if (isAgreed(claim)) {
      const pauseMs = others.every(isAgreed) ? renewEveryMs : settleEveryMs;
      return Math.min(began + pauseMs, this.#leases.nextExpiry) - performance.now();
    }
    // If a run is slow to end, the old claim is renewed once more, so that the Lease does not lapse meanwhile.
    if (await endsWithin(this.#handedOver, renewEveryMs)) {
      this.#options.log.info({ replica, replicas: among }, 'sharing the work');
      this.#among = among;
    }
    return 0;
  }

  async #renew(claim: Claim, validUntil: number, signal: AbortSignal): Promise<void> {
    const { fence, log, onLapse } = this.#options;
    const uid = await this.#leases.renew(claim, signal);
    if (this.#leaseUid !== undefined && uid !== this.#leaseUid) {
      log.warn('the Lease was removed, so other replicas may have run the objects; starting over');
      this.#adopt(noShare);
      await abortable(this.#handedOver, signal);
    }
    this.#leaseUid = uid;
    fence.openUntil(validUntil);
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => {
      log.error('the Lease has lapsed; no object is run here until it is renewed');
      fence.openUntil(0);
      onLapse();
    }, validUntil - performance.now());
  }

  #adopt(share: Share): void {
    if (canonicalJson(share) === canonicalJson(this.#share)) return;
    this.#share = share;
    this.#handedOver = this.#options.reshare();
  }
}

function endsWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return abortable(work, AbortSignal.timeout(ms)).then(
    () => true,
    () => false,
  );
}

/** `AbortSignal.any` would tie every one of these to the long-lived signal for good. */
function deadline(parent: AbortSignal, ms: number): { signal: AbortSignal; clear(): void } {
  const controller = new AbortController();
  const abort = () => controller.abort(new Error('the API server did not answer in time'));
  const timer = setTimeout(abort, ms);
  parent.addEventListener('abort', abort);
  const clear = () => {
    clearTimeout(timer);
    parent.removeEventListener('abort', abort);
  };
  return { signal: controller.signal, clear };
}
