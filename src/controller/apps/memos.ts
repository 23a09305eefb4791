import { messageOf } from '../../base/index.ts';
import { findRecord, replaceMemo, type StoredRecord } from '../../deploy/index.ts';
import { type DesiredManifests, isRenderMemo, recallRendered } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { ReconcileRun } from '../runtime/index.ts';

/** Keeps the memo of one App's last revision current where a render makes no new revision. */
export class Memos {
  #stored: { revision: number | undefined; memo: object | undefined } | undefined;
  #recalledFrom: StoredRecord | undefined;

  readonly recall: typeof recallRendered = async (client, app, signal) => {
    const last = await recallRendered(client, app, signal);
    if (last) this.#stored = { revision: last.number, memo: isRenderMemo(last.memo) ? last.memo : undefined };
    this.#recalledFrom = last?.number === last?.record.head.revisions.at(-1)?.number ? last?.record : undefined;
    return last;
  };

  /** The record that `recall` has just read, if it gave that record's last revision. It is given once. */
  takeRecord(): StoredRecord | undefined {
    const record = this.#recalledFrom;
    this.#recalledFrom = undefined;
    return record;
  }

  /** The engine has stored the memo if the deploy made a new revision. */
  async settle(client: KubeClient, desired: DesiredManifests, revision: number | undefined, run: ReconcileRun) {
    const { app, input, policy } = desired;
    const { memo, historyFirst } = input;
    const { prune, filter } = policy;
    const stored = this.#stored;
    // A render that can be repeated is not worth a write to a revision that has no memo.
    const isStale = stored?.revision === revision && stored?.memo !== memo && (stored?.memo || historyFirst);
    // A deploy of a part makes no revision for having less in it, so the stored one may not be this render.
    if (isStale && memo && prune !== false && !filter) {
      try {
        const head = (await findRecord(client, app, run.signal))?.head;
        const last = head?.revisions.find(({ number }) => number === revision);
        if (head && last) await replaceMemo(client, head, last, memo, run.signal);
      } catch (error) {
        run.log.debug({ cause: messageOf(error) }, "the revision's memo cannot be brought up to date");
        return;
      }
    }
    this.#stored = { revision, memo };
  }
}
