import { hash } from 'node:crypto';
import { type Release, releaseAllows, releaseNameOf, releaseWording } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { type RunCallbacks, type RunOptions, type RunResult, remoteLabel } from '../../deploy/index.ts';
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
  ensureNamespace,
  releaseSettingsOf,
  waitTimeoutMsOf,
} from '../../installs/index.ts';
import { type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { Destination } from '../clusters/index.ts';
import { authorOf, type Deployable, type HelmOperations } from '../installation/index.ts';
import type { ObjectContext, ObjectRun } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { observe } from './observed.ts';
import { type Polls, ReleaseResolver, releaseContextOf } from './resolver.ts';
import { atProviderOf, type Status } from './status.ts';

/** Deploys a Release, and keeps `status.atProvider` in step with Helm's record. */
export class HelmDeployable implements Deployable<Release> {
  readonly kind = 'release';
  readonly wording = releaseWording;
  readonly connect: Deployable<Release>['connect'];
  readonly #runtime: Runtime;
  readonly #report: ObjectContext<Release, Status>['report'];
  readonly #resolver: ReleaseResolver;

  constructor(
    runtime: Runtime,
    context: ObjectContext<Release, Status>,
    polls: Polls,
    connect: Deployable<Release>['connect'],
  ) {
    this.#runtime = runtime;
    this.#report = context.report;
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

  async resolve(run: ObjectRun<Release>, destination: Destination) {
    const { object, signal } = run;
    const report = this.#report;
    report.step('fetch');
    // An earlier run was cut short with this state in the status, and this one may fail before it can correct that.
    if (report.status.atProvider?.state?.startsWith('pending-'))
      this.#noteState(await observe(object, destination, signal));
    const { atProvider, release } = report.status;
    return this.#resolver.resolve({ ...object, status: { atProvider, release } }, run, destination);
  }

  async deploy(client: KubeClient, desired: DesiredChart, callbacks: RunCallbacks, run: ObjectRun<Release>) {
    const { object, signal } = run;
    const { takeOwnership, chart, skipCreateNamespace } = object.spec.forProvider;
    const options = this.#optionsFor(client, { ...callbacks, app: desired.app, policy: {} }, run);
    // A release's record is kept in its namespace, so that must exist before the engine starts.
    if (!skipCreateNamespace && !this.runsAsAccount(object)) {
      const name = options.release.namespace;
      const labels = { name, 'app.kubernetes.io/managed-by': 'provider-helm' };
      // An identity that is confined to the namespace may not even look at it.
      await ensureNamespace(client, { name, labels }, signal).catch(unlessForbidden);
    }
    const { sources } = releaseContextOf(this.#runtime, object, client, run);
    const onRelease = (summary: ReleaseSummary) => this.#notePlan(summary, run);
    const labelled = { ...desired, input: { ...desired.input, labels: options.input?.labels } };
    const result = await deployInstall(client, labelled, { ...options, sources, onRelease }).catch(async (error) => {
      await this.#tryToNoteState(client, options);
      throw error;
    });

    const { release } = result;
    if (release?.description) {
      const { description } = release;
      this.#report.amend({ atProvider: atProviderOf({ ...release, status: 'deployed', description }) });
    } else this.#noteState(await observeRelease(client, options));
    const { atProvider } = this.#report.status;
    const [digest, ownershipTaken] = [chart.digest ?? atProvider?.digest, takeOwnership || undefined];
    this.#report.amend({
      atProvider: { ...atProvider, digest, ownershipTaken },
      patchesSha: patchesShaOf(desired.input),
    });
    return result;
  }

  readonly helm: HelmOperations<Release> = {
    hold: async (client, to, given, run) => {
      const options = this.#optionsFor(client, given, run);
      const policy = { ...options.policy, helmWait: given.policy.wait ?? run.object.spec.forProvider.wait };
      const onPlan = ({ operation }: ReleaseSummary) => {
        if (operation !== 'none') this.#report.amend({ deployedGeneration: undefined });
      };
      try {
        return await holdRelease(client, { ...options, to, onPlan, policy });
      } finally {
        await this.#tryToNoteState(client, options);
      }
    },
    repair: async (client, given, run): Promise<RunResult> => {
      const result = await repairRelease(client, this.#optionsFor(client, given, run));
      if (result.release) return result;
      this.#report.amend({ deployedGeneration: undefined });
      throw new StrakeError("Helm's record is no longer of the revision that was deployed", { code: 'conflict' });
    },
    rollbackTarget: async (destination, { object, signal }) => {
      const state = await observe(object, destination, signal);
      return state?.managed && state.status !== 'deployed' ? state.previous : undefined;
    },
    delete: (client, options, run) =>
      deleteRelease(client, {
        ...options,
        release: this.#report.status.release ?? releaseNameOf(run.object),
        chartName: () => this.#resolver.chartName(run.object, client, run),
      }),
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

  waysToFinishDeleting({ metadata }: Release): string[] {
    const how = metadata.namespace ? 'spec.managementPolicies: [Observe]' : 'spec.deletionPolicy: Orphan';
    return [`leave the release standing: set ${how}`];
  }

  /** The given policy goes over the spec's. */
  #optionsFor(client: KubeClient, given: RunOptions, run: ObjectRun<Release>): ReleaseOptions {
    const { object } = run;
    const { input, policy } = releaseSettingsOf(object, this.#runtime.settings);
    const release = releaseNameOf(object);
    const isRemote = !object.spec.serviceAccountName && client !== this.#runtime.client;
    const labels = { ...input.labels, ...(isRemote && { [remoteLabel]: 'true' }) };
    return {
      ...given,
      release,
      input: { ...input, labels, by: authorOf(object) },
      policy: { ...policy, ...given.policy },
      chartName: () => this.#resolver.chartName(object, client, run),
      track: (tracked) => {
        this.#report.amend({ release });
        given.track?.(tracked);
      },
    };
  }

  #notePlan({ operation, revision, reasons: differences, chart }: ReleaseSummary, run: ObjectRun<Release>): void {
    const report = this.#report;
    run.log.info({ reasons: [...run.reasons], operation, revision, differences }, 'planned');
    if (operation === 'none') return;
    if (report.condition !== 'ReconcileFailed') report.announce();
    report.amend({ deployedGeneration: undefined });
    if (operation !== 'install' && operation !== 'upgrade') return;
    const { state, ownershipTaken } = report.status.atProvider ?? {};
    const description = `The ${operation} is under way`;
    const pending = atProviderOf({ revision, chart, status: `pending-${operation}`, description });
    report.amend({ atProvider: { ...pending, ownershipTaken } });
    // Someone has uninstalled the release. A quick reinstall must not hide that it was not ready meanwhile.
    if (operation === 'install' && state === 'deployed') void report.flush();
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
    const { ownershipTaken } = this.#report.status.atProvider ?? {};
    this.#report.amend({ atProvider: state && { ...atProviderOf(state), ownershipTaken } });
  }
}

/** A hash of a Secret would let a reader of the status test guesses, so only its name counts. */
function patchesShaOf({ patches = [] }: ReleaseSource): string | undefined {
  if (patches.length === 0) return undefined;
  return hash('sha256', JSON.stringify(patches.map(({ name, content, secret }) => (secret ? name : content))));
}
