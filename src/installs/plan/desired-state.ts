import type { AppRef, Checkpoint, DeployInput, DeployPolicy, RunCallbacks } from '../../deploy/index.ts';
import type {
  DeployReleaseOptions,
  ReleaseInput,
  ReleaseName,
  ReleasePolicy,
  ReleaseSource,
  ReleaseSummary,
  RenderedRelease,
} from '../../helm/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { ProgramContext } from '../../render/index.ts';

/** What an install should be, whoever asks. A diff, an approval and a run all start from it. */
export type DesiredState = DesiredManifests | DesiredChart;

export interface DesiredManifests {
  format: 'manifests';
  app: AppRef;
  input: DeployInput;
  policy: DeployPolicy;
}

export interface DesiredChart {
  format: 'chart';
  app: AppRef;
  input: { release: ReleaseName } & ReleaseInput & ReleaseSource;
  policy: ReleasePolicy;
}

/** A desired state once nothing is left to fetch or render, as plain JSON. */
export type SavedState = SavedManifests | SavedChart;

export interface SavedManifests {
  format: 'manifests';
  resources: Resource[];
  input: Omit<DeployInput, 'manifests' | 'phases'>;
  policy: DeployPolicy;
}

export interface SavedChart {
  format: 'chart';
  release: ReleaseName;
  rendered: RenderedRelease;
  input: Omit<ReleaseInput, 'kappConfig'>;
  policy: ReleasePolicy;
}

/** `sources` and `limits` are for rendering a chart, which by default is done as the user who runs this process. */
export interface InstallCallbacks extends Omit<RunCallbacks, 'journal' | 'onCheckpoint'>, Partial<ProgramContext> {
  renderChart?: DeployReleaseOptions['renderChart'];
  /** Told what is to become of a chart's release, before `approve` is asked. */
  onRelease?(release: ReleaseSummary): void;
  /** Called before the first write to an object, in a run that `undoDeploy` can take back. */
  onUndoPoint?(point: UndoPoint): void;
}

/** What `undoDeploy` needs to take a run back. It is plain JSON, without secrets. */
export interface UndoPoint extends Checkpoint {
  app: AppRef;
  /** For a chart. */
  release?: ReleaseName;
  policy: ReleasePolicy;
}

/** The engine's callbacks for a run whose caller wants its undo point. */
export function withUndoPoint<Callbacks extends InstallCallbacks>(
  callbacks: Callbacks,
  subject: () => Pick<UndoPoint, 'app' | 'release' | 'policy' | 'previous'>,
): Callbacks & RunCallbacks {
  const onCheckpoint = (checkpoint: Checkpoint) => {
    const { app, release, policy, previous } = subject();
    callbacks.onUndoPoint?.({
      ...checkpoint,
      app,
      release,
      policy,
      previous: release ? previous : checkpoint.previous,
    });
  };
  return { ...callbacks, onCheckpoint };
}
