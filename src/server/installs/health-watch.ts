import { appendTo, groupBy, mapConcurrently, StrakeError, sleep } from '../../base/index.ts';
import {
  findInstall,
  type InstallSummary,
  idOf,
  type Listing,
  type LiveHealth,
  readLiveHealth,
  withHealth,
} from '../../installs/index.ts';
import { evaluatorsOf } from '../evaluators.ts';
import type { Mirror, Scope, Viewer } from './mirror.ts';
import { Refresher } from './refresh.ts';
import { type Sign, watchWorkloads } from './workload-signs.ts';

/** A list of up to this many is looked at whole as soon as it opens. */
const shortList = 50;
const parallelLooks = 4;
/** The least time between two routine looks, at whichever installs. */
const paceMs = 1000;
const lookAgainMs = { unwell: 5000, well: 15_000 };

interface Subject {
  summary: InstallSummary;
  /** Its workloads, and what ails each. */
  signs: string;
  /** The signs as they were when `health` was read. */
  signsSeen?: string;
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
 * The health of a list's installs, from their live objects. An install is looked at as soon as one of its workloads
 * changes in health. For its other objects, the installs are looked at in turn, at a pace that does not grow with the list.
 */
export class HealthWatch {
  readonly #viewer: Viewer;
  readonly #scope: Scope;
  readonly #urgency: Refresher;
  #workloads: Mirror<Sign>[] | undefined;
  #subjects = new Map<string, Subject>();

  constructor(viewer: Viewer, scope: Scope) {
    this.#viewer = viewer;
    this.#scope = scope;
    this.#urgency = new Refresher(viewer.client, viewer.signal);
    Promise.all([this.#urgency.run(() => this.#lookAtUrgent()), this.#lookInTurn()]).catch(
      (error) => viewer.signal.aborted || viewer.onError(error),
    );
  }

  /** The installs with their health as far as it is known. `parts` are the listings that they were combined from. */
  judge(installs: readonly Listing[], parts: readonly Listing[]): readonly Listing[] {
    if (installs.length > 0) this.#workloads ??= watchWorkloads(this.#viewer, this.#scope);
    if (!this.#workloads?.every(({ isSettled }) => isSettled)) return installs;
    const signsOf = signsByInstall(
      this.#workloads.flatMap(({ items }) => items),
      parts,
    );
    const before = this.#subjects;
    this.#subjects = new Map();
    const judged = installs.map((listing, position) => {
      const signs = signsOf(listing);
      const known = before.get(listing.summary.id);
      const subject = known ? updated(known, listing, signs) : added(listing, signs, position, installs.length);
      this.#subjects.set(listing.summary.id, subject);
      return { ...listing, summary: withHealth(listing, bestKnown(subject, signs)) };
    });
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
    if (basisOf(subject.summary) === basisOf(summary)) Object.assign(subject, { health, signsSeen: signs });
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

function signsByInstall(signs: readonly Sign[], parts: readonly Listing[]): (install: Listing) => Sign[] {
  const byOwner = groupBy(signs, ({ owner }) => owner);
  const partIds = new Map<string, string[]>();
  for (const { summary, partOf = [] } of parts) for (const whole of partOf) appendTo(partIds, idOf(whole), summary.id);
  return ({ summary: { id }, release }) => {
    const owners = [id, ...(partIds.get(id) ?? []), ...(release ? [idOf({ kind: 'helm', ...release })] : [])];
    return [...new Set(owners)].flatMap((owner) => byOwner.get(owner) ?? []);
  };
}

const textOf = (signs: readonly Sign[]) =>
  signs
    .map(({ name, symptom }) => `${name} ${symptom}`)
    .sort()
    .join();

function added({ summary, lastRun }: Listing, signs: readonly Sign[], position: number, count: number): Subject {
  const isInDoubt = signs.some(({ symptom }) => symptom) || (!lastRun && summary.state === 'failed');
  const dueAt = Date.now() + 2 * paceMs * position;
  return { summary, signs: textOf(signs), isUrgent: isInDoubt || count <= shortList, isBusy: false, dueAt };
}

function updated(subject: Subject, { summary, lastRun }: Listing, signs: readonly Sign[]): Subject {
  const isVoid = basisOf(summary) !== basisOf(subject.summary);
  const text = textOf(signs);
  // What a controller has just reported is news from the objects, and needs no second opinion at once.
  const needsLook = isVoid && (!lastRun || signs.some(({ symptom }) => symptom));
  subject.isUrgent ||= needsLook || text !== subject.signs;
  if (isVoid) subject.health = undefined;
  return Object.assign(subject, { summary, signs: text });
}

/** Until its turn has come, and where its objects cannot be read, an install with an ailing workload is not called ready. */
function bestKnown(subject: Subject, signs: readonly Sign[]): LiveHealth | undefined {
  const { summary, health } = subject;
  const ailing = signs.find(({ symptom }) => symptom);
  const isOpen = health
    ? health.state === 'well' && subject.signsSeen !== subject.signs
    : summary.state !== 'unhealthy';
  return ailing && isOpen ? { state: 'waiting', cause: `${ailing.name} is not ready` } : health;
}
