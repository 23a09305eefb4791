import type { DeployStatus } from '../../api/index.ts';
import { clippedLines, messageOf, StrakeError } from '../../base/index.ts';
import {
  type AppRecord,
  type AppRef,
  appLabel,
  type Change,
  type DeployEvent,
  type DeployPolicy,
  findSettled,
  type RunCallbacks,
  type RunResult,
} from '../../deploy/index.ts';
import {
  type DesiredState,
  deployInstall,
  evaluatorsFor,
  findNamesake,
  homeOf,
  namesakeError,
} from '../../installs/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { groupKindOf, type Key, type Manifest, nameOf, parseKey } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import { type Destination, SharedFeed } from '../clusters/index.ts';
import { followProgress, type ObjectContext, type ObjectRun } from '../pipeline/index.ts';
import {
  authorOf,
  type Candidate,
  type Deployable,
  type HelmOperations,
  type HelmRevision,
  type Installable,
  type InstallationStatus,
} from './deployable.ts';
import { causeOf } from './drift.ts';
import { runDry } from './dry-run.ts';
import { candidateOf, recallLast } from './history.ts';
import { Monitor } from './monitor.ts';

/** The last deploy that got as far as writing, or found nothing to write. Drift is repaired towards it. */
interface Attempt {
  candidate: Candidate | HelmRevision;
  record: AppRecord;
  succeeded: boolean;
}

/**
 * A repair towards a deploy that has not succeeded keeps to that deploy's order, and prunes nothing before the rest is
 * healthy. So it has to wait, but only for a moment.
 */
const briefWaits = { waitTimeoutMs: 1000, writeTimeoutMs: 1000 };

/** A workload's status changes several times within moments. While other runs queue, one read does for them all. */
const burstGatherMs = 250;

/** Runs the engine for one object, and has what it deployed watched for drift and health. */
export class Deployer<Item extends Installable> {
  readonly #context: ObjectContext<Item, InstallationStatus>;
  readonly #deployable: Deployable<Item>;
  readonly #onBegun: (candidate: Attempt['candidate']) => void;
  readonly #monitor: Monitor;
  #attempt: Attempt | undefined;
  /** A resource asks to be renewed as time passes, so even a periodic sync has to deploy. */
  #renews = false;
  /** Of the deploy before the last. Its pods may still run and log its secrets, which no history need hold. */
  #formerMask: Mask | undefined;

  /** `onBegun` is called when the engine has accepted a plan, before it writes. */
  constructor(
    context: ObjectContext<Item, InstallationStatus>,
    deployable: Deployable<Item>,
    onBegun: (candidate: Attempt['candidate']) => void,
  ) {
    this.#context = context;
    this.#deployable = deployable;
    this.#onBegun = onBegun;
    this.#monitor = new Monitor(context);
  }

  get record(): AppRecord | undefined {
    return this.#attempt?.record;
  }

  appAt({ namespace }: Destination): AppRef {
    return { kind: this.#deployable.kind, namespace, name: this.#context.object.metadata.name };
  }

  hasBegun(candidate: Attempt['candidate']): boolean {
    return this.#attempt?.candidate === candidate;
  }

  /** True if the candidate is deployed and watched, so that a periodic sync need not run the engine. */
  settleIfCurrent({ content }: Attempt['candidate']): boolean {
    const attempt = this.#attempt;
    const isDeployed = attempt?.candidate.content === content && attempt.succeeded && !this.#renews;
    if (!isDeployed || !this.#monitor.isWatching) return false;
    this.#monitor.settle();
    return true;
  }

  /**
   * After a restart: true if the record and the shared watches show that the candidate is deployed and nothing has drifted.
   * It is then watched as if this process had deployed it, with no plan and no read of each object.
   */
  async takeUp(run: ObjectRun<Item>, destination: Destination, { recalledFrom, ...candidate }: Candidate) {
    const { report } = this.#context;
    const { revision, lastSucceededVersion } = report.status;
    const isAnswered = report.condition === 'ReconcileSucceeded' && lastSucceededVersion === candidate.version;
    if (!recalledFrom || this.#attempt || !isAnswered || revision !== recalledFrom.head.revisions.at(-1)?.number)
      return false;
    const { signal, mask } = run;
    const desired = candidate.desiredState();
    if (desired.format !== 'manifests' || asksToRenew(desired.input.manifests)) return false;
    this.#includeMasks(run, candidate);
    const options = { ...desired, signal, mask, evaluators: evaluatorsFor(run, this.#context.signal) };
    const tracked = await findSettled(destination.client, options, recalledFrom);
    if (!tracked || !(await this.#monitor.takeUp(tracked, destination, mask, signal))) return false;
    this.#attempt = { candidate, record: tracked.record, succeeded: true };
    this.#onBegun(candidate);
    await run.addFinalizer();
    return true;
  }

  /** `policy` goes over the spec's. */
  async deploy(
    run: ObjectRun<Item>,
    destination: Destination,
    candidate: Attempt['candidate'],
    policy: DeployPolicy = {},
    onEvent?: (event: DeployEvent) => void,
  ): Promise<RunResult> {
    const { report } = this.#context;
    const isRepeat = this.#attempt ? this.#attempt.candidate.content === candidate.content : run.reasons.has('start');
    const isRetry = isRepeat && report.condition === 'ReconcileFailed';
    // As a repair, a retry or a restart leaves nonces alone. They stand for a deploy that someone asked for.
    const mode = isRepeat && !report.isAnnounced && !this.#renews ? 'repair' : undefined;
    // Should this deploy fail, the status must not go on saying that an earlier hold is in force.
    if (report.status.rollback?.revision !== run.object.spec.rollback?.revision) report.amend({ rollback: undefined });
    const progress = followProgress(this.#context, run, 'deploy');
    const follow = (event: DeployEvent) => {
      if (event.type === 'planned' && event.changes.length > 0 && !isRetry) report.announce();
      progress.onEvent(event);
      onEvent?.(event);
    };
    try {
      const result = await this.#runEngine(run, destination, candidate, follow, (client, callbacks) => {
        if ('desiredState' in candidate)
          return this.#deployable.deploy(client, this.#desiredState(candidate, policy, mode), callbacks, run);
        const options = { ...callbacks, app: this.appAt(destination), policy };
        return (this.#deployable.helm as HelmOperations<Item>).hold(client, candidate.helmRevision, options, run);
      });
      await run.addFinalizer();
      const [{ revision }, { version }, held] = [result, candidate, run.object.spec.rollback];
      if (revision !== report.status.revision) report.announce();
      report.amend({ revision, lastSucceededVersion: version, rollback: held && { revision: held.revision, version } });
      return result;
    } finally {
      progress.end();
      if (this.#attempt) report.detail('deploy', { kapp: associationsOf(this.#attempt.record) });
    }
  }

  async dryRun(run: ObjectRun<Item>, { client }: Destination, candidate: Candidate): Promise<void> {
    const { signal, mask } = run;
    this.#includeMasks(run, candidate);
    this.reset();
    await runDry(
      client,
      candidate.desiredState(),
      { evaluators: evaluatorsFor(run), signal, mask },
      this.#context.report,
    );
  }

  /** Undoes drift from the last attempt. False asks for a whole sync. */
  async repair(run: ObjectRun<Item>, destination: Destination): Promise<boolean> {
    const attempt = this.#attempt;
    if (!attempt || !(await this.#repairTowards(attempt, run, destination))) return false;
    // Only a sync can report that a deploy which had failed has now succeeded.
    return attempt.succeeded === this.#attempt?.succeeded;
  }

  /**
   * For a sync that deploys nothing, as when its source is down or its dependencies are not ready. The revision that runs
   * is still repaired and its health reported, so after a restart it is read from the history.
   */
  async keepRunning(run: ObjectRun<Item>, destination: Destination): Promise<void> {
    const { revision, deploy } = this.#context.report.status;
    if (this.#monitor.isWatching || (revision === undefined && !deploy?.kapp) || run.signal.aborted) return;
    try {
      const last = this.#attempt ?? (await this.#recallAttempt(run, destination));
      if (last) await this.#repairTowards(last, run, destination);
    } catch (error) {
      run.log.debug({ cause: messageOf(error) }, 'the last revision cannot be taken up');
    }
  }

  prepareDeletion(run: ObjectRun<Item>): void {
    this.#monitor.stop();
    this.#includeMasks(run);
  }

  /** Stops watching, and forgets the last attempt. */
  reset(): void {
    this.#monitor.stop();
    this.#attempt = undefined;
    this.#renews = false;
  }

  async #recallAttempt({ signal }: ObjectRun<Item>, destination: Destination) {
    const app = this.appAt(destination);
    const last = await recallLast(destination.client, app, signal);
    const settings = () => this.#deployable.settings(this.#context.object, destination);
    return last && { candidate: candidateOf(app, last.stored, settings), succeeded: last.succeeded };
  }

  /** False where a repair is not allowed. */
  async #repairTowards(attempt: Omit<Attempt, 'record'>, run: ObjectRun<Item>, destination: Destination) {
    const { candidate, succeeded } = attempt;
    const { helm } = this.#deployable;
    const settings = this.#deployable.settings(run.object, destination);
    // Only a sync may resume a revision that Helm's record has as failed.
    if (settings.dryRun || (helm && !succeeded)) return false;
    const keepGoingAfter = { ...settings.policy.keepGoingAfter, wait: true };
    const policy = succeeded ? { wait: false } : { ...briefWaits, keepGoingAfter };
    const planned = new Map<Key, Change>();
    const repaired: string[] = [];
    const onEvent = (event: DeployEvent) => {
      // An object that is being deleted is waited for, even without `wait`.
      if (event.type === 'waiting') run.stepAside();
      if (event.type === 'planned') for (const change of event.changes) planned.set(change.key, change);
      const change = (event.type === 'applied' || event.type === 'deleted') && planned.get(event.key);
      if (change) repaired.push(`${nameOf(parseKey(change.key))} (${causeOf(change)})`);
    };
    try {
      await this.#runEngine(run, destination, candidate, onEvent, async (client, callbacks) => {
        if (helm) await helm.repair(client, { ...callbacks, app: this.appAt(destination), policy }, run);
        else if ('desiredState' in candidate)
          await deployInstall(client, this.#desiredState(candidate, policy, 'repair'), callbacks);
      });
    } catch (error) {
      if (succeeded || run.signal.aborted || !(error instanceof StrakeError)) throw error;
    } finally {
      // Whatever becomes of a repair, the deploy that it goes back to did succeed.
      if (succeeded && this.#attempt) this.#attempt.succeeded = true;
    }
    if (repaired.length > 0) {
      const lines = clippedLines(repaired, 5);
      run.log.info({ repaired: lines }, 'repaired drift');
      this.#context.emit('Normal', 'DriftRepaired', lines.join('; '));
    }
    return true;
  }

  #desiredState(candidate: Candidate, overrides: DeployPolicy, mode: 'repair' | undefined): DesiredState {
    const desired = candidate.desiredState();
    const [by, policy] = [authorOf(this.#context.object), { ...desired.policy, ...overrides }];
    if (desired.format === 'chart') return { ...desired, policy, input: { ...desired.input, by } };
    this.#renews = asksToRenew(desired.input.manifests);
    return { ...desired, policy, input: { ...desired.input, by, mode } };
  }

  #includeMasks({ mask }: ObjectRun<Item>, candidate?: Attempt['candidate']): void {
    mask.include(candidate?.content.mask, this.#attempt?.candidate.content.mask, this.#formerMask);
  }

  async #runEngine<Result>(
    run: ObjectRun<Item>,
    destination: Destination,
    candidate: Attempt['candidate'],
    onEvent: (event: DeployEvent) => void,
    work: (client: KubeClient, callbacks: RunCallbacks) => Promise<Result>,
  ): Promise<Result> {
    const { client, cluster, remote } = destination;
    const [app, { signal, mask }] = [this.appAt(destination), run];
    if (this.#attempt) await refuseEndingNamespace(destination, signal);
    const namesake = remote && !this.#attempt && (await findNamesake(client, app, homeOf(run.object), signal));
    if (namesake) throw namesakeError(app, namesake);
    this.#includeMasks(run, candidate);
    const isFirstInstall = !this.#attempt && !this.#context.report.status.deploy?.kapp;
    const planning = cluster.sharedReadsOf(client).forPlan({ dueAt: run.dueAt, isFirstInstall });
    const feed = new SharedFeed(client, cluster.metadataCache, run.isInBurst ? burstGatherMs : 0);
    const callbacks: RunCallbacks = {
      signal,
      mask,
      evaluators: evaluatorsFor(run, this.#context.signal),
      feed,
      approve: () => run.addFinalizer().then(() => true),
      onEvent: (event) => {
        if (event.type === 'planned') planning.stopSharing();
        this.#monitor.onEvent(event);
        onEvent(event);
      },
      track: (tracked) => {
        const former = this.#attempt?.candidate.content;
        if (former && former !== candidate.content) this.#formerMask = former.mask;
        this.#attempt = { candidate, record: tracked.record, succeeded: false };
        this.#onBegun(candidate);
        this.#monitor.track(tracked, destination, mask);
      },
    };
    this.#monitor.beginDeploy();
    try {
      const result = await work(planning.client, callbacks);
      if (this.#attempt) this.#attempt.succeeded = true;
      return result;
    } finally {
      planning.stopSharing();
      await this.#monitor.endDeploy(signal, feed.takeReads());
    }
  }
}

function asksToRenew(manifests: readonly Manifest[]): boolean {
  return manifests.some(({ resource }) => resource.metadata.annotations?.['kapp.k14s.io/renew-duration']);
}

/**
 * A namespace that is being deleted may have lost the record already, and without that the app's own objects would look
 * like a stranger's. In the controller's own cluster the controller reads the Namespace, since few accounts may.
 */
async function refuseEndingNamespace({ cluster, namespace: name }: Destination, signal: AbortSignal): Promise<void> {
  const namespace = await cluster.client
    .get(builtin.namespace, { name }, { metadataOnly: true, signal })
    .catch(unlessForbidden);
  if (!namespace?.metadata.deletionTimestamp) return;
  throw new StrakeError(`the namespace ${name} is being deleted, so nothing is deployed or repaired`, {
    code: 'conflict',
  });
}

/** How tools that know kapp find an app's resources. */
function associationsOf({ head, entries }: AppRecord): DeployStatus['kapp'] {
  const identities = [...entries.keys()].map(parseKey);
  const kinds = new Map(identities.map(({ group, kind }) => [groupKindOf({ group, kind }), { group, kind }]));
  const namespaces = [...new Set(identities.map(({ namespace }) => namespace || '(cluster)'))].sort();
  const most = 500;
  return {
    associatedResources: {
      label: `${appLabel}=${head.id}`,
      namespaces: namespaces.slice(0, most),
      groupKinds: [...kinds.values()].slice(0, most),
    },
  };
}
