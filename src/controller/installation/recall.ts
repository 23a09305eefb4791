import type { DeploySettings } from '../../api/index.ts';
import { stringAt } from '../../base/index.ts';
import { type AppRef, findRecord, recallRevision, type StoredDeploy } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import type { ManifestShipment } from './deployable.ts';

/** What was last deployed, and whether that succeeded. */
export async function recallLast(client: KubeClient, app: AppRef, signal: AbortSignal) {
  const last = (await findRecord(client, app, signal))?.head.revisions.at(-1);
  if (!last || last.parts === 0) return undefined;
  const stored = await recallRevision(client, app, last.number, signal);
  return { recalled: recalled(app, stored), succeeded: last.status === 'succeeded' };
}

/** Gives the shipment under a spec's settings. Its content is the same each time. */
export type Recalled = (settings: DeploySettings) => ManifestShipment;

export function recalled(app: AppRef, stored: StoredDeploy): Recalled {
  const content = { mask: new Mask() };
  return (settings) => ({
    content,
    version: stringAt(stored.input.attachment, 'version'),
    desiredState: () => ({
      app,
      format: 'manifests',
      // Its resources are in their namespaces already.
      input: { ...settings.input, ...stored.input, placement: undefined },
      policy: { ...settings.policy, ...stored.policy },
    }),
  });
}
