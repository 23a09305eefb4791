import { formatDuration, StrakeError, sleep } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Emit } from '../events.ts';
import { type AppRef, describeApp } from '../stamp.ts';
import { hasExpired, holderIsDead } from './lease.ts';
import { findRecord, type StoredRecord } from './store.ts';

const pollMs = 200;
/** A dead run's last requests may still be on their way through the server. */
const settleMs = 500;

/** Reads an app's record at a moment when no other run is writing, waiting for that if need be. */
export async function awaitTurn(
  client: KubeClient,
  app: AppRef,
  { emit, signal, timeoutMs }: { emit: Emit; signal: AbortSignal; timeoutMs: number },
): Promise<StoredRecord | undefined> {
  const since = Date.now();
  let announced: string | undefined;
  for (let buried: string | undefined; ; ) {
    const stored = await findRecord(client, app, signal);
    const { lease, run } = stored?.head ?? {};
    if (!lease || hasExpired(lease, client.serverTime()) || run === buried) return stored;
    const { holder } = lease;
    if (holderIsDead(lease)) {
      buried = run;
    } else if (Date.now() - since >= timeoutMs) {
      const message = `for ${formatDuration(timeoutMs)}, process ${holder.pid} on ${holder.host} has been writing ${describeApp(app)}`;
      throw new StrakeError(message, {
        code: 'timeout',
        waysOn: [{ kind: 'retry', goal: 'let it finish or end it,' }],
      });
    } else if (run !== announced) {
      emit({ type: 'locked', holder, since });
      announced = run;
    }
    await sleep(run === buried ? settleMs : pollMs, signal);
  }
}
