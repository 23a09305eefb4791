// The steps that uninstalling and migrating are made of: patching, waiting, and stopping a controller.
import { formatDuration, type JsonObject, numberAt, objectAt, StrakeError, sleep, stringAt } from '../../base/index.ts';
import { builtin, type KubeClient, type ObjectName, type ResourceType } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { findReplicas, unlessMissing } from './presence.ts';

/** Not the engine's field manager, whose entry on an object is how drift is told. */
export const migrationManager = 'strake-migrate';

/** What a piece of work on the installation needs. */
export interface Work {
  client: KubeClient;
  signal: AbortSignal;
  /** For each wait. */
  waitTimeoutMs: number;
  /** Told of each step as it begins, and of what a wait is for. */
  onStep(message: string): void;
}

const remindEveryMs = 15_000;

/** `obstacle` says what is still in the way, or nothing when the wait is over. */
export async function waitFor(
  work: Work,
  obstacle: () => Promise<string | undefined>,
  wayOn = 'see to that, then run the command again: it goes on where it stopped',
): Promise<void> {
  const began = Date.now();
  let remindAt = began + 1000;
  for (let cause = await obstacle(); cause; cause = await obstacle()) {
    const waitedMs = Date.now() - began;
    if (waitedMs >= work.waitTimeoutMs) {
      throw new StrakeError(`after ${formatDuration(waitedMs)}, ${cause}`, {
        code: 'timeout',
        waysOn: [wayOn],
      });
    }
    if (Date.now() >= remindAt) {
      work.onStep(`waiting ${formatDuration(waitedMs)}: ${cause}`);
      remindAt = Date.now() + remindEveryMs;
    }
    await sleep(Math.min(2000, 100 + waitedMs / 10), work.signal);
  }
}

/** A merge patch, which an object that is gone does not need. */
export async function amend(
  { client, signal }: Work,
  type: ResourceType,
  name: ObjectName,
  body: JsonObject,
  subresource?: string,
): Promise<void> {
  const options = { fieldManager: migrationManager, metadataOnly: true, subresource, signal };
  await client.patch(type, name, { format: 'merge', body }, options).catch(unlessMissing);
}

/** Resolves when its last pod has ended. */
export function stopDeployment(work: Work, name: Required<ObjectName>): Promise<void> {
  const { client, signal } = work;
  return waitFor(work, async () => {
    const deployment = await client.get(builtin.deployment, name, { signal });
    if (!deployment) return undefined;
    const about = `the Deployment ${name.namespace}/${name.name}`;
    if (numberAt(deployment, 'spec', 'replicas') !== 0) {
      await amend(work, builtin.deployment, name, { spec: { replicas: 0 } });
      return `${about} is not scaled to zero`;
    }
    const labels = objectAt(deployment, 'spec', 'selector', 'matchLabels') as Record<string, string> | undefined;
    const pods = await client.list(builtin.pod, { namespace: name.namespace, labels, signal });
    const isIts = ({ metadata }: LiveObject) =>
      metadata.ownerReferences?.some((owner) => owner.name.startsWith(`${name.name}-`));
    const running = pods.filter(isIts).find(({ status }) => !/Succeeded|Failed/.test(stringAt(status, 'phase') ?? ''));
    return running && `the pod ${running.metadata.name} of ${about} has not ended`;
  });
}

/** Also those that run outside the cluster, which only their user can stop. */
export function untilNoReplica(work: Work): Promise<void> {
  return waitFor(work, async () => {
    const [replica] = await findReplicas(work.client, work.signal);
    return replica && `the replica ${replica} still runs; if it is a strake controller run, stop that`;
  });
}
