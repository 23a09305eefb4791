import type { Health } from '../../api/index.ts';
import { abortable, clipped, messageOf } from '../../base/index.ts';
import type { DeployEvent, WatchTargets } from '../../deploy/index.ts';
import type { Key } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { CacheEntry, Destination, Subscription } from '../clusters/index.ts';
import { driftReason, type ObjectContext, troubleOf } from '../pipeline/index.ts';
import type { InstallationStatus } from './deployable.ts';
import { Drift } from './drift.ts';
import { HealthChecker, healthOf, inState, type Problem, type Reads } from './health.ts';

/** Edits come in bursts, and one repair does for them all. */
const gatherMs = 20;
const rolloutGatherMs = 250;
/** A cause can change in a pod while its workload stays as it is, so what is not well is looked at again. */
const recheckMs = { first: 1000, duringWait: 3000, longest: 30_000 };

/** Watches what an app has deployed: it asks for repairs, and keeps the health in the status up to date. */
export class Monitor {
  readonly #context: ObjectContext<unknown, InstallationStatus>;
  readonly #drift = new Drift((key) => this.#see(key));
  #subscriptions = new Map<Key, Subscription>();
  #watched: { tracked: WatchTargets; destination: Destination; checker: HealthChecker } | undefined;
  /** What the engine is doing. While it writes, differences are its own doing. */
  #engine: 'idle' | 'writing' | 'waiting' = 'idle';
  #driftTimer: NodeJS.Timeout | undefined;
  #recheck: { timer: NodeJS.Timeout; dueAt: number } | undefined;
  #rechecks = 0;
  /** Examinations go in turn, so that the last to end is the newest. */
  #examining: Promise<void> = Promise.resolve();

  #onListed: (() => void) | undefined;

  constructor(context: ObjectContext<unknown, InstallationStatus>) {
    this.#context = context;
  }

  /** Whether any drift would be noticed. */
  get isWatching(): boolean {
    return this.#watched !== undefined && [...this.#subscriptions.values()].every(({ seen }) => seen !== 'unwatched');
  }

  beginDeploy(): void {
    this.#engine = 'writing';
    this.#drift.beginDeploy();
  }

  track(tracked: WatchTargets, destination: Destination, mask: Mask): void {
    this.#context.keepMask(mask);
    const earlier = this.#subscriptions;
    const { metadataCache } = destination.cluster;
    this.#subscriptions = new Map(
      tracked.members.map(({ key, type, hasHealthRule }) => [
        key,
        metadataCache.watch(key, type, (isListed) => this.#onChange(key, hasHealthRule, isListed)),
      ]),
    );
    for (const subscription of earlier.values()) subscription.stop();
    this.#watched = { tracked, destination, checker: new HealthChecker(tracked, mask, (key) => this.#see(key)) };
    this.#drift.track(tracked);
  }

  /** Watches an app that this process has not deployed. False, and nothing is watched, unless all is as its record says. */
  async takeUp(tracked: WatchTargets, destination: Destination, mask: Mask, signal: AbortSignal): Promise<boolean> {
    this.#engine = 'writing';
    this.track(tracked, destination, mask);
    const isListed = () => [...this.#subscriptions.values()].every(({ seen }) => seen !== 'pending');
    while (!isListed() && !signal.aborted) {
      const told = new Promise<void>((resolve) => {
        this.#onListed = resolve;
      });
      await abortable(told, signal).catch(() => {});
    }
    this.#onListed = undefined;
    const isAsRecorded = !signal.aborted && this.isWatching && this.#drift.suspects.length === 0;
    if (!isAsRecorded) this.stop();
    await this.endDeploy(signal);
    return isAsRecorded;
  }

  onEvent(event: DeployEvent): void {
    if (event.type === 'planned') this.#drift.notePlan(event.changes);
    if (event.type !== 'waiting' || this.#engine === 'waiting') return;
    this.#engine = 'waiting';
    this.#checkDriftIn(gatherMs);
    this.#examineIn(recheckMs.duringWait);
    const { health } = this.#context.report.status;
    if (health?.state !== 'Unhealthy') this.#publish(inState('Progressing', health));
  }

  /** Resolves once the health in the status is that of the deploy's outcome. `reads` are what its waits read last. */
  async endDeploy(signal: AbortSignal, reads?: Reads): Promise<void> {
    this.#engine = 'idle';
    this.#checkDriftIn(gatherMs);
    this.#rechecks = 0;
    await this.#examine(signal, reads);
    if (signal.aborted) this.#examineIn(recheckMs.first);
  }

  /** For a sync that finds nothing new. It reads nothing that has not changed. */
  settle(): void {
    this.#drift.settle();
    this.#checkDrift();
    if (this.#context.report.status.health?.state !== 'Healthy') this.#examineIn(0);
  }

  stop(): void {
    for (const subscription of this.#subscriptions.values()) subscription.stop();
    this.#subscriptions = new Map();
    this.#watched = undefined;
    clearTimeout(this.#driftTimer);
  }

  #see(key: Key): CacheEntry {
    return this.#subscriptions.get(key)?.seen ?? 'pending';
  }

  #onChange(key: Key, hasHealthRule: boolean, isListed: boolean): void {
    this.#onListed?.();
    this.#drift.notice(key);
    // After a relist, the cache may never show the engine's own write, if someone has undone that meanwhile.
    if (isListed && this.#engine !== 'writing') this.#drift.trust(key);
    if (this.#engine !== 'writing') this.#checkDriftIn(gatherMs);
    if (!hasHealthRule && !this.#context.paused) return;
    // When the controller's own API server is down, every app would ask it at once, and none could write its status.
    if (this.#see(key) === 'unwatched' && !this.#watched?.destination.remote) return;
    this.#rechecks = 0;
    this.#examineIn(this.#engine === 'idle' ? rolloutGatherMs : recheckMs.duringWait);
  }

  #checkDriftIn(ms: number): void {
    clearTimeout(this.#driftTimer);
    this.#driftTimer = setTimeout(() => this.#checkDrift(), ms);
  }

  #checkDrift(): void {
    const { dueAt } = this.#drift;
    if (dueAt === undefined || !this.#watched || this.#engine === 'writing' || this.#context.paused) return;
    // Neither a stuck fetch nor a long wait may keep drift standing. The run that is cut short is taken up again.
    if (dueAt <= Date.now()) this.#context.enqueue(driftReason, { interrupt: true });
    else this.#checkDriftIn(dueAt - Date.now());
  }

  #examineIn(ms: number): void {
    const dueAt = Date.now() + ms;
    if (this.#recheck && this.#recheck.dueAt <= dueAt) return;
    clearTimeout(this.#recheck?.timer);
    const examine = () => {
      this.#recheck = undefined;
      if (this.#engine !== 'writing') void this.#examine(this.#context.signal);
    };
    this.#recheck = { dueAt, timer: setTimeout(examine, ms).unref() };
  }

  #examine(signal: AbortSignal, reads?: Reads): Promise<void> {
    this.#examining = this.#examining.then(() => this.#examineNow(signal, reads));
    return abortable(this.#examining, signal).catch(() => {});
  }

  async #examineNow(signal: AbortSignal, reads?: Reads): Promise<void> {
    const watched = this.#watched;
    if (!watched || signal.aborted) return;
    const { tracked, destination, checker } = watched;
    const before = () => this.#context.report.status.health;
    const health = await checker.examine(destination.client, signal, reads).then(
      (problems) => healthOf([...this.#driftProblems(), ...problems], tracked.members.length, before()),
      (error) => ({
        ...inState('Unknown', before()),
        problems: [{ resource: 'the app', cause: clipped(messageOf(error)) }],
      }),
    );
    if (watched !== this.#watched || signal.aborted) return;
    // The engine also waits for hooks, so the app is not healthy before the engine has returned.
    if (health.state === 'Healthy' && this.#engine !== 'idle') return;
    this.#publish(health);
    if (health.state === 'Healthy') return;
    this.#examineIn(Math.min(recheckMs.longest, recheckMs.first * 2 ** this.#rechecks++));
  }

  #driftProblems(): Problem[] {
    const unrepaired = this.#context.paused ? this.#drift.suspects : [];
    const causeOf = (key: Key) =>
      `it was ${this.#see(key) === 'absent' ? 'deleted' : 'changed'}, and a paused app is not repaired`;
    const troubles = [
      ...this.#drift.unrepairable,
      ...this.#drift.contested,
      ...unrepaired.map((key) => troubleOf(key, causeOf(key))),
    ];
    return troubles.map((trouble) => ({ ...trouble, drift: true, faulty: true }));
  }

  #publish(health: Health): void {
    const context = this.#context;
    const was = context.report.status.health?.state;
    const [problem] = health.problems ?? [];
    context.report.amend({ health });
    if (health.state === was) return;
    if (health.state === 'Unhealthy') context.emit('Warning', 'Unhealthy', `${problem?.resource}: ${problem?.cause}`);
    if (health.state !== 'Healthy' || !was) return;
    if (was === 'Unhealthy') context.emit('Normal', 'Healthy', 'all resources are healthy again');
    // The last run gave up waiting for health, so another can now succeed.
    const { failure, progress } = context.report.status;
    if (!progress && (failure?.code === 'timeout' || failure?.code === 'unhealthy')) context.enqueue('health');
  }
}
