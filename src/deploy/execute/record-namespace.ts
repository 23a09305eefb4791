import { hasStatus, type KubeClient } from '../../kube/index.ts';
import type { DeployPlan } from '../plan/plan-deploy.ts';
import { namespaceKey } from '../plan/wanted.ts';
import { fieldManager } from '../stamp.ts';
import type { Composer } from './composer.ts';
import { createOnly } from './composer.ts';
import { refusalOf } from './refusal.ts';

/**
 * Creates the namespace of a new app's record, if the manifests bring it. This is the one create that comes before the
 * intent, since the intent needs a place. It can leave no orphan: that namespace is never deleted.
 */
export async function makeRecordNamespace(
  client: KubeClient,
  { steps, state }: DeployPlan,
  composer: Composer,
  signal: AbortSignal,
): Promise<void> {
  const step = steps.find(({ entry }) => entry.key === namespaceKey(state.owner.app.namespace));
  if (step?.action !== 'create') return;
  const object = createOnly(composer.forCreate(step));
  await client.apply(step.want.type, object, { fieldManager, signal }).catch((error) => {
    if (!hasStatus(error, 409)) throw refusalOf(error, step.want);
  });
}
