// One app's plan as plain JSON, and applying it with no fetch and no render.
import { type Json, leavesOf } from '../../base/index.ts';
import {
  type AppRef,
  type ClusterIdentity,
  type DeployOptions,
  deployApp,
  diffApp,
  findRecord,
  identifyCluster,
  isSameCluster,
  type Proposal,
  progressOf,
  type Snapshot,
  staleError,
} from '../../deploy/index.ts';
import type { ReleaseResult } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type Key, originNamed } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { type InstallCallbacks, type SavedManifests, type SavedState, withUndoPoint } from './desired-state.ts';

export type SavedPlan = SavedState & {
  app: AppRef;
  cluster: ClusterIdentity;
  snapshot: Snapshot;
  /** It may be stored only encrypted. */
  holdsSecrets: boolean;
  /** Which of its texts are secret, for the mask of the run that applies it. */
  secrets: string[];
};

export type SavedCallbacks = Omit<InstallCallbacks, 'expect'> & {
  /** Steps on these objects may have become needless, as when an earlier app of a stack has made a namespace. */
  optional?: readonly Key[];
};

export function secretsIn(state: SavedState, mask: Mask): string[] {
  const plain: Json = JSON.parse(JSON.stringify(state));
  return mask.isEmpty ? [] : [...mask.matchesIn([...new Set(leavesOf(plain))])];
}

/**
 * Throws an error of the code `stale`, which names all that has changed, unless the plan can be applied. It only reads.
 * `begun`: a run has not finished it, and the next one will. `applied`: there is nothing left to do, and no proposal.
 */
export async function checkSavedPlan(
  client: KubeClient,
  saved: SavedPlan,
  callbacks: SavedCallbacks = {},
): Promise<{ progress: 'new' | 'begun' | 'applied'; proposal?: Proposal }> {
  const held = await heldTo(client, saved, callbacks);
  const progress = progressOf(await findRecord(client, saved.app, callbacks.signal), saved.snapshot);
  if (progress === 'applied') return { progress };
  const options =
    saved.format === 'chart'
      ? await (await import('./chart.ts')).savedChartOptions(client, saved, held)
      : { ...held, ...optionsOf(saved) };
  return { progress, proposal: await diffApp(client, options) };
}

/** Writes what the plan says and nothing else. It makes the checks of `checkSavedPlan` itself, before any write. */
export async function applySavedPlan(
  client: KubeClient,
  saved: SavedPlan,
  callbacks: SavedCallbacks = {},
): Promise<ReleaseResult> {
  const held = await heldTo(client, saved, callbacks);
  if (saved.format === 'chart') return (await import('./chart.ts')).applySavedChart(client, saved, held);
  return deployApp(client, { ...withUndoPoint(held, () => saved), ...optionsOf(saved) });
}

async function heldTo(client: KubeClient, saved: SavedPlan, { optional, mask = new Mask(), ...rest }: SavedCallbacks) {
  const { app, cluster, snapshot, secrets } = saved;
  for (const secret of secrets) mask.addCredential(secret);
  if (!isSameCluster(cluster, await identifyCluster(client, app.namespace, rest.signal)))
    throw staleError(app, [`it was made for another cluster, at ${cluster.server}, than the one at ${client.server}`]);
  return { ...rest, mask, expect: { ...snapshot, optional } };
}

function optionsOf({ app, resources, input, policy }: SavedManifests & { app: AppRef }): DeployOptions {
  const origin = originNamed('the plan');
  return { app, policy, input: { ...input, manifests: resources.map((resource) => ({ resource, origin })) } };
}
