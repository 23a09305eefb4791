import { groupBy } from '../../base/index.ts';
import { type Branch, type Explanation, explain, growTrees, liveObjectsOf, observeApp } from '../../deploy/index.ts';
import { diagnose, Family } from '../../health/index.ts';
import {
  type Caller,
  conditionOfObject,
  healthOfObjects,
  type Inventory,
  type LiveHealth,
} from '../../installs/index.ts';
import { type LiveObject, nameOf, parseKey } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import { evaluatorsOf } from '../evaluators.ts';
import { addressesOf } from './addresses.ts';
import { summaryOf } from './summary.ts';
import type { Cause, Contents, ResourceNode } from './wire.ts';

/** What a page has room for. The tree shows the rest. */
const mostCauses = 20;

/** An install's objects as they are now, and why those are not well that are not. */
export async function readContents(
  { client, signal }: Caller,
  { record, isApplied, isRunning }: Inventory,
  mask: Mask,
): Promise<{ contents: Contents; health: LiveHealth; objects: LiveObject[] }> {
  const noEvidence = { family: new Family([]), events: [] };
  const { members, rules } = await observeApp(client, record, {
    signal,
    mask,
    evaluators: evaluatorsOf({ client, signal }, record),
  });
  const roots = liveObjectsOf(members);
  const [{ trees, gaps }, explanations] = await Promise.all([
    growTrees(client, members, rules, signal),
    explain(client, roots, rules, signal),
  ]);
  const explained = new Map(explanations.map((explanation) => [explanation.key, explanation]));
  const circumstances = { isRunning, now: client.serverTime() };
  // During a deletion, an object that is not there has just gone.
  const ordered = trees
    .filter(({ health }) => health.state !== 'missing' || !record.head.deleting)
    .sort(byInterest)
    .map((tree) => ({ ...allowingForRun(tree, isRunning), explanation: explained.get(tree.key) }));
  const unwell = ordered
    .map((tree) => ({ ...tree, condition: conditionOfObject(tree, circumstances) }))
    .filter(({ condition }) => condition === 'faulty' || condition === 'waiting');
  const faulty = new Set(
    unwell.flatMap(({ condition, key, explanation }) =>
      condition === 'faulty' ? [key, explanation?.culprit ?? key] : [],
    ),
  );
  // Only one of a workload's pods is explained, and the others may be no better.
  for (const { branch } of trees.flatMap((tree) => flatten(tree, 0))) {
    const { key, object } = branch;
    if (object?.kind === 'Pod' && (await diagnose(object, noEvidence, rules))?.faulty) faulty.add(key);
  }
  const isAtFault = ({ key, children }: Branch): boolean => faulty.has(key) || children.some(isAtFault);
  const branches = ordered.flatMap((tree) => flatten(tree, 0));
  const causes = unwell.map((tree) => causeOf(tree, tree.explanation, tree.condition === 'faulty'));
  const contents = {
    resources: branches.map(({ branch, depth }) => nodeOf(branch, depth, isAtFault(branch))),
    causes: causes.sort((a, b) => Number(b.faulty) - Number(a.faulty)).slice(0, mostCauses),
    addresses: roots.flatMap(addressesOf),
    gaps: [...unreadKinds(trees), ...gaps],
  };
  const { state, cause } = healthOfObjects(ordered, circumstances);
  return {
    contents: mask.fields(contents),
    health: { state, cause: cause && mask.text(cause), isApplied },
    objects: branches.flatMap(({ branch }) => branch.object ?? []),
  };
}

function flatten(branch: Branch, depth: number): { branch: Branch; depth: number }[] {
  return [{ branch, depth }, ...branch.children.flatMap((child) => flatten(child, depth + 1))];
}

const firstKinds = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'Job', 'Pod', 'Ingress', 'Service'];
const { compare } = new Intl.Collator('en', { numeric: true });

/** What runs comes first, then what leads to it. Health plays no part, so that rows stay where they are. */
function byInterest(one: Branch, other: Branch): number {
  const [a, b] = [parseKey(one.key), parseKey(other.key)];
  const rank = (kind: string) => (firstKinds.includes(kind) ? firstKinds.indexOf(kind) : firstKinds.length);
  return rank(a.kind) - rank(b.kind) || compare(a.kind, b.kind) || compare(a.name, b.name);
}

/** While a run is under way, an object that is not there is yet to be made. */
function allowingForRun(tree: Branch, isRunning: boolean): Branch {
  const { health } = tree;
  return isRunning && health.state === 'missing'
    ? { ...tree, health: { state: 'waiting', cause: health.cause } }
    : tree;
}

function nodeOf({ key, object, health }: Branch, depth: number, isFaulty: boolean): ResourceNode {
  const { kind, namespace, name } = parseKey(key);
  return {
    ...{ key, kind, namespace, name, depth },
    state: health.state === 'waiting' && (isFaulty || health.faulty) ? 'failed' : health.state,
    cause: health.state === 'ready' ? undefined : health.cause,
    summary: object && summaryOf(object),
    createdAt: object?.metadata.creationTimestamp,
  };
}

function causeOf({ key, health }: Branch, explanation: Explanation | undefined, faulty: boolean): Cause {
  const resource = nameOf(parseKey(key));
  if (!explanation) return { resource, message: health.state === 'ready' ? '' : health.cause, faulty };
  const { cause, details, log, container, culprit } = explanation;
  const { namespace, name: pod } = parseKey(culprit);
  const shown = container && log.length > 0 ? { namespace, pod, container: container.name, lines: log } : undefined;
  // The log has a place of its own on the page, and the heading stands right before its lines.
  const heading = shown ? details.indexOf(`  ${log[0]}`) - 1 : -1;
  return {
    resource,
    message: cause,
    faulty,
    details: heading < 0 ? details : details.toSpliced(heading, log.length + 1),
    log: shown,
  };
}

function unreadKinds(trees: readonly Branch[]): string[] {
  const unread = trees.flatMap(({ key, health }) =>
    health.state === 'unknown' ? { kind: parseKey(key).kind, why: health.cause } : [],
  );
  return [...groupBy(unread, ({ kind }) => kind)].map(([kind, [first]]) => `${kind}: ${first?.why}`);
}
