import { annotations, carvel } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { alreadyExists, builtin, type KubeClient } from '../../kube/index.ts';
import { pause, runRequest } from '../objects/controls.ts';
import { follow, type Settled } from '../objects/follow.ts';
import { fieldManager, patchTarget } from '../objects/target.ts';
import { deployAccess, type Observed } from './access.ts';
import type { PackageInstallPlan } from './draft.ts';
import { deleteSecret, overlaysAnnotation, writeSecret } from './secrets.ts';

const pauseTimeoutMs = 10_000;

/** Writes the rights, the Secrets and the install, and asks for a run. Repeating it finishes one that was cut short. */
export async function applyPackageInstall(
  client: KubeClient,
  plan: PackageInstallPlan,
  signal: AbortSignal,
): Promise<void> {
  const { target, live, install, change, access } = plan;
  if (access) await deployAccess(client, access, 'widen', { signal });
  if (live) await update(client, plan, signal);
  else {
    await writeSecrets(client, plan, signal);
    await client.create(carvel.packageInstall, install, { fieldManager, signal });
  }
  if (change.spec.values === null) await deleteSecret(client, target, 'values', signal);
  if (change.metadata.annotations[overlaysAnnotation] === null) await deleteSecret(client, target, 'overlays', signal);
}

async function writeSecrets(
  client: KubeClient,
  { target, secrets }: PackageInstallPlan,
  signal: AbortSignal,
): Promise<void> {
  for (const secret of secrets) await writeSecret(client, target, secret, signal);
}

/** A changed Secret starts a run at once. A pause keeps the old version from being deployed with the new one's values. */
async function update(client: KubeClient, plan: PackageInstallPlan, signal: AbortSignal): Promise<void> {
  const { target, live, change, secrets } = plan;
  const movesOn = live?.status?.version !== undefined && live.status.version !== plan.package.spec.version;
  const pauses = !live?.spec.paused && (secrets.length > 1 || (secrets.length > 0 && movesOn));
  const resume = pauses ? { paused: null } : {};
  try {
    if (pauses) await pauseApp(client, plan, signal);
    await writeSecrets(client, plan, signal);
    const metadata = { uid: live?.metadata.uid, annotations: { ...change.metadata.annotations, ...runRequest() } };
    await patchTarget(client, target, { metadata, spec: { ...change.spec, ...resume } }, signal);
  } catch (error) {
    // Without the signal, which may be the very reason.
    if (pauses) await patchTarget(client, target, { spec: resume }).catch(() => {});
    throw error;
  }
}

async function pauseApp(client: KubeClient, { target }: PackageInstallPlan, signal: AbortSignal): Promise<void> {
  await pause(client, target, signal);
  const options = { signal, timeoutMs: pauseTimeoutMs };
  await follow(client, { ...target, kind: 'app' }, (app) => !app || app.spec.paused || undefined, options).catch(
    (error) => {
      // With no controller at work there is no run to hold back.
      if (!(error instanceof StrakeError && (error.code === 'timeout' || error.code === 'forbidden'))) throw error;
    },
  );
}

/** Once the planned version runs, takes back what only the way there needed: rights, and leave to downgrade. */
export async function tidyPackageInstall(
  client: KubeClient,
  { target, live, change, access, package: planned }: PackageInstallPlan,
  { outcome, object }: Settled<'packageInstall'>,
  run: Observed,
): Promise<void> {
  if (outcome !== 'succeeded' || object.status?.lastSucceededVersion !== planned.spec.version) return;
  if (access && access.held.length > 0) await deployAccess(client, access, 'narrow', run);
  const { downgradable } = annotations;
  if (downgradable in change.metadata.annotations && live?.metadata.annotations?.[downgradable] === undefined) {
    await patchTarget(client, target, { metadata: { annotations: { [downgradable]: null } } }, run.signal);
  }
}

/** Makes the namespace, unless it exists. It belongs to nobody, and is never deleted by Strake. */
export async function ensureNamespace(
  client: KubeClient,
  metadata: { name: string; labels?: Record<string, string> },
  signal?: AbortSignal,
): Promise<void> {
  if (await client.get(builtin.namespace, metadata, { metadataOnly: true, signal })) return;
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata };
  await client.create(builtin.namespace, namespace, { fieldManager, signal }).catch((error) => {
    if (!alreadyExists(error)) throw error;
  });
}
