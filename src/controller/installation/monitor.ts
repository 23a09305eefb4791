import type { Health } from '../../api/index.ts';
import { abortable, clipped, messageOf } from '../../base/index.ts';
import type { DeployEvent, WatchTargets } from '../../deploy/index.ts';
import type { Key } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { Lookout, Seen, Target } from '../clusters/index.ts';
import { driftReason, type Host, troubleOf } from '../pipeline/index.ts';
import type { InstallationStatus } from './deployable.ts';
import { Drift } from './drift.ts';
import { Examiner, healthOf, inState, type Problem } from './health.ts';

/** Edits come in bursts, and one repair does for them all. */
const gatherMs = 20;
const rolloutGatherMs = 250;
/** A cause can change in a pod while its workload stays as it is, so what is not well is looked at again. */
const recheckMs = { first: 1000, duringWait: 3000, longest: 30_000 };

/** Watches what an app has deployed: it asks for repairs, and keeps the health in the status up to date. */
export class Monitor<Item, Status extends InstallationStatus> {
  readonly #host: Host<Item, Status>;
  readonly #drift = new Drift((key) => this.#see(key));
  #lookouts = new Map<Key, Lookout>();
  #watched: { tracked: WatchTargets; target: Target; examiner: Examiner } | undefined;
  /** What the engine is doing. While it writes, differences are its own doing. */
  #engine: 'idle' | 'writing' | 'waiting' = 'idle';
  #driftTimer: NodeJS.Timeout | undefined;
  #recheck: { timer: NodeJS.Timeout; dueAt: number } | undefined;
  #rechecks = 0;
  /** Examinations go in turn, so that the last to end is the newest. */
  #examining: Promise<void> = Promise.resolve();

  constructor(host: Host<Item, Status>) {
    this.#host = host;
  }

  /** Whether any drift would be noticed. */
  get isWatching(): boolean {
    return this.#watched !== undefined && [...this.#lookouts.values()].every(({ seen }) => seen !== 'blind');
  }

  beginPass(): void {
    this.#engine = 'writing';
    this.#drift.beginPass();
  }

  track(tracked: WatchTargets, target: Target, mask: Mask): void {
    this.#host.keepMask(mask);
    const earlier = this.#lookouts;
    const { sightings } = target.cluster;
    this.#lookouts = new Map(
      tracked.members.map(({ key, type, hasHealthRule }) => [
        key,
        sightings.watch(key, type, (isListed) => this.#onChange(key, hasHealthRule, isListed)),
      ]),
    );
    for (const lookout of earlier.values()) lookout.stop();
    this.#watched = { tracked, target, examiner: new Examiner(tracked, mask, (key) => this.#see(key)) };
    this.#drift.track(tracked);
  }

  onEvent(event: DeployEvent): void {
    if (event.type === 'planned') this.#drift.notePlan(event.changes);
    if (event.type !== 'waiting' || this.#engine === 'waiting') return;
    this.#engine = 'waiting';
    this.#checkDriftIn(gatherMs);
    this.#examineIn(recheckMs.duringWait);
    const { health } = this.#host.report.status;
    if (health?.state !== 'Unhealthy') this.#publish(inState('Progressing', health));
  }

  /** Resolves once the health in the status is that of the pass's outcome. */
  async endPass(signal: AbortSignal): Promise<void> {
    this.#engine = 'idle';
    this.#checkDriftIn(gatherMs);
    this.#rechecks = 0;
    await this.#examine(signal);
    if (signal.aborted) this.#examineIn(recheckMs.first);
  }

  /** For a sync that finds nothing new. It reads nothing that has not changed. */
  settle(): void {
    this.#drift.settle();
    this.#checkDrift();
    if (this.#host.report.status.health?.state !== 'Healthy') this.#examineIn(0);
  }

  stop(): void {
    for (const lookout of this.#lookouts.values()) lookout.stop();
    this.#lookouts = new Map();
    this.#watched = undefined;
    clearTimeout(this.#driftTimer);
  }

  #see(key: Key): Seen {
    return this.#lookouts.get(key)?.seen ?? 'pending';
  }

  #onChange(key: Key, hasHealthRule: boolean, isListed: boolean): void {
    this.#drift.notice(key);
    // A list skips what came and went since the watch last spoke, such as the engine's own write.
    if (isListed && this.#engine !== 'writing') this.#drift.trust(key);
    if (this.#engine !== 'writing') this.#checkDriftIn(gatherMs);
    if (!hasHealthRule && !this.#host.paused) return;
    // When the controller's own API server goes away, every app would ask it at once, and none could tell the answer.
    if (this.#see(key) === 'blind' && !this.#watched?.target.remote) return;
    this.#rechecks = 0;
    this.#examineIn(this.#engine === 'idle' ? rolloutGatherMs : recheckMs.duringWait);
  }

  #checkDriftIn(ms: number): void {
    clearTimeout(this.#driftTimer);
    this.#driftTimer = setTimeout(() => this.#checkDrift(), ms);
  }

  #checkDrift(): void {
    const { dueAt } = this.#drift;
    if (dueAt === undefined || !this.#watched || this.#engine === 'writing' || this.#host.paused) return;
    // Neither a stuck fetch nor a long wait may keep drift standing. The run that is cut short is taken up again.
    if (dueAt <= Date.now()) this.#host.enqueue(driftReason, { interrupt: true });
    else this.#checkDriftIn(dueAt - Date.now());
  }

  #examineIn(ms: number): void {
    const dueAt = Date.now() + ms;
    if (this.#recheck && this.#recheck.dueAt <= dueAt) return;
    clearTimeout(this.#recheck?.timer);
    const examine = () => {
      this.#recheck = undefined;
      if (this.#engine !== 'writing') void this.#examine(this.#host.signal);
    };
    this.#recheck = { dueAt, timer: setTimeout(examine, ms).unref() };
  }

  #examine(signal: AbortSignal): Promise<void> {
    this.#examining = this.#examining.then(() => this.#examineNow(signal));
    return abortable(this.#examining, signal).catch(() => {});
  }

  async #examineNow(signal: AbortSignal): Promise<void> {
    const watched = this.#watched;
    if (!watched || signal.aborted) return;
    const { tracked, target, examiner } = watched;
    const before = () => this.#host.report.status.health;
    const health = await examiner.examine(target.client, signal).then(
      (problems) => healthOf([...this.#driftProblems(), ...problems], tracked.members.length, before()),
      (error) => ({
        ...inState('Unknown', before()),
        problems: [{ resource: 'the app', cause: clipped(messageOf(error)) }],
      }),
    );
    if (watched !== this.#watched || signal.aborted) return;
    // The engine waits for more than the app's own objects, and has the last word.
    if (health.state === 'Healthy' && this.#engine !== 'idle') return;
    this.#publish(health);
    if (health.state === 'Healthy') return;
    this.#examineIn(Math.min(recheckMs.longest, recheckMs.first * 2 ** this.#rechecks++));
  }

  #driftProblems(): Problem[] {
    const unrepaired = this.#host.paused ? this.#drift.suspects : [];
    const causeOf = (key: Key) =>
      `it was ${this.#see(key) === 'absent' ? 'deleted' : 'changed'}, and a paused app is not repaired`;
    const troubles = [
      ...this.#drift.unrepairable,
      ...this.#drift.contested,
      ...unrepaired.map((key) => troubleOf(key, causeOf(key))),
    ];
    return troubles.map((trouble) => ({ ...trouble, faulty: true }));
  }

  #publish(health: Health): void {
    const host = this.#host;
    const was = host.report.status.health?.state;
    const [problem] = health.problems ?? [];
    host.report.amend({ health } as Partial<Status>);
    if (health.state === was) return;
    if (health.state === 'Unhealthy') host.emit('Warning', 'Unhealthy', `${problem?.resource}: ${problem?.cause}`);
    if (health.state !== 'Healthy' || !was) return;
    if (was === 'Unhealthy') host.emit('Normal', 'Healthy', 'all resources are healthy again');
    // What the last run gave up waiting for has come about.
    const { failure, progress } = host.report.status;
    if (!progress && (failure?.code === 'timeout' || failure?.code === 'unhealthy')) host.enqueue('health');
  }
}
