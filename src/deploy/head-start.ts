import { abortable, canonicalJson, sleep } from '../base/index.ts';
import type { Discovery, KubeClient } from '../kube/index.ts';
import type { DeployTerms, EarlyReads } from './options.ts';
import { startSurveyEarly } from './plan/reading.ts';
import { loadMemo } from './record/history.ts';
import type { AppRecord } from './record/record.ts';
import { findRecord, type StoredRecord } from './record/store.ts';
import { knowsAll, type Survey, survey } from './survey.ts';
import { findUntouched, type Untouched } from './untouched.ts';

/** A cluster that is slow to answer must not hold up the report of a mistake in the input. */
const patienceMs = 250;

/**
 * Reads an app's record and objects while the caller parses its input, which takes about as long. It serves one plan,
 * and whatever fails here is read again, and reported, by that plan.
 */
export class HeadStart implements EarlyReads {
  /** Set if the input's `memo` is that of the last revision, and deploying it would do nothing. */
  readonly untouched: Promise<Untouched | undefined>;
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal;
  readonly #isRepeat: Promise<boolean>;
  #record: Promise<StoredRecord | undefined> | undefined;
  #surveyed: { record: AppRecord; discovery: Discovery; survey: Promise<Survey> | undefined } | undefined;

  constructor(client: KubeClient, terms: DeployTerms, canceled: AbortSignal) {
    const signal = AbortSignal.any([canceled, this.#stop.signal]);
    this.#signal = signal;
    const reading = this.#read(client, terms).catch(() => undefined);
    this.#record = reading.then((found) => found?.record);
    this.#isRepeat = reading.then((found) => found?.repeated !== undefined);
    this.untouched = reading
      .then(
        async (found) =>
          found?.repeated && findUntouched(client, terms, { ...found, surveyed: await found.repeated }, signal),
      )
      .catch(() => undefined);
  }

  /**
   * Whether the input is known to be the last revision's, so that its parse can wait for `untouched`. It resolves once the
   * requests have left, which they cannot do while the thread is parsing.
   */
  async isRepeat(): Promise<boolean> {
    const isRepeat = await abortable(this.#isRepeat, AbortSignal.timeout(patienceMs)).catch(() => false);
    await sleep(1, this.#signal);
    return isRepeat;
  }

  /** The record, unless there is none, another run was writing it, or it has been taken before. */
  takeRecord(): Promise<StoredRecord | undefined> | undefined {
    const record = this.#record;
    this.#record = undefined;
    return record;
  }

  /** The survey, if it was made of this very record and discovery. */
  takeSurvey({ entries }: AppRecord, { types }: Discovery): Promise<Survey> | undefined {
    const { record, discovery, survey } = this.#surveyed ?? {};
    this.#surveyed = undefined;
    return record?.entries === entries && discovery?.types === types ? survey : undefined;
  }

  /** Ends the reads that are under way, so that the process can end. */
  abandon(): void {
    this.#stop.abort();
  }

  async #read(client: KubeClient, terms: DeployTerms) {
    const signal = this.#signal;
    const [record, discovery] = await Promise.all([findRecord(client, terms.app, signal), client.discover({ signal })]);
    if (!record || record.head.lease || !knowsAll(discovery, record)) return undefined;
    const isRepeat = await hasMemo(client, record, terms.input.memo, signal);
    const basis = { record, discovery, signal };
    const surveying = startSurveyEarly(client, terms, basis) ?? (isRepeat ? survey(client, basis) : undefined);
    this.#surveyed = { record, discovery, survey: surveying };
    return { record, discovery, repeated: isRepeat ? surveying : undefined };
  }
}

async function hasMemo(client: KubeClient, { head }: AppRecord, memo: object | undefined, signal: AbortSignal) {
  const last = head.revisions.at(-1);
  if (!memo || last?.status !== 'succeeded') return false;
  return canonicalJson(await loadMemo(client, head, last, signal)) === canonicalJson(memo);
}
