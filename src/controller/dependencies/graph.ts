import {
  annotations,
  type CommonStatus,
  currentCondition,
  type Dependency,
  type DependencyKind,
  type DeployedStatus,
  hasOpenRequest,
  isReleasePaused,
  type Release,
  type Trouble,
} from '../../api/index.ts';
import { listsNamespace } from '../../installs/index.ts';
import type { Served } from '../runtime/index.ts';

/** An App, a PackageInstall or a Release, as far as the order is concerned. */
export interface Member extends Served {
  spec: { dependsOn?: Dependency[]; paused?: boolean; canceled?: boolean; rollback?: object };
  status?: CommonStatus & DeployedStatus & { phase?: string };
}

/** A dependency with its defaults filled in. */
export type MemberRef = Dependency & { kind: DependencyKind };

export interface Members {
  /** For the App of a PackageInstall, it gives the install. */
  find(ref: MemberRef): Member | undefined;
  /** All that have a `dependsOn`. */
  dependants(): Iterable<Member>;
}

export function refOf({ kind, metadata: { namespace, name } }: Served): MemberRef {
  return { kind: namespace ? (kind as DependencyKind) : 'ClusterRelease', namespace, name };
}

export function describeRef({ kind, namespace, name }: MemberRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** Who waits for whom. It reads nothing but `members`. */
export class DependencyGraph {
  readonly #members: Members;

  constructor(members: Members) {
    this.#members = members;
  }

  dependenciesOf(member: Member): Member[] {
    return refsOf(member).flatMap((ref) => this.#resolve(member, ref) ?? []);
  }

  /** The dependencies that are not ready. With `since`, also those that have not synced after that time. */
  unmetFor(member: Member, since?: string): Trouble[] {
    return refsOf(member).flatMap((ref) => {
      const dependency = this.#resolve(member, ref);
      const cause = dependency ? whyNotReady(dependency, since) : whyUnknown(member, ref);
      return cause ? { resource: describeRef(ref), cause } : [];
    });
  }

  /** The shortest way from a member back to itself. It names only those that the member may depend on. */
  cycleThrough(member: Member): string[] | undefined {
    return this.#pathBetween(member, member)?.map((step) =>
      admits(step, member) ? describeRef(refOf(step)) : 'an install of another namespace',
    );
  }

  /** Those that are to be deleted before this member. One that is in a cycle with it would wait for ever. */
  dependantsOf(member: Member): Member[] {
    return [...this.#members.dependants()].filter(
      (other) => this.dependenciesOf(other).some((one) => isSame(one, member)) && !this.#pathBetween(member, other),
    );
  }

  /** Without its consent, a member of another namespace is neither seen nor held up. */
  #resolve(dependant: Member, ref: MemberRef): Member | undefined {
    const dependency = this.#members.find(ref);
    return dependency && admits(dependency, dependant) ? dependency : undefined;
  }

  #pathBetween(from: Member, to: Member): Member[] | undefined {
    // A Map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
    const paths = new Map([[from.metadata.uid, { end: from, path: [from] }]]);
    for (const { end, path } of paths.values()) {
      for (const next of this.dependenciesOf(end)) {
        if (isSame(next, to)) return [...path, next];
        if (!paths.has(next.metadata.uid)) paths.set(next.metadata.uid, { end: next, path: [...path, next] });
      }
    }
    return undefined;
  }
}

const isSame = (one: Member, other: Member) => one.metadata.uid === other.metadata.uid;

function refsOf(member: Member): MemberRef[] {
  const own = refOf(member);
  return (member.spec.dependsOn ?? []).map(({ kind: given, name, namespace: named }) => {
    const [kind, namespace] = [given ?? (member.kind as DependencyKind), named || own.namespace];
    const isClusterScoped = kind === 'ClusterRelease' || (kind === 'Release' && !namespace);
    return isClusterScoped ? { kind: 'ClusterRelease', name } : { kind, namespace, name };
  });
}

/** A cluster-scoped dependant is the cluster manager's, and needs no consent. */
function admits({ metadata }: Member, { metadata: { namespace } }: Member): boolean {
  if (!namespace || namespace === metadata.namespace) return true;
  return listsNamespace(metadata.annotations?.[annotations.dependantsFrom], namespace);
}

function whyUnknown({ metadata: { namespace } }: Member, ref: MemberRef): string {
  if (!ref.namespace && ref.kind !== 'ClusterRelease') return 'its namespace is missing from spec.dependsOn';
  if (!namespace || namespace === ref.namespace) return 'it does not exist';
  return `it does not exist, or its annotation ${annotations.dependantsFrom} does not name ${namespace}`;
}

/** The cause never quotes the dependency's own status, which may be another tenant's. */
function whyNotReady(member: Member, since: string | undefined): string | undefined {
  const { metadata, status } = member;
  // A Release has Crossplane's conditions, and keeps in `phase` what the others have as their condition.
  const phase = status?.observedGeneration === metadata.generation ? status?.phase : undefined;
  const condition = member.kind === 'Release' ? phase : currentCondition(member);
  if (metadata.deletionTimestamp) return 'it is being deleted';
  if (condition === 'ReconcileFailed') return 'it has failed';
  if (condition !== 'ReconcileSucceeded') return isPaused(member) ? 'it is paused' : 'it is not ready yet';
  if (status?.health && status.health.state !== 'Healthy') return 'it is not healthy';
  if (status?.unpublished) return 'its connection details are not published';
  if (isPaused(member)) return undefined;
  if (hasOpenRequest(member)) return 'it is not ready yet';
  return since && !hasSyncedSince(member, since) ? 'it is looking for changes of its own' : undefined;
}

export function hasSyncedSince({ status }: Member, time: string): boolean {
  return (status?.syncedForDependants ?? '') >= time;
}

function isPaused(member: Member): boolean {
  return member.kind === 'Release'
    ? isReleasePaused(member as Release)
    : Boolean(member.spec.paused || member.spec.canceled);
}
