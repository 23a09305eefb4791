// Revisions of the engine's history, as candidates to deploy again.

import type { DeploySettings } from '../../api/index.ts';
import { stringAt } from '../../base/index.ts';
import { type AppRef, findRecord, recallRevision, type StoredDeploy } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import type { Candidate } from './deployable.ts';

/** `settings` gives the spec's present ones, which may change while the revision is held. */
export function candidateOf(app: AppRef, stored: StoredDeploy, settings: () => DeploySettings): Candidate {
  return {
    content: { mask: new Mask() },
    version: stringAt(stored.input.attachment, 'version'),
    desiredState() {
      const { input, policy } = settings();
      return {
        app,
        format: 'manifests',
        // The stored resources are in their namespaces already.
        input: { ...input, ...stored.input, placement: undefined },
        policy: { ...policy, ...stored.policy },
      };
    },
  };
}

/** What was last deployed, and whether that succeeded. Undefined if its manifests were not kept. */
export async function recallLast(client: KubeClient, app: AppRef, signal: AbortSignal) {
  const last = (await findRecord(client, app, signal))?.head.revisions.at(-1);
  if (!last || last.parts === 0) return undefined;
  return { stored: await recallRevision(client, app, last.number, signal), succeeded: last.status === 'succeeded' };
}

/** The last revision that succeeded, if a later one has not. A first install has nothing to go back to. */
export async function rollbackTarget(client: KubeClient, app: AppRef, signal: AbortSignal) {
  const revisions = (await findRecord(client, app, signal))?.head.revisions ?? [];
  const good = revisions.findLast(({ status }) => status === 'succeeded');
  return good === revisions.at(-1) ? undefined : good?.number;
}
