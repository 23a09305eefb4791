import type { Health, Trouble } from '../../api/index.ts';
import { mapConcurrently, timestamp } from '../../base/index.ts';
import { explain, isPresumedDone, readAgain, type WatchTargets } from '../../deploy/index.ts';
import { assess, isFaulty } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Key, LiveObject } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { CacheEntry } from '../clusters/index.ts';
import { listed, troubleOf } from '../pipeline/index.ts';

/** `faulty`: something has gone wrong, as opposed to taking its time. `idle`: it is listed, and holds nothing up. */
export type Problem = Trouble & { faulty: boolean; idle?: boolean };

/** Objects that the app's identity has just read. */
export type Reads = ReadonlyMap<Key, LiveObject>;

type Member = WatchTargets['members'][number];

interface Finding {
  key: Key;
  cause: string;
  faulty: boolean;
  idle?: boolean;
  live?: LiveObject;
}

/** Judges an app's objects, and reads again only those that have changed or were not well. */
export class HealthChecker {
  readonly #tracked: WatchTargets;
  readonly #mask: Mask;
  readonly #see: (key: Key) => CacheEntry;
  /** The version in which each was last found healthy. */
  readonly #healthy = new Map<Key, string>();

  constructor(tracked: WatchTargets, mask: Mask, see: (key: Key) => CacheEntry) {
    this.#tracked = tracked;
    this.#mask = mask;
    this.#see = see;
  }

  async examine(client: KubeClient, signal: AbortSignal, reads?: Reads): Promise<Problem[]> {
    const { members, rules } = this.#tracked;
    const read = async ({ key, type }: Member) => {
      const [known, seen] = [reads?.get(key), this.#see(key)];
      const isLatest = known && typeof seen !== 'string' && seen.resourceVersion === known.metadata.resourceVersion;
      return isLatest ? known : readAgain(client, type, key, signal);
    };
    const findings = (await mapConcurrently(members, 8, (member) => this.#look(member, read))).flat();
    const unwell = findings.flatMap(({ live }) => live ?? []);
    const explanations = unwell.length > 0 ? await explain(client, unwell, rules, signal) : [];
    const mask = this.#mask;
    if (unwell.length > 0) await mask.complete();
    const byKey = new Map(explanations.map((explanation) => [explanation.key, explanation]));
    return findings
      .map(({ key, cause, faulty, idle }) => {
        const found = mask.fields(byKey.get(key));
        return {
          ...troubleOf(key, found?.cause ?? mask.text(cause), undefined, found?.details),
          faulty: faulty || Boolean(found?.faulty),
          idle,
        };
      })
      .sort((a, b) => Number(b.faulty) - Number(a.faulty) || Number(a.idle ?? false) - Number(b.idle ?? false));
  }

  async #look(member: Member, read: (member: Member) => Promise<LiveObject | undefined>): Promise<Finding[]> {
    const { key, hasHealthRule, selfDeleting } = member;
    const { record, rules } = this.#tracked;
    if (!record.entries.get(key)?.uid) return [{ key, cause: 'it is not applied yet', faulty: false }];
    if (!hasHealthRule || this.#isStillHealthy(key, selfDeleting)) return [];
    const live = await read(member);
    if (!live) return selfDeleting ? this.#lookAtDeletedJob(key) : [{ key, cause: 'it does not exist', faulty: true }];
    const verdict = await assess(live, rules);
    if (verdict.state !== 'ready')
      return [{ key, cause: verdict.cause, faulty: isFaulty(verdict), idle: verdict.state === 'idle', live }];
    this.#healthy.set(key, live.metadata.resourceVersion);
    return [];
  }

  /** A Job that deletes itself does so after a failure too. Only the record still knows how it ended. */
  #lookAtDeletedJob(key: Key): Finding[] {
    const { entries, head } = this.#tracked.record;
    const entry = entries.get(key);
    if (!entry?.selfDeleting || isPresumedDone(entry, head)) return [];
    return [
      {
        key,
        cause: 'it is gone without having been seen to complete',
        faulty: head.revisions.at(-1)?.status === 'failed',
      },
    ];
  }

  #isStillHealthy(key: Key, selfDeleting: boolean): boolean {
    const [seen, version] = [this.#see(key), this.#healthy.get(key)];
    if (typeof seen === 'string') return version !== undefined && selfDeleting && seen === 'absent';
    return seen.resourceVersion === version;
  }
}

/** What has not changed since `before` keeps its wording and its times, so that it costs no write. */
export function healthOf(problems: readonly Problem[], total: number, before: Health | undefined): Health {
  const hasFault = problems.some(({ faulty }) => faulty);
  const state = hasFault ? 'Unhealthy' : problems.some(({ idle }) => !idle) ? 'Progressing' : 'Healthy';
  const [shown, omitted] = listed(problems);
  const troubles = shown.map(({ faulty: _, idle: __, ...trouble }) => {
    const earlier = before?.problems?.find(({ resource }) => resource === trouble.resource);
    return earlier?.cause === trouble.cause
      ? earlier
      : { ...trouble, since: trouble.since ?? earlier?.since ?? timestamp() };
  });
  const ready = total - new Set(problems.map(({ resource }) => resource)).size;
  return { ...inState(state, before), ready, total, problems: troubles.length > 0 ? troubles : undefined, omitted };
}

export function inState(state: Health['state'], before: Health | undefined): Health {
  return { state, since: before?.state === state ? before.since : timestamp() };
}
