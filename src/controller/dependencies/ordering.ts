import type { DeployedStatus, PipelineStatus, ProgressStep, Trouble } from '../../api/index.ts';
import { canonicalJson, StrakeError } from '../../base/index.ts';
import { builtin } from '../../kube/index.ts';
import { deletionTimeoutMs, listed, type ObjectContext, type Outcome } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { type DependencyGraph, describeRef, type Member, refOf } from './graph.ts';

/**
 * `kubectl apply` sends its objects one by one, and may send a dependant before its dependency. So a dependency lets
 * this long pass before it looks for changes on a dependant's behalf.
 */
const applyWindowMs = 2000;
/** A deletion that waits looks this often whether its namespace is being deleted too. */
const deletionRecheckMs = 30_000;

interface Place {
  graph: DependencyGraph;
  /** The object as the graph knows it. For the App of a PackageInstall, that is the install. */
  member(): Member;
  hasDeployed(member: Member): boolean;
}

/**
 * Holds one object's deploys and its deletion back until it is their turn. A wait ends the run, and `review` starts the
 * next one.
 *
 * A dependency that looks ready may have a change that it has not seen yet: a new commit, new values, or a spec that
 * is about to be applied. So a dependant notes in its status when its own change began to wait, and goes on only when
 * each dependency has synced after that time. Both sides speak through their statuses, and may be on different replicas.
 */
export class Ordering {
  readonly #runtime: Runtime;
  readonly #context: ObjectContext<Member, PipelineStatus & DeployedStatus>;
  readonly #place: Place;
  /** What the last run asked of the graph, and the answer. Another answer calls for another run. */
  #asked: { question(): unknown; answer: string } | undefined;
  /** The latest `waitingSince` of a dependant that is known, and the latest for which `applyWindowMs` is over. */
  readonly #requests = { known: '', due: '' };
  #deletionBegan = false;

  constructor(runtime: Runtime, context: ObjectContext<Member, PipelineStatus & DeployedStatus>, place: Place) {
    this.#runtime = runtime;
    this.#context = context;
    this.#place = place;
  }

  /** Undefined if the dependencies are ready. Throws if the object is part of a cycle. */
  awaitDependencies(since?: string): Outcome | undefined {
    const { graph, member } = this.#place;
    const [cycle, unmet] = this.#ask(() => [graph.cycleThrough(member()), graph.unmetFor(member(), since)] as const);
    if (cycle) throw cycleError(cycle);
    return unmet.length > 0 ? waitingFor('dependencies', unmet) : undefined;
  }

  /** A new spec may need a Secret or a kind that a dependency brings, so it waits before anything is fetched. */
  beforeFetch(): Outcome | undefined {
    const { object, report } = this.#context;
    const { change } = report.status;
    if (!this.#hasDependencies) {
      this.#asked = undefined;
      return void report.amend({ change: undefined });
    }
    const isDeployed = change && change.generation === object.metadata.generation && !change.waitingSince;
    if (!isDeployed) return this.awaitDependencies(change?.waitingSince);
    const cycle = this.#watchForCycle();
    if (cycle) throw cycleError(cycle);
    return undefined;
  }

  /** `id` stands for what is about to be deployed. What has begun to deploy is retried and repaired with no wait. */
  beforeDeploy(id: string): Outcome | undefined {
    if (!this.#hasDependencies) return undefined;
    const { object, report } = this.#context;
    if (report.status.change?.id !== id) {
      const waitingSince = new Date(this.#runtime.client.serverTime()).toISOString();
      report.amend({ change: { id, generation: object.metadata.generation, waitingSince } });
    }
    const since = report.status.change?.waitingSince;
    return since ? this.awaitDependencies(since) : undefined;
  }

  /**
   * The run as it goes on once the dependencies are ready. The last of them may have got there while the run was queued,
   * so its plan must share no read from before now: that could lack their CRDs or the rights that they grant.
   */
  afterDependencies<Run extends { dueAt: number }>(run: Run): Run {
    return this.#hasDependencies ? { ...run, dueAt: performance.now() } : run;
  }

  /** Call it when the engine has accepted its plan. */
  noteDeployBegan(id: string | undefined): void {
    const { report } = this.#context;
    const { change } = report.status;
    if (!change?.waitingSince || change.id !== id) return;
    report.amend({ change: { ...change, waitingSince: undefined } });
    this.#watchForCycle();
  }

  /** Wraps a sync. If it succeeds, the dependants that asked for it before it began may go on. */
  async answeringDependants(sync: () => Promise<Outcome>): Promise<Outcome> {
    const { due } = this.#requests;
    const outcome = await sync();
    if (due && outcome.state === 'succeeded') this.#context.report.amend({ syncedForDependants: due });
    return outcome;
  }

  syncForDependant(since: string): void {
    if (since <= this.#requests.known) return;
    this.#requests.known = since;
    const sync = () => {
      this.#requests.due = since;
      if (!this.#context.signal.aborted) this.#context.enqueue('a dependant has a change');
    };
    setTimeout(sync, applyWindowMs).unref();
  }

  /** Undefined once the dependants are gone, or the deletion timeout is over. */
  beforeDelete(): Outcome | undefined {
    const { object } = this.#context;
    // The App of a PackageInstall is deleted only after the install has waited.
    if (this.#deletionBegan || this.#place.member() !== object) return undefined;
    const left = this.#isNamespaceEnding ? [] : this.#ask(() => this.#dependantsLeft());
    const deadline = Date.parse(object.metadata.deletionTimestamp ?? '') + deletionTimeoutMs(object, this.#runtime);
    const leftMs = deadline - this.#runtime.client.serverTime();
    if (left.length > 0 && leftMs > 0)
      return { ...waitingFor('dependants', left), afterMs: Math.min(leftMs, deletionRecheckMs) };

    this.#deletionBegan = true;
    this.#asked = undefined;
    const names = left.map(({ resource }) => resource).join(', ');
    if (names) this.#context.emit('Warning', 'DependantsLeft', `the wait is over; still depending on it: ${names}`);
    return undefined;
  }

  /** Call it when anything in the graph may have changed. */
  review(): void {
    const asked = this.#asked;
    if (!asked || canonicalJson(asked.question() ?? null) === asked.answer) return;
    this.#asked = undefined;
    this.#context.enqueue('its dependencies or dependants changed');
  }

  /** `spec.rollback` is how one gets out of trouble, so it waits for nothing. */
  get #hasDependencies(): boolean {
    return Boolean(this.#place.member().spec.dependsOn?.length) && !this.#context.object.spec.rollback;
  }

  /** Kubernetes deletes a namespace's identities at once, so an object that waited would have none to delete with. */
  get #isNamespaceEnding(): boolean {
    const { namespace: name } = this.#context.object.metadata;
    const namespaces = this.#runtime.informer(builtin.namespace, { metadataOnly: true });
    return name !== undefined && namespaces.get({ name })?.metadata.deletionTimestamp !== undefined;
  }

  #ask<Answer>(question: () => Answer): Answer {
    const answer = question();
    this.#asked = { question, answer: canonicalJson(answer ?? null) };
    return answer;
  }

  #watchForCycle(): string[] | undefined {
    return this.#ask(() => this.#place.graph.cycleThrough(this.#place.member()));
  }

  #dependantsLeft(): Trouble[] {
    const { graph, member, hasDeployed } = this.#place;
    const troubles = graph
      .dependantsOf(member())
      .filter(hasDeployed)
      .map((dependant) => ({
        resource: describeRef(refOf(dependant)),
        cause: dependant.metadata.deletionTimestamp
          ? 'it depends on this install, and is being deleted'
          : 'it depends on this install: delete it, or take this one out of its spec.dependsOn',
      }));
    return troubles.sort((a, b) => a.resource.localeCompare(b.resource));
  }
}

function cycleError(cycle: readonly string[]): StrakeError {
  return new StrakeError(`it depends on itself: ${cycle.join(' → ')}`, {
    code: 'invalid',
    waysOn: ['take one of these out of a spec.dependsOn'],
  });
}

function waitingFor(step: ProgressStep, troubles: readonly Trouble[]): Outcome {
  const [waitingFor, omitted] = listed(troubles);
  return { state: 'waiting', progress: { step, waitingFor, omitted } };
}
