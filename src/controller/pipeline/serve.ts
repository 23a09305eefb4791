import { annotations, durationAt, type PipelineStatus } from '../../api/index.ts';
import { parseDuration } from '../../base/index.ts';
import { shortestSyncMs } from '../../installs/index.ts';
import type { Registration, Runtime, Served } from '../runtime/index.ts';
import type { KindDefinition } from './kind.ts';
import { Lifecycle } from './lifecycle.ts';

const urgentAnnotations = [annotations.reconcileRequest, annotations.deletionTimeout];

/** Serves a kind: each of its objects gets a `Lifecycle`, for as long as this replica has it. */
export function servePipeline<Item extends Served, Status extends PipelineStatus>(
  runtime: Runtime,
  definition: KindDefinition<Item, Status>,
): Registration<Item> {
  const urgent = [...urgentAnnotations, ...(definition.urgentAnnotations ?? [])];
  const lifecycles = new Map<string, Lifecycle<Item, Status>>();
  const registration: Registration<Item> = runtime.register<Item>({
    type: definition.type,
    shardOf: definition.shardOf,
    namespaceOf: definition.namespaceOf,
    reconcile(object, run) {
      const { uid } = object.metadata;
      const lifecycle = lifecycles.get(uid) ?? new Lifecycle(object, runtime, definition, registration);
      lifecycles.set(uid, lifecycle);
      return lifecycle.reconcile(object, run);
    },
    dropped: ({ metadata: { uid } }) => lifecycles.get(uid)?.stopWritingStatus(),
    forget({ metadata: { uid } }) {
      lifecycles.get(uid)?.close();
      lifecycles.delete(uid);
    },
    interrupts: ({ metadata: now }, { metadata: then }) =>
      urgent.some((name) => now.annotations?.[name] !== then.annotations?.[name]),
  });
  return registration;
}

export function syncPeriodMs(syncPeriod: string | undefined, defaultMs: number, leastMs = shortestSyncMs): number {
  return Math.max(leastMs, syncPeriod ? durationAt('spec.syncPeriod', syncPeriod) : defaultMs);
}

/** An annotation that cannot be read must not keep a deletion from ending, so the cluster's timeout then stands. */
export function deletionTimeoutMs({ metadata }: Served, { settings }: Runtime): number {
  return parseDuration(metadata.annotations?.[annotations.deletionTimeout] ?? '') ?? settings.deletionTimeoutMs;
}
