import { hash } from 'node:crypto';
import { type Release, releaseAllows, releaseNameOf, releaseWording } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { DeleteOptions, RunOptions, RunResult } from '../../deploy/index.ts';
import {
  deleteRelease,
  holdRelease,
  observeRelease,
  type ReleaseOptions,
  type ReleaseSource,
  type ReleaseState,
  type ReleaseSummary,
  repairRelease,
} from '../../helm/index.ts';
import {
  type DesiredChart,
  deployInstall,
  type ResolvedRelease,
  releaseSettingsOf,
  waitTimeoutMsOf,
} from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import type { Destination } from '../clusters/index.ts';
import type { Deployable, OwnShipment } from '../installation/index.ts';
import type { ObjectContext, ObjectRun } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';
import { ensureNamespace } from './namespace.ts';
import { observe } from './observed.ts';
import type { Polls } from './polls.ts';
import { ReleaseResolver, releaseContextOf } from './resolver.ts';
import { Rollbacks } from './rollbacks.ts';
import { atProviderOf, type Status } from './status.ts';

/** How a Release is deployed: by the Helm adapter, around the engine. */
export class HelmDeployable implements Deployable<Release> {
  readonly kind = 'release';
  readonly wording = releaseWording;
  readonly connect: Deployable<Release>['connect'];
  readonly #runtime: Runtime;
  readonly #context: ObjectContext<Release, Status>;
  readonly #rollbacks: Rollbacks;
  readonly #resolver: ReleaseResolver;
  #held: { revision: number; mask: Mask } | undefined;

  constructor(
    runtime: Runtime,
    context: ObjectContext<Release, Status>,
    polls: Polls,
    connect: Deployable<Release>['connect'],
  ) {
    this.#runtime = runtime;
    this.#context = context;
    this.#rollbacks = new Rollbacks(context);
    this.#resolver = new ReleaseResolver(runtime, polls);
    this.connect = connect;
  }

  runsAsAccount(release: Release): boolean {
    return Boolean(release.spec.serviceAccountName) && releaseNameOf(release).namespace === release.metadata.namespace;
  }

  settings(release: Release) {
    const { input, policy } = releaseSettingsOf(release, this.#runtime.settings);
    return { input: { labels: input.labels }, policy };
  }

  async resolve(run: ObjectRun<Release>, destination: Destination): Promise<OwnShipment & { id: string }> {
    const { object, signal } = run;
    const { report } = this.#context;
    const { revision } = object.spec.rollback ?? {};
    if (revision !== this.#held?.revision) this.#held = revision ? { revision, mask: new Mask() } : undefined;
    if (this.#held) return this.#heldShipment(object, destination.namespace, this.#held);
    report.step('fetch');
    // The run that said so was cut short, and this one may not get as far.
    if (report.status.atProvider?.state?.startsWith('pending-'))
      this.#noteState(await observe(object, destination, signal));
    const { atProvider, release } = report.status;
    return this.#shipment(
      object,
      await this.#resolver.resolve({ ...object, status: { atProvider, release } }, run, destination),
    );
  }

  /** Apart from `resolve`, so that the closure keeps nothing of that run alive. */
  #shipment(object: Release, { id, content, desiredState }: ResolvedRelease & Pick<OwnShipment, 'content'>) {
    const deploy: OwnShipment['deploy'] = async (client, callbacks, run) => {
      const desired = desiredState();
      const options = this.#optionsFor(object, client, { ...callbacks, app: desired.app, policy: {} }, run);
      const mayLackNamespace = !object.spec.forProvider.skipCreateNamespace && !this.runsAsAccount(object);
      if (mayLackNamespace) await ensureNamespace(client, options.release.namespace, run.signal);
      try {
        const attempt = () => this.#deploy(object, client, desired, options, run);
        return await this.#rollbacks.around(attempt, { client, options, id, limit: object.spec.rollbackLimit });
      } catch (error) {
        await this.#tryToNoteState(client, options);
        throw error;
      }
    };
    return { id, content, deploy };
  }

  #heldShipment(object: Release, namespace: string, held: { revision: number; mask: Mask }) {
    const app = { kind: 'release', namespace, name: object.metadata.name } as const;
    const onPlan = ({ operation }: ReleaseSummary) => {
      if (operation !== 'none') this.#context.report.amend({ deployedGeneration: undefined });
    };
    const deploy: OwnShipment['deploy'] = async (client, callbacks, run) => {
      const options = this.#optionsFor(object, client, { ...callbacks, app, policy: {} }, run);
      const policy = { ...options.policy, helmWait: object.spec.forProvider.wait };
      try {
        return await holdRelease(client, { ...options, to: held.revision, onPlan, policy });
      } finally {
        await this.#tryToNoteState(client, options);
      }
    };
    return { id: `revision ${held.revision}`, content: held, deploy };
  }

  readonly restore = async (client: KubeClient, given: RunOptions, run: ObjectRun<Release>): Promise<RunResult> => {
    const result = await repairRelease(client, this.#optionsFor(run.object, client, given, run));
    if (result.release) return result;
    this.#context.report.amend({ deployedGeneration: undefined });
    throw new StrakeError("Helm's record is no longer of the revision that was deployed", { code: 'conflict' });
  };

  deleteSettings(release: Release) {
    if (!releaseAllows(release, 'Delete')) return undefined;
    try {
      return { policy: { waitTimeoutMs: waitTimeoutMsOf(release) } };
    } catch {
      // A spec that could never be deployed must not stand in the way of its deletion.
      return { policy: {} };
    }
  }

  readonly delete = (client: KubeClient, options: DeleteOptions, run: ObjectRun<Release>): Promise<RunResult> =>
    deleteRelease(client, {
      ...options,
      release: this.#context.report.status.release ?? releaseNameOf(run.object),
      chartName: () => this.#resolver.chartName(run.object, client, run),
    });

  waysToFinishDeleting({ metadata }: Release): string[] {
    const how = metadata.namespace ? 'spec.managementPolicies: [Observe]' : 'spec.deletionPolicy: Orphan';
    return [`leave the release standing: set ${how}`];
  }

  /** For work on the stored revisions: repairs and rollbacks. The given policy goes over the spec's. */
  #optionsFor(object: Release, client: KubeClient, given: RunOptions, run: ReconcileRun): ReleaseOptions {
    const { input, policy } = releaseSettingsOf(object, this.#runtime.settings);
    const release = releaseNameOf(object);
    return {
      ...{ ...given, release, input },
      policy: { ...policy, ...given.policy },
      chartName: () => this.#resolver.chartName(object, client, run),
      track: (tracked) => {
        this.#context.report.amend({ release });
        given.track?.(tracked);
      },
    };
  }

  async #deploy(
    object: Release,
    client: KubeClient,
    desired: DesiredChart,
    options: ReleaseOptions,
    run: ReconcileRun,
  ): Promise<RunResult> {
    const { log, reasons } = run;
    const { report } = this.#context;
    const { takeOwnership, chart } = object.spec.forProvider;
    const wasTaken = report.status.atProvider?.ownershipTaken;
    const onRelease = ({ operation, revision, reasons: differences, chart }: ReleaseSummary) => {
      log.info({ reasons: [...reasons], operation, revision, differences }, 'planned');
      if (operation === 'none') return;
      if (report.condition !== 'ReconcileFailed') report.announce();
      report.amend({ deployedGeneration: undefined });
      if (operation !== 'install' && operation !== 'upgrade') return;
      const wasUninstalled = operation === 'install' && report.status.atProvider?.state === 'deployed';
      const pending = atProviderOf({
        revision,
        chart,
        status: `pending-${operation}`,
        description: `The ${operation} is under way`,
      });
      report.amend({ atProvider: { ...pending, ownershipTaken: wasTaken } });
      if (wasUninstalled) report.flush();
    };
    const { sources } = releaseContextOf(this.#runtime, object, client, run);
    const result = await deployInstall(client, desired, { ...options, sources, onRelease });
    const { release } = result;
    if (release?.description) {
      const { description } = release;
      report.amend({ atProvider: atProviderOf({ ...release, status: 'deployed', description }) });
    } else this.#noteState(await observeRelease(client, options));
    const { atProvider } = report.status;
    report.amend({
      atProvider: {
        ...atProvider,
        digest: chart.digest ?? atProvider?.digest,
        ownershipTaken: takeOwnership || undefined,
      },
      patchesSha: patchesShaOf(desired.input),
    });
    return result;
  }

  /** The outcome that is reported is the deploy's, whether or not the record can be read. */
  async #tryToNoteState(client: KubeClient, options: ReleaseOptions): Promise<void> {
    if (options.signal?.aborted) return;
    await observeRelease(client, options).then(
      (state) => this.#noteState(state),
      () => {},
    );
  }

  #noteState(state: ReleaseState | undefined): void {
    const { report } = this.#context;
    const { ownershipTaken } = report.status.atProvider ?? {};
    report.amend({ atProvider: state && { ...atProviderOf(state), ownershipTaken } });
  }
}

/** A hash of a Secret would let a reader of the status test guesses, so only its name counts. */
function patchesShaOf({ patches = [] }: ReleaseSource): string | undefined {
  if (patches.length === 0) return undefined;
  return hash('sha256', JSON.stringify(patches.map(({ name, content, secret }) => (secret ? name : content))));
}
