import type { Release } from '../../api/index.ts';
import { releaseNameOf } from '../../api/index.ts';
import { isSignedRecord } from '../../helm/index.ts';
import { builtin } from '../../kube/index.ts';
import type { Registration, Runtime } from '../runtime/index.ts';

/** Runs a Release in the controller's own cluster when Helm's program has been at its records, which drift need not show. */
export function watchHelmsRecords(runtime: Runtime, registrations: readonly Registration<Release>[]): void {
  runtime.informer(builtin.secret, { metadataOnly: true, labels: { owner: 'helm' } }).onChange((after, before) => {
    const record = after ?? before;
    if (!record) return;
    const { namespace, labels = {} } = record.metadata;
    const hasChanged = !after || (!isSignedRecord(after) && labels.status !== before?.metadata.labels?.status);
    if (!hasChanged || labels.status === 'superseded') return;
    for (const { store, enqueue } of registrations) {
      for (const release of store.list()) {
        const { metadata, status } = release;
        const its = status?.release ?? releaseNameOf(release);
        if (status && its.namespace === namespace && its.name === labels.name && !metadata.deletionTimestamp)
          enqueue(metadata, `Helm's record was ${after ? 'written' : 'deleted'}`);
      }
    }
  });
}
