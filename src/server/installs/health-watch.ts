import { mapConcurrently, StrakeError, sleep } from '../../base/index.ts';
import type { AppRecord } from '../../deploy/index.ts';
import {
  findInstall,
  type InstallSummary,
  type Listing,
  type LiveHealth,
  readLiveHealth,
  withHealth,
} from '../../installs/index.ts';
import { evaluatorsOf } from '../evaluators.ts';
import type { Scope, Viewer } from './mirror.ts';
import { ObjectWatch, type Signs } from './object-watch.ts';
import { Refresher } from './refresh.ts';

/** Up to this many installs whose objects are not all watched are looked at as soon as a list opens. */
const mostAtOnce = 50;
const parallelLooks = 4;
/** The least time between two routine looks, at whichever installs. */
const paceMs = 1000;
const lookAgainMs = { unwell: 5000, well: 15_000 };

const well: LiveHealth = { state: 'well' };
const notWatched: Signs = { fingerprint: '', isComplete: false };

/** An install that needs looks. */
interface Subject {
  summary: InstallSummary;
  signs: Signs;
  /** The signs' fingerprint when `health` was read. */
  seenAt?: string;
  isUrgent: boolean;
  isBusy: boolean;
  dueAt: number;
  health?: LiveHealth;
}

/** What a look at an install's objects is good for. Once this changes, the look is void. */
export function basisOf({ state, cause, latest }: InstallSummary): string {
  return JSON.stringify([state, cause, latest?.revision, latest?.status]);
}

/**
 * The health of a list's installs, from their live objects. One whose objects are all watched and well costs no request.
 * Any other gets a look, which reads its objects whole and finds the cause: at once when a watch tells of a change, and
 * otherwise in turn, at a pace that does not grow with the list.
 */
export class HealthWatch {
  readonly #viewer: Viewer;
  readonly #urgency: Refresher;
  readonly #objects: ObjectWatch;
  #subjects = new Map<string, Subject>();
  #isSettled = false;

  constructor(viewer: Viewer, scope: Scope) {
    this.#viewer = viewer;
    this.#objects = new ObjectWatch(viewer, scope);
    this.#urgency = new Refresher(viewer.client, viewer.signal);
    Promise.all([this.#urgency.run(() => this.#lookAtUrgent()), this.#lookInTurn()]).catch(
      (error) => viewer.signal.aborted || viewer.onError(error),
    );
  }

  /** The last judgement waited for no watch's first answer. */
  get isSettled(): boolean {
    return this.#isSettled;
  }

  /** The installs with their health as far as it is known. */
  judge(installs: readonly Listing[], recordOf: (install: Listing) => AppRecord | undefined): Listing[] {
    const before = this.#subjects;
    this.#subjects = new Map();
    this.#isSettled = true;
    const healthOf = (listing: Listing): LiveHealth | undefined => {
      const [record, known] = [recordOf(listing), before.get(listing.summary.id)];
      const signs = (record ? this.#objects.signsOf(record) : notWatched) ?? known?.signs;
      this.#isSettled &&= signs !== undefined;
      if (!signs) return undefined;
      if (signs.isComplete && !isInDoubt(listing, signs)) return well;
      const subject = known ? updated(known, listing, signs) : added(listing, signs, this.#subjects.size);
      this.#subjects.set(listing.summary.id, subject);
      return bestKnown(subject);
    };
    const judged = installs.map((listing) => ({ ...listing, summary: withHealth(listing, healthOf(listing)) }));
    if (this.#subjects.size <= mostAtOnce)
      for (const [id, subject] of this.#subjects) subject.isUrgent ||= !before.has(id);
    this.#urgency.viewer.onChange();
    return judged;
  }

  async #lookAtUrgent(): Promise<void> {
    const urgent = [...this.#subjects.values()].filter(({ isUrgent }) => isUrgent);
    await mapConcurrently(urgent, parallelLooks, (subject) => this.#look(subject));
  }

  async #lookInTurn(): Promise<never> {
    for (;;) {
      const began = Date.now();
      const due = [...this.#subjects.values()].filter(({ dueAt }) => dueAt <= began);
      const [next] = due.sort((a, b) => a.dueAt - b.dueAt);
      if (next) await this.#look(next);
      // The more a look costs, the longer the cluster is left alone after it.
      await sleep(Math.max(paceMs, Date.now() - began), this.#viewer.signal);
    }
  }

  async #look(subject: Subject): Promise<void> {
    if (subject.isBusy) return;
    const { summary, signs, health: before, isUrgent } = subject;
    Object.assign(subject, { isBusy: true, isUrgent: false });
    const { health, hasFailed } = await this.#read(summary);
    subject.isBusy = false;
    if (basisOf(subject.summary) === basisOf(summary)) Object.assign(subject, { health, seenAt: signs.fingerprint });
    const isUnwell = hasFailed || health?.state === 'faulty' || health?.state === 'waiting';
    // Half of the turns are left for those that are not well.
    const roundMs = Math.max(lookAgainMs.well, 2 * paceMs * this.#subjects.size);
    subject.dueAt = Date.now() + (isUnwell ? lookAgainMs.unwell : roundMs);
    if (isUrgent || subject.isUrgent || JSON.stringify(health) !== JSON.stringify(before)) this.#viewer.onChange();
  }

  async #read(summary: InstallSummary): Promise<{ health?: LiveHealth; hasFailed?: boolean }> {
    const { client, signal } = this.#viewer;
    try {
      const install = await findInstall({ client, signal }, summary);
      const health = install && (await readLiveHealth(install, evaluatorsOf(install.caller, install.record)));
      // The install's page says what this user may not read.
      return { health: health?.state === 'unknown' ? undefined : health };
    } catch (error) {
      // One that cannot be read hides no other, and the list's own watches tell of an outage.
      if (!(error instanceof StrakeError) || signal.aborted) throw error;
      return { hasFailed: true };
    }
  }
}

/** The watches have seen trouble, or have seen none where the last run or a controller reports some. */
function isInDoubt(listing: Listing, { fingerprint }: Signs): boolean {
  const { state } = listing.summary;
  return (
    fingerprint !== '' || (state !== 'deployed' && withHealth(listing, { ...well, isApplied: true }).state !== state)
  );
}

/** What a controller has reported is news from the objects, and needs no second opinion at once. */
function needsLookNow(listing: Listing, signs: Signs): boolean {
  return listing.lastRun ? signs.fingerprint !== '' : isInDoubt(listing, signs);
}

function added(listing: Listing, signs: Signs, position: number): Subject {
  const dueAt = Date.now() + 2 * paceMs * position;
  return { summary: listing.summary, signs, isUrgent: needsLookNow(listing, signs), isBusy: false, dueAt };
}

function updated(subject: Subject, listing: Listing, signs: Signs): Subject {
  const { summary, lastRun } = listing;
  const isVoid = basisOf(summary) !== basisOf(subject.summary);
  subject.isUrgent ||= signs.fingerprint !== subject.signs.fingerprint;
  subject.isUrgent ||= isVoid && (!lastRun || needsLookNow(listing, signs));
  if (isVoid) subject.health = undefined;
  return Object.assign(subject, { summary, signs });
}

/** Until its look is done, and where its objects cannot be read, an install with an ailing object is not called ready. */
function bestKnown({ summary, signs, seenAt, health }: Subject): LiveHealth | undefined {
  const isOpen = health ? health.state === 'well' && seenAt !== signs.fingerprint : summary.state !== 'unhealthy';
  return signs.ailing && isOpen ? { state: 'waiting', cause: `${signs.ailing} is not ready` } : health;
}
