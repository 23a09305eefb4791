import {
  type App,
  belongsToInstall,
  carvel,
  type DependencyKind,
  type DeployedStatus,
  helmKinds,
  type PipelineStatus,
} from '../../api/index.ts';
import type { ObjectContext } from '../pipeline/index.ts';
import type { Informer, Runtime } from '../runtime/index.ts';
import { DependencyGraph, hasSyncedSince, type Member, type MemberRef, refOf } from './graph.ts';
import { Ordering } from './ordering.ts';

/** Statuses change in bursts, and one look at the graph does for them all. */
const gatherMs = 50;

/** Keeps the graph up to date from the controller's watches, and tells each object served here when to run again. */
export class Dependencies {
  readonly #runtime: Runtime;
  readonly #stores: Record<DependencyKind, Informer<Member>>;
  /** By UID, every member that has a `dependsOn`, whichever replica serves it. */
  readonly #dependants = new Map<string, Member>();
  readonly #graph = new DependencyGraph({
    find: (ref) => this.#find(ref),
    dependants: () => this.#dependants.values(),
  });
  /** By UID, of the objects that this replica serves. */
  readonly #orderings = new Map<string, Ordering>();
  #review: NodeJS.Timeout | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#stores = {
      App: runtime.informer(carvel.app),
      PackageInstall: runtime.informer(carvel.packageInstall),
      Release: runtime.informer(helmKinds.release),
      ClusterRelease: runtime.informer(helmKinds.clusterRelease),
    };
    for (const store of Object.values(this.#stores)) {
      store.onChange((after, before) => {
        this.#reviewSoon();
        if (before) this.#dependants.delete(before.metadata.uid);
        if (after?.spec.dependsOn?.length) this.#dependants.set(after.metadata.uid, after);
        this.#reviewSoon();
      });
    }
  }

  open<Status extends PipelineStatus & DeployedStatus>(context: ObjectContext<Member, Status>): Ordering {
    const { uid } = context.object.metadata;
    const ordering = new Ordering(this.#runtime, context, {
      graph: this.#graph,
      member: () => this.#installOf(context.object) ?? context.object,
      hasDeployed: (member) => Boolean(this.#deployerOf(member)?.metadata.finalizers?.length),
    });
    this.#orderings.set(uid, ordering);
    context.signal.addEventListener('abort', () => this.#orderings.delete(uid));
    this.#reviewSoon();
    return ordering;
  }

  #find(ref: MemberRef): Member | undefined {
    const found = this.#stores[ref.kind].get(ref);
    return found && (this.#installOf(found) ?? found);
  }

  /** A PackageInstall and its App are one member of the graph: the install. */
  #installOf(member: Member): Member | undefined {
    const isOfInstall = member.kind === carvel.app.kind && belongsToInstall(member as App);
    return isOfInstall ? this.#stores.PackageInstall.get(member.metadata) : undefined;
  }

  /** The object whose runs fetch and deploy for a member. */
  #deployerOf(member: Member): Member | undefined {
    return refOf(member).kind === 'PackageInstall' ? this.#stores.App.get(member.metadata) : member;
  }

  /** A cluster in which nothing has a `dependsOn` pays nothing. */
  #reviewSoon(): void {
    if (this.#dependants.size === 0) return;
    this.#review ??= setTimeout(() => {
      this.#review = undefined;
      for (const dependant of this.#dependants.values()) this.#passOnRequest(dependant);
      for (const ordering of this.#orderings.values()) ordering.review();
    }, gatherMs).unref();
  }

  /** Has the dependencies that are served here sync, if the dependant has a change waiting. */
  #passOnRequest(dependant: Member): void {
    const since = dependant.status?.change?.waitingSince;
    if (!since) return;
    for (const dependency of this.#graph.dependenciesOf(dependant)) {
      const uid = this.#deployerOf(dependency)?.metadata.uid;
      if (uid && !hasSyncedSince(dependency, since)) this.#orderings.get(uid)?.syncForDependant(since);
    }
  }
}
