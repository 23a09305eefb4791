import { backoffMs, sleep } from '../../base/index.ts';
import { ApiError, hasStatus } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { isSecret } from '../kinds.ts';
import { conflictError } from '../ownership/conflict.ts';
import { findKeepers } from '../ownership/keepers.ts';
import { tenureFor } from '../ownership/policy.ts';
import { type ApplyStep, phaseOf } from '../plan/step.ts';
import { madeNamespace } from '../plan/wanted.ts';
import type { Entry } from '../record/record.ts';
import { isStillOurs } from '../stamp.ts';
import { readAgain } from './read.ts';
import { isInvalid, isStale, mayRefuseCreateOnly, refusalOf } from './refusal.ts';
import { untilGone } from './remove.ts';
import { putBack, removeForReplacement } from './replace.ts';
import { type ApplyContext, keepsChanging, mostConflicts, writePastWebhooks } from './step-context.ts';
import { hasOutdatedManagers, rewriteManagerVersions, sendCreate, sendUpdate } from './write.ts';

export interface Applied {
  live: LiveObject;
  entry: Entry;
  /** Undefined if the object turned out to be someone else's that may be used as it is. */
  action: 'create' | 'update' | 'adopt' | 'replace' | undefined;
}

/** The server's caches take a moment to learn of what the run has just made. */
const lagMs = 4000;
const notYetKnown = /serviceaccount "[^"]*" not found|no PriorityClass with name|RuntimeClass "[^"]*" not found/;
const notYetFreed = /exceeded quota|already allocated|already defined/;

/** Brings one object to what the manifest says, whatever has happened to it since it was observed. */
export class ObjectWrite {
  readonly #run: ApplyContext;
  readonly #onHeldUp: () => void;
  #step: ApplyStep;
  #live: LiveObject | undefined;
  #action: Applied['action'];
  #createByPost = false;
  #versionsRewritten = false;
  #madeWay = false;
  /** The object that has been deleted to make room for this one. */
  #replaced: LiveObject | undefined;

  constructor(run: ApplyContext, step: ApplyStep, onHeldUp: () => void) {
    this.#run = run;
    this.#step = step;
    this.#onHeldUp = onHeldUp;
    this.#live = step.action === 'create' ? undefined : step.live;
    this.#action = step.action;
  }

  async complete(): Promise<Applied> {
    const step = this.#step;
    const { want } = step;
    if (step.action === 'create' && step.terminating) await untilGone(this.#run, want.type, step.terminating);
    let firstRefusal: number | undefined;
    for (let conflicts = 0, attempt = 0; ; attempt++) {
      try {
        const doomed =
          step.action !== 'create' && step.replaces && this.#action === step.action ? this.#live : undefined;
        if (!doomed) {
          const live = await writePastWebhooks(this.#run, want.key, (signal) => this.#send(signal), this.#onHeldUp);
          return { live, entry: this.#step.entry, action: this.#action };
        }
        if (++conflicts > mostConflicts) throw keepsChanging(doomed, want.key);
        await this.#replace();
      } catch (error) {
        firstRefusal ??= Date.now();
        if (isStale(error)) {
          if (this.#live && ++conflicts > mostConflicts) throw keepsChanging(this.#live, want.key);
          if (attempt > 1) await sleep(backoffMs(attempt, 5, 500), this.#run.signal);
          const shared = await this.#lookAgain(error);
          if (shared) return shared;
        } else if (this.#mayBeLag(error) && Date.now() - firstRefusal < lagMs) {
          await sleep(backoffMs(attempt, 50, 500), this.#run.signal);
        } else if (await this.#remedy(error)) {
          firstRefusal = undefined;
        } else {
          if (this.#replaced && error instanceof ApiError) await putBack(this.#run, want, this.#replaced);
          throw refusalOf(error, want);
        }
      }
    }
  }

  #send(signal: AbortSignal): Promise<LiveObject> {
    const [run, step, live] = [this.#run, this.#step, this.#live];
    // The reply for a Secret shows whether a webhook has filled it in.
    const options = { metadataOnly: !run.needsBody(step.want) && !isSecret(step.want.type), signal };
    return live ? sendUpdate(run, step, live, options) : sendCreate(run, step, this.#createByPost, options);
  }

  /** Reads the object again and decides anew whose it is. Returns early if it turns out to be one to share. */
  async #lookAgain(error: unknown): Promise<Applied | undefined> {
    const run = this.#run;
    const { want, entry } = this.#step;
    const seen = this.#live;
    const live = await readAgain(run.client, want.type, want.key, run.signal);
    this.#live = live;
    if (!live || live.metadata.deletionTimestamp) {
      // A server that refuses the create-only apply of an absent object does not know that idiom.
      if (!live && !seen && this.#createByPost) throw refusalOf(error, want);
      this.#createByPost ||= !live && !seen;
      if (live) await untilGone(run, want.type, live);
      this.#startOver('create');
      return undefined;
    }
    if (phaseOf(this.#step) === 'prerequisite') return { live, entry, action: undefined };
    if (isStillOurs(seen, live, run.record.head)) return undefined;

    const keeper = (await findKeepers(run.client, [live], run.signal, run.options.predecessor)).get(want.key);
    const inOwnNamespace = madeNamespace(want.identity.namespace, run.record);
    const tenure = tenureFor(run.policy, {
      live,
      keeper,
      inOwnNamespace,
      updateIfPresent: want.directives.updateIfPresent,
    });
    if (tenure === 'conflict') throw conflictError([{ live, keeper }], run.policy);
    this.#step = { ...this.#step, entry: { ...entry, tenure } };
    if (tenure === 'shared') return { live, entry: this.#step.entry, action: undefined };
    this.#action = 'adopt';
    // The stamp must not land while the stored intent still says that we made it.
    run.record.entries.set(want.key, this.#step.entry);
    await run.write(() => run.saveRecord());
    return undefined;
  }

  #mayBeLag(error: unknown): boolean {
    if (!(error instanceof ApiError)) return false;
    const newSchema = this.#run.types.crdOf(this.#step.want.type) && [400, 404, 405, 422, 500].includes(error.status);
    const isFreed = (this.#replaced || this.#step.displaces) && notYetFreed.test(error.serverMessage);
    return Boolean(newSchema || isFreed || this.#madeWay) || notYetKnown.test(error.serverMessage);
  }

  /** Tries what can cure a refusal; false if nothing can. */
  async #remedy(error: unknown): Promise<boolean> {
    const live = this.#live;
    if (!(error instanceof ApiError)) return false;
    if (await this.#run.makeWay?.(this.#step.want, error.serverMessage)) {
      this.#madeWay = true;
      return true;
    }
    if (!live) {
      const refusesIdiom = !this.#createByPost && mayRefuseCreateOnly(error);
      this.#createByPost ||= refusesIdiom;
      return refusesIdiom;
    }
    if (isInvalid(error) && this.#strategy()?.endsWith('replace') && this.#action !== 'replace') {
      await this.#replace();
      return true;
    }
    const { want } = this.#step;
    if (!hasStatus(error, 500) || !hasOutdatedManagers(want, live) || this.#versionsRewritten) return false;
    this.#versionsRewritten = true;
    this.#live = await this.#run.write((signal) => rewriteManagerVersions(this.#run.client, want, live, signal));
    return true;
  }

  async #replace(): Promise<void> {
    this.#replaced = this.#live && (await removeForReplacement(this.#run, this.#step, this.#live));
    if (this.#replaced) this.#startOver('replace');
    else await this.#lookAgain(undefined);
  }

  #startOver(action: 'create' | 'replace'): void {
    this.#live = undefined;
    if (this.#action !== 'replace') this.#action = action;
    this.#step = { ...this.#step, entry: { ...this.#step.entry, tenure: 'created' } };
  }

  #strategy() {
    return this.#step.want.directives.updateStrategy ?? this.#run.options.policy.defaultUpdateStrategy;
  }
}
