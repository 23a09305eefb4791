import { hash } from 'node:crypto';
import { type Release, releaseAllows, releaseNameOf, releaseWording } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { DeleteOptions, DeployOptions, RunResult } from '../../deploy/index.ts';
import {
  deleteRelease,
  deployRelease,
  holdRelease,
  observeRelease,
  type ReleaseOptions,
  type ReleasePlan,
  type ReleaseSource,
  type ReleaseState,
  repairRelease,
} from '../../helm/index.ts';
import { engineSettingsOf, helmSettingsOf, waitTimeoutMsOf } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Target } from '../clusters/index.ts';
import type { Deployable } from '../installation/index.ts';
import type { Host, Pass, Product } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { ensureNamespace } from './namespace.ts';
import { observe } from './observed.ts';
import type { Polls } from './polls.ts';
import { Preparer, productFor } from './preparer.ts';
import { Rollbacks } from './rollbacks.ts';
import { sourcesFor } from './sources.ts';
import { atProviderOf, type Status } from './status.ts';

/** How a Release is deployed: by the Helm adapter, around the engine. */
export class HelmDeployable implements Deployable<Release> {
  readonly kind = 'release';
  readonly wording = releaseWording;
  readonly connect: Deployable<Release>['connect'];
  readonly #runtime: Runtime;
  readonly #host: Host<Release, Status>;
  readonly #rollbacks: Rollbacks;
  readonly #preparer: Preparer;
  #held: { revision: number; product: Product } | undefined;

  constructor(runtime: Runtime, host: Host<Release, Status>, polls: Polls, connect: Deployable<Release>['connect']) {
    this.#runtime = runtime;
    this.#host = host;
    this.#rollbacks = new Rollbacks(host);
    this.#preparer = new Preparer(runtime, polls);
    this.connect = connect;
  }

  runsAsAccount(release: Release): boolean {
    return Boolean(release.spec.serviceAccountName) && releaseNameOf(release).namespace === release.metadata.namespace;
  }

  settings(release: Release) {
    return engineSettingsOf(release, this.#runtime.settings);
  }

  async produce(pass: Pass<Release>, target: Target) {
    const { object, signal } = pass;
    const { report } = this.#host;
    const { revision } = object.spec.rollback ?? {};
    if (revision !== this.#held?.revision) this.#held = revision ? { revision, product: productFor({}) } : undefined;
    if (this.#held)
      return { id: `revision ${revision}`, product: this.#held.product, description: `rollback to ${revision}` };
    report.step('fetch');
    // The run that said so was cut short, and this one may not get as far.
    if (report.status.atProvider?.state?.startsWith('pending-')) this.#noteState(await observe(object, target, signal));
    const { id, product, chart, empty } = await this.#preparer.prepare(
      pass,
      target,
      report.status.atProvider?.revision,
    );
    return { id, product, description: `${chart.name} ${chart.version}`, overrides: { input: { memo: { empty } } } };
  }

  readonly deploy = async (client: KubeClient, engine: DeployOptions, pass: Pass<Release>): Promise<RunResult> => {
    const options = this.#optionsFor(engine, pass);
    if (this.#held) return this.#hold(client, options, this.#held.revision, pass);
    const prepared = this.#preparer.latest;
    if (!prepared) throw new Error('a Release is deployed before it is produced');
    const mayLackNamespace = !pass.object.spec.forProvider.skipCreateNamespace && !this.runsAsAccount(pass.object);
    if (mayLackNamespace) await ensureNamespace(client, options.release.namespace, pass.signal);
    try {
      const attempt = () => this.#deploy(client, options, prepared.source, pass);
      return await this.#rollbacks.around(attempt, {
        client,
        options,
        id: prepared.id,
        limit: pass.object.spec.rollbackLimit,
      });
    } catch (error) {
      await this.#tryToNoteState(client, options);
      throw error;
    }
  };

  readonly restore = async (client: KubeClient, engine: DeployOptions, pass: Pass<Release>): Promise<RunResult> => {
    const result = await repairRelease(client, this.#optionsFor(engine, pass));
    if (result.release) return result;
    this.#host.report.amend({ deployedGeneration: undefined });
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

  readonly delete = (client: KubeClient, options: DeleteOptions, pass: Pass<Release>): Promise<RunResult> =>
    deleteRelease(client, {
      ...options,
      release: this.#host.report.status.release ?? releaseNameOf(pass.object),
      chartName: () => this.#preparer.chartName(pass),
    });

  waysToFinishDeleting({ metadata }: Release): string[] {
    const how = metadata.namespace ? 'spec.managementPolicies: [Observe]' : 'spec.deletionPolicy: Orphan';
    return [`leave the release standing: set ${how}`];
  }

  #optionsFor(engine: DeployOptions, pass: Pass<Release>): ReleaseOptions {
    const helm = helmSettingsOf(pass.object, engine);
    const track: DeployOptions['track'] = (tracked) => {
      this.#host.report.amend({ release: helm.release });
      engine.track?.(tracked);
    };
    return { ...engine, ...helm, track, chartName: () => this.#preparer.chartName(pass) };
  }

  async #deploy(
    client: KubeClient,
    options: ReleaseOptions,
    source: ReleaseSource,
    pass: Pass<Release>,
  ): Promise<RunResult> {
    const { object, log, reasons } = pass;
    const { report } = this.#host;
    const { wait, skipCRDs, takeOwnership, chart } = object.spec.forProvider;
    const wasTaken = report.status.atProvider?.ownershipTaken;
    const onPlan = ({ operation, revision, reasons: differences, chart }: ReleasePlan) => {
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
    const result = await deployRelease(client, {
      ...options,
      input: { ...options.input, ...source },
      policy: { ...options.policy, skipCRDs, helmWait: wait, takeOwnership: takeOwnership && !wasTaken },
      onPlan,
      sources: sourcesFor(this.#runtime, object, pass),
    });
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
      patchesSha: patchesShaOf(source),
    });
    return result;
  }

  async #hold(client: KubeClient, options: ReleaseOptions, to: number, { object }: Pass<Release>): Promise<RunResult> {
    const onPlan = ({ operation }: ReleasePlan) => {
      if (operation !== 'none') this.#host.report.amend({ deployedGeneration: undefined });
    };
    try {
      return await holdRelease(client, {
        ...options,
        to,
        onPlan,
        policy: { ...options.policy, helmWait: object.spec.forProvider.wait },
      });
    } finally {
      await this.#tryToNoteState(client, options);
    }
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
    const { report } = this.#host;
    const { ownershipTaken } = report.status.atProvider ?? {};
    report.amend({ atProvider: state && { ...atProviderOf(state), ownershipTaken } });
  }
}

/** A hash of a Secret would let a reader of the status test guesses, so only its name counts. */
function patchesShaOf({ patches = [] }: ReleaseSource): string | undefined {
  if (patches.length === 0) return undefined;
  return hash('sha256', JSON.stringify(patches.map(({ name, content, secret }) => (secret ? name : content))));
}
