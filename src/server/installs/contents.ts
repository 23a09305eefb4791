import { groupBy } from '../../base/index.ts';
import {
  type AppRecord,
  type Branch,
  type Explanation,
  explain,
  growTrees,
  type Head,
  liveObjectsOf,
  observeApp,
} from '../../deploy/index.ts';
import { diagnose, Family } from '../../health/index.ts';
import type { Caller } from '../../installs/index.ts';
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
  record: AppRecord,
  mask: Mask,
): Promise<{ contents: Contents; objects: LiveObject[] }> {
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
  const faulty = new Set(explanations.flatMap(({ faulty, key, culprit }) => (faulty ? [key, culprit] : [])));
  // Only one of a workload's pods is explained, and the others may be no better.
  for (const { branch } of trees.flatMap((tree) => flatten(tree, 0))) {
    const { key, object } = branch;
    if (object?.kind === 'Pod' && (await diagnose(object, noEvidence, rules))?.faulty) faulty.add(key);
  }
  const isAtFault = ({ key, children }: Branch): boolean => faulty.has(key) || children.some(isAtFault);
  const ordered = trees.flatMap((tree) => allowingForRun(tree, record.head)).sort(byInterest);
  const branches = ordered.flatMap((tree) => flatten(tree, 0));
  const causes = ordered.flatMap((tree) => causeOf(tree, explained.get(tree.key)) ?? []);
  const contents = {
    resources: branches.map(({ branch, depth }) => nodeOf(branch, depth, isAtFault(branch))),
    causes: causes.sort((a, b) => Number(b.faulty) - Number(a.faulty)).slice(0, mostCauses),
    addresses: roots.flatMap(addressesOf),
    gaps: [...unreadKinds(trees), ...gaps],
  };
  return { contents: mask.fields(contents), objects: branches.flatMap(({ branch }) => branch.object ?? []) };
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

/** While a run is under way, an object that is not there is yet to be made, or has just been deleted. */
function allowingForRun(tree: Branch, { deleting, revisions }: Head): Branch[] {
  if (tree.health.state !== 'missing') return [tree];
  if (deleting) return [];
  const isRunning = revisions.at(-1)?.status === 'pending';
  return [isRunning ? { ...tree, health: { state: 'waiting', cause: tree.health.cause } } : tree];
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

function causeOf({ key, health }: Branch, explanation: Explanation | undefined): Cause | undefined {
  if (health.state === 'ready' || health.state === 'idle' || health.state === 'unknown') return undefined;
  const resource = nameOf(parseKey(key));
  if (!explanation) return { resource, message: health.cause, faulty: health.state !== 'waiting' };
  const { cause, faulty, details, log, container, culprit } = explanation;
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
