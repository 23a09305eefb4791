import type { AppRef, DeployInput, DeployPolicy, RunCallbacks } from '../deploy/index.ts';
import type { Manifest } from '../manifest/index.ts';
import type { Chart, ChartValues, ProgramContext, renderChart, ValuesFile } from '../render/index.ts';

/** Names a release as Helm does. Its objects go to that namespace unless they name another. */
export type ReleaseName = { name: string; namespace: string };

/** The engine's policy, less what acts on a part of an app. `wait` says whether the call ends only once all is healthy. */
export interface ReleasePolicy
  extends Omit<DeployPolicy, 'filter' | 'keepGoingAfter' | 'prune' | 'allowEmpty' | 'revisionsToKeep'> {
  /** Helm's `wait`: post-hooks are held back until the objects are healthy. A run that makes a revision then waits. */
  helmWait?: boolean;
  skipHooks?: boolean;
  skipCRDs?: boolean;
  /** Revisions to keep: 10 by default, and all if 0. */
  maxHistory?: number;
  /** Adopts objects that no app or release holds, as far as the ceilings allow. */
  takeOwnership?: boolean;
  /** Renders and upgrades though nothing that the release is made from has changed. */
  force?: boolean;
  /** For a deletion: the objects and Helm's record stay, so that Helm can go on with the release. */
  orphan?: boolean;
  /** For a deletion: what holds data stays, and the app's record with it. */
  keepData?: boolean;
}

/** What goes with a release besides its chart and values. The chart's name, version and digest are added to `source`. */
export interface ReleaseInput extends Pick<DeployInput, 'labels' | 'stack' | 'by' | 'memo'> {
  source?: Partial<DeployInput['source']>;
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

/** What all work on a release has in common. */
export interface ReleaseOptions extends Omit<RunCallbacks, 'journal'> {
  app: AppRef;
  release: ReleaseName;
  input?: ReleaseInput;
  policy: ReleasePolicy;
  /**
   * The name of the chart that the release is meant to be of. It is asked for only where someone else has installed one
   * of that name, which is then this app's only if it is of that chart.
   */
  chartName?(): Promise<string | undefined>;
}

export interface DeployReleaseOptions extends ReleaseOptions, ProgramContext {
  input: ReleaseInput & ReleaseSource;
  /** For a caller that shares the renders of several releases. */
  renderChart?: typeof renderChart;
}
