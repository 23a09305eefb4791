import type { DeployOptions } from '../deploy/index.ts';
import type { Manifest } from '../manifest/index.ts';
import type { Chart, ChartValues, ProgramContext, ValuesFile } from '../render/index.ts';

/** Names a release as Helm does. Its objects go to that namespace unless they name another. */
export type ReleaseName = { name: string; namespace: string };

/** The engine's options that mean the same for a release. */
type EngineOptions = Omit<
  DeployOptions,
  | 'manifests'
  | 'placement'
  | 'phases'
  | 'journal'
  | 'predecessor'
  | 'filter'
  | 'keepGoingAfter'
  | 'prune'
  | 'allowEmpty'
  | 'repair'
  | 'rollback'
  | 'takeover'
  | 'previousName'
  | 'kappName'
  | 'formerKappName'
  | 'description'
  | 'attachment'
  | 'revision'
  | 'revisionsToKeep'
>;

/** What all work on a release has in common. `wait` says whether the call ends only once the objects are healthy. */
export interface ReleaseOptions extends EngineOptions {
  release: ReleaseName;
  /** Helm's `wait`: post-hooks are held back until the objects are healthy. A run that makes a revision then waits. */
  helmWait?: boolean;
  skipHooks?: boolean;
  /** Revisions to keep: 10 by default, and all if 0. */
  maxHistory?: number;
  /** Adopts objects that no app or release holds, as far as the ceilings allow. */
  takeOwnership?: boolean;
  /**
   * The name of the chart that the release is meant to be of. It is asked for only where someone else has installed one
   * of that name, which is then this app's only if it is of that chart.
   */
  chartName?(): Promise<string | undefined>;
  /** kapp Config documents, for a new revision, beside any that the chart renders. */
  kappConfig?: readonly Manifest[];
  /** Put on every object and no part of any revision, so that changing them runs no hook. */
  annotations?: Record<string, string>;
}

/** What a release is made from. While these stay the same, it is not rendered again. */
export interface ReleaseSource extends ChartValues {
  chart: Chart;
  /** Files with a kustomization's `patches:` list. */
  patches?: readonly ValuesFile[];
}

export interface DeployReleaseOptions extends ReleaseOptions, ReleaseSource, ProgramContext {
  skipCRDs?: boolean;
  /** Makes the release's namespace on install, with these labels. It is never deleted. */
  createNamespace?: boolean | { labels: Record<string, string> };
  /** Renders and upgrades though nothing that the release is made from has changed. */
  force?: boolean;
}
