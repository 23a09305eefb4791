import { type AppRecord, addHistory } from '../../deploy/index.ts';
import { addSpecSecrets, type Install } from '../../installs/index.ts';
import { Mask } from '../../mask/index.ts';

/** The secrets of an install's inputs and revisions, as far as the user may read them. A page keeps one for its looks. */
export class KnownSecrets {
  #last: { run: string | undefined; mask: Mask } | undefined;

  /** A new mask each time, so that what a look adds goes with it. The rest is read again once a run has written. */
  async maskFor(install: Install, record: AppRecord | undefined): Promise<Mask> {
    const run = record?.head.run;
    if (!this.#last || this.#last.run !== run) {
      const known = new Mask();
      for (const name of [install.summary.name, install.summary.namespace]) known.allowName(name);
      await addSpecSecrets(known, install);
      if (record) addHistory(known, install.client, record);
      this.#last = { run, mask: known };
    }
    const known = this.#last.mask;
    await known.complete();
    return new Mask().include(known);
  }
}
