import { messageOf } from '../../base/index.ts';
import { type AppRef, type DeployOptions, findRecord, replaceMemo } from '../../deploy/index.ts';
import { isRenderMemo, recallRendered } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Resolved } from '../../sources/index.ts';
import type { Deployed } from '../pipeline/index.ts';
import type { Run } from '../runtime/index.ts';

/** Reads the memo of one App's last revision, and keeps it current where a render makes no new revision. */
export class Memos {
  #stored: { revision: number | undefined; memo: object | undefined } | undefined;

  async recall(
    client: KubeClient,
    app: AppRef,
    describe: (resolved: readonly Resolved[]) => string,
    signal: AbortSignal,
  ): Promise<Deployed | undefined> {
    const last = await recallRendered(client, app, signal);
    if (!last) return undefined;
    const { number, description, resources } = last;
    const memo = isRenderMemo(last.memo) ? last.memo : undefined;
    this.#stored = { revision: number, memo };
    return {
      revision: resources && { number, resources, memo },
      isFrom: (resolved) => describe(resolved) === description,
    };
  }

  /** After a deploy that ended as `revision`. The engine has stored the memo if that is a new one. */
  async settle(client: KubeClient, options: DeployOptions, revision: number | undefined, run: Run): Promise<void> {
    const { app } = options;
    const { memo, historyFirst } = options.input;
    const { prune, filter } = options.policy;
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
