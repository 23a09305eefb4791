import { numberAt } from '../../base/index.ts';
import { assess, defaultHealthRules, type Family, type HealthRules, isKind, type Verdict } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, parseKey, type Resource } from '../../manifest/index.ts';
import type { Member } from '../read-app.ts';
import { Reader, thorough } from './reader.ts';
import { findRelatives } from './relatives.ts';

/** `unknown`: the object may well exist. `foreign`: another object has its name. */
export type HealthState = Verdict | { state: 'missing' | 'unknown' | 'foreign'; cause: string };

/** An object with its health, and what the cluster has made from it. */
export interface Branch {
  key: Key;
  /** Absent where the record names an object that could not be seen. */
  object?: LiveObject;
  health: HealthState;
  children: Branch[];
}

export async function healthStateOf(member: Member, rules: HealthRules): Promise<HealthState> {
  if (member.state === 'present') return assess(member.live, rules);
  return { state: member.state, cause: member.state === 'missing' ? 'it is not in the cluster' : member.reason };
}

export function liveObjectsOf(members: readonly Member[]): LiveObject[] {
  return members.flatMap((member) => (member.state === 'present' ? member.live : []));
}

/** What a filter is given: the object, or the identity alone of one that could not be seen. */
export function subjectOf(key: Key, object: LiveObject | undefined): Resource {
  const { group, kind, namespace, name } = parseKey(key);
  return object ?? { apiVersion: `${group}/`, kind, metadata: { namespace, name } };
}

/** The branches that pass, each under its nearest ancestor that does. */
export function filterTrees(trees: readonly Branch[], passes: (object: Resource) => boolean): Branch[] {
  return trees.flatMap((branch) => {
    const children = filterTrees(branch.children, passes);
    return passes(subjectOf(branch.key, branch.object)) ? { ...branch, children } : children;
  });
}

/** A tree for each member, in their order. No object is in it twice. `gaps` says what could not be read. */
export async function growTrees(
  client: KubeClient,
  members: readonly Member[],
  rules: HealthRules,
  signal: AbortSignal,
): Promise<{ trees: Branch[]; gaps: string[] }> {
  const roots = liveObjectsOf(members);
  const reader = new Reader(client, signal, thorough);
  const family = await findRelatives(reader, roots);
  // A Deployment's annotations are copied to its ReplicaSets, checks included, but are not meant for them.
  const inherited = { ...rules, checks: defaultHealthRules.checks };
  const placed = new Set(roots.map(({ metadata }) => metadata.uid));
  const branchesBelow = (owner: LiveObject): Promise<Branch[]> => {
    const children = below(owner, family).filter(({ metadata }) => !placed.has(metadata.uid));
    for (const { metadata } of children) placed.add(metadata.uid);
    return Promise.all(
      children.map((object) => branchOf(keyOf(identityOf(object)), object, assess(object, inherited))),
    );
  };
  // What is below is placed before anything is awaited, so that an object with two owners goes under the first.
  const branchOf = async (
    key: Key,
    object: LiveObject | undefined,
    standing: Promise<HealthState>,
  ): Promise<Branch> => {
    const [health, children] = await Promise.all([standing, object ? branchesBelow(object) : []]);
    return { key, object, health, children };
  };
  const trees = members.map((member) =>
    branchOf(member.key, member.state === 'present' ? member.live : undefined, healthStateOf(member, rules)),
  );
  return { trees: await Promise.all(trees), gaps: [...reader.gaps] };
}

/** A StatefulSet's claims have no owner, and are shown under the pods that they were made for. */
function below(object: LiveObject, family: Family): LiveObject[] {
  const isStateful = object.metadata.ownerReferences?.some(({ kind }) => kind === 'StatefulSet');
  const claims = isKind(object, 'Pod') && isStateful ? family.claimsOf(object) : [];
  const children = family.childrenOf(object).filter((child) => !isRetired(child, family));
  return [...new Set([...children, ...claims])].sort(
    (a, b) => a.kind.localeCompare(b.kind) || a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }),
  );
}

/** A Deployment keeps ten empty ReplicaSets as its history. */
function isRetired(object: LiveObject, family: Family): boolean {
  return (
    isKind(object, 'ReplicaSet.apps') &&
    numberAt(object, 'spec', 'replicas') === 0 &&
    family.childrenOf(object).length === 0
  );
}
