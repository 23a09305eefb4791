import { StrakeError } from '../error.ts';
import { formatDuration } from '../time.ts';
import { RecentUse } from './recent-use.ts';

const capacityMs = 30_000;
const firstPauseMs = 60_000;
const longestPauseMs = 16 * 60_000;
const everyJob = '*';

interface Pause {
  error: StrakeError;
  lengthMs: number;
  endsAt: number;
}

/**
 * The processor time of one app's templates, checks and rules together. Once that is used up they all fail at once for
 * a while, as does one kind of job after it has hit a limit of its own. Each further pause is twice as long.
 */
export class Budget {
  #used = new RecentUse();
  readonly #pauses = new Map<string, Pause>();

  /** Deducts processor time. Gives the error to stop the job with, if that was more than the app had left. */
  charge(ms: number): StrakeError | undefined {
    if (this.#used.add(ms) <= capacityMs) return undefined;
    this.#used = new RecentUse();
    const message = `the app's templates, checks and rules have used up their ${formatDuration(capacityMs)} of processor time`;
    const waysOn = ['make them cheaper, apply them to fewer objects, or split the app'];
    return this.#pause(everyJob, new StrakeError(message, { code: 'limit', waysOn }));
  }

  /** Does the work, unless jobs of this kind are paused. */
  async attempt<Result>(kind: string, work: () => Promise<Result>): Promise<Result> {
    const refusal = this.#refusal(kind);
    if (refusal) throw refusal;
    try {
      return await work();
    } catch (error) {
      const isLimit = error instanceof StrakeError && error.code === 'limit';
      throw isLimit ? (this.#refusal(kind) ?? this.#pause(kind, error)) : error;
    }
  }

  #refusal(kind: string): StrakeError | undefined {
    const pauses = [this.#pauses.get(everyJob), this.#pauses.get(kind)];
    return pauses.find((pause) => pause && performance.now() < pause.endsAt)?.error;
  }

  #pause(kind: string, { message, code, at, details, waysOn }: StrakeError): StrakeError {
    const [last, now] = [this.#pauses.get(kind), performance.now()];
    const isRepeat = last !== undefined && now < last.endsAt + longestPauseMs;
    const lengthMs = isRepeat ? Math.min(2 * last.lengthMs, longestPauseMs) : firstPauseMs;
    const retry = `it is tried again after ${formatDuration(lengthMs)}, or as soon as the app is changed`;
    const error = new StrakeError(message, { code, at, details, waysOn: [...waysOn, retry] });
    this.#pauses.set(kind, { error, lengthMs, endsAt: now + lengthMs });
    return error;
  }
}
