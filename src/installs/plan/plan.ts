// Plans and runs a desired state, of manifests or of a chart.
import { leavesOf } from '../../base/index.ts';
import { deployApp, diffApp, identifyCluster, type Preview } from '../../deploy/index.ts';
import type { ReleaseResult, ReleaseSummary } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import {
  type DesiredManifests,
  type DesiredState,
  type InstallCallbacks,
  type SavedState,
  withUndoPoint,
} from './desired-state.ts';
import { type SavedPlan, secretsIn } from './saved-plan.ts';

/** What a deploy would do. */
export interface Plan extends Preview {
  /** The app's own objects, as rendered. */
  manifests: readonly Manifest[];
  /** The CRDs that the run makes or upgrades first, and that are shared with other apps. */
  prerequisites: readonly Manifest[];
  /** For a chart. */
  release?: ReleaseSummary;
  /**
   * Deploys what was rendered for this plan. The cluster is looked at again, so only `expect` holds the run to the
   * plan's changes. Without it, a chart is rendered again if its release has had a revision since.
   */
  run(callbacks?: InstallCallbacks): Promise<ReleaseResult>;
  save(): Promise<SavedPlan>;
}

/** A plan before it can be saved. */
type Draft = Omit<Plan, 'save'> & {
  state(): SavedState;
  /** It has secret inputs, or hooks that are Secrets. */
  hasSecretParts?: boolean;
};

/** Helm's part is loaded only for a chart. */
const charts = () => import('./chart.ts');

/** It writes nothing and waits for no other run. */
export async function planInstall(
  client: KubeClient,
  desired: DesiredState,
  callbacks: InstallCallbacks = {},
): Promise<Plan> {
  const mask = callbacks.sources?.mask ?? callbacks.mask ?? new Mask();
  const masked = { ...callbacks, mask };
  const { state, hasSecretParts, ...draft }: Draft =
    desired.format === 'chart'
      ? await (await charts()).planChart(client, desired, masked)
      : await planManifests(client, desired, masked);
  const { app } = desired;
  const { evaluators, sources, limits } = callbacks;
  return {
    ...draft,
    run: (own) => draft.run({ mask, evaluators, sources, limits, ...own }),
    async save() {
      const [snapshot, cluster] = await Promise.all([
        draft.snapshot(),
        identifyCluster(client, app.namespace, callbacks.signal),
        mask.complete(),
      ]);
      const saved = state();
      const secrets = secretsIn(saved, mask);
      // A secret value can be too short or too common for the mask to know it.
      const holdsSecrets = secrets.length > 0 || hasSecretParts || draft.manifests.some(isFilledSecret);
      return { app, cluster, snapshot, ...saved, secrets, holdsSecrets };
    },
  };
}

/** Makes the cluster hold the desired state. With `expect`, it writes nothing unless its plan is that one. */
export async function deployInstall(
  client: KubeClient,
  desired: DesiredState,
  callbacks: InstallCallbacks = {},
): Promise<ReleaseResult> {
  if (desired.format === 'chart') return (await charts()).deployChart(client, desired, callbacks);
  return deployApp(client, { ...withUndoPoint(callbacks, () => desired), ...desired });
}

async function planManifests(
  client: KubeClient,
  desired: DesiredManifests,
  callbacks: InstallCallbacks,
): Promise<Draft> {
  // A memo would confirm a guess at a secret input, and a saved plan need not be encrypted.
  const { manifests, phases, memo: _, ...input } = desired.input;
  return {
    ...(await diffApp(client, { ...callbacks, ...desired })),
    manifests,
    prerequisites: phases?.prerequisites ?? [],
    run: (own) => deployInstall(client, desired, own),
    state() {
      if (phases) throw new Error('only a chart can have hooks in a saved plan');
      return {
        format: 'manifests',
        resources: manifests.map(({ resource }) => resource),
        input,
        policy: desired.policy,
      };
    },
  };
}

function isFilledSecret({ resource: { kind, data, stringData } }: Manifest): boolean {
  return kind === 'Secret' && leavesOf([data ?? {}, stringData ?? {}]).length > 0;
}
