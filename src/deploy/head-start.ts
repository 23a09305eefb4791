import { abortable, sleep } from '../base/index.ts';
import type { Discovery, KubeClient } from '../kube/index.ts';
import type { EarlyReads, RunOptions } from './options.ts';
import { startSurveyEarly } from './plan/reading.ts';
import type { AppRecord } from './record/record.ts';
import { findRecord, type StoredRecord } from './record/store.ts';
import { knowsAll, type Survey } from './survey.ts';

/** A cluster that is slow to answer must not hold up the report of a mistake in the input. */
const patienceMs = 250;

/**
 * Reads an app's record and objects while the caller parses its input, which takes about as long. It serves one plan,
 * and whatever fails here is read again, and reported, by that plan.
 */
export class HeadStart implements EarlyReads {
  readonly #stop = new AbortController();
  #record: Promise<StoredRecord | undefined> | undefined;
  #surveyed: { record: AppRecord; discovery: Discovery; survey: Promise<Survey> | undefined } | undefined;

  /** Resolves once the requests have left, which they cannot do while the thread is parsing. */
  async begin(client: KubeClient, options: Pick<RunOptions, 'app' | 'policy'>, canceled: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([canceled, this.#stop.signal]);
    const read = async () => {
      const [record, discovery] = await Promise.all([
        findRecord(client, options.app, signal),
        client.discover({ signal }),
      ]);
      if (!record || record.head.lease || !knowsAll(discovery, record)) return undefined;
      this.#surveyed = { record, discovery, survey: startSurveyEarly(client, options, { record, discovery, signal }) };
      return record;
    };
    this.#record = read().catch(() => undefined);
    await abortable(this.#record, AbortSignal.timeout(patienceMs)).catch(() => {});
    await sleep(1, signal);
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
}
