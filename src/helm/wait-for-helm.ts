// Helm takes no lease. A record that says "under way" is all that shows a run of it, and a killed run leaves the same.
import { formatDuration, sleep } from '../base/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Key, keyOf } from '../manifest/index.ts';
import { secretNameOf } from './helm-record.ts';
import { HelmHistory, type HelmRevision } from './history.ts';
import type { ReleaseOptions } from './options.ts';

/** As long as one of Strake's own leases outlasts its holder. */
const patienceMs = 15_000;
const pollMs = 250;

/** Reads Helm's records once Helm has finished with them, or has been silent for so long that it is taken for dead. */
export async function waitForHelm(client: KubeClient, options: ReleaseOptions): Promise<HelmHistory> {
  const { release, signal, onEvent } = options;
  let wait: { revision: HelmRevision; key: Key; since: number } | undefined;
  for (; ; await sleep(pollMs, signal)) {
    const history = await HelmHistory.read(client, release, signal);
    const revision = history.revisions.at(-1);
    if (wait && (revision?.version !== wait.revision.version || revision.writtenAt !== wait.revision.writtenAt)) {
      onEvent?.({ type: 'ready', key: wait.key });
      wait = undefined;
    }
    // Helm's clock may be ahead of the server's.
    const silentMs = Math.max(client.serverTime() - (revision?.writtenAt ?? 0), wait ? Date.now() - wait.since : 0);
    if (!revision || !isUnderWayInHelm(revision) || silentMs >= patienceMs) {
      if (wait) onEvent?.({ type: 'ready', key: wait.key });
      return history;
    }
    if (wait) continue;
    const key = keyOf({ group: '', kind: 'Secret', ...secretNameOf(release, revision.version) });
    wait = { revision, key, since: Date.now() };
    const cause = `Helm is at work (${revision.status}); after ${formatDuration(patienceMs)} of silence it is taken for dead`;
    onEvent?.({ type: 'waiting', key, since: wait.since, cause, details: [] });
  }
}

function isUnderWayInHelm({ status, signed }: HelmRevision): boolean {
  return !signed && (status === 'uninstalling' || status.startsWith('pending-'));
}
