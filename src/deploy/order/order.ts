import { groupBy, StrakeError } from '../../base/index.ts';
import { nameOf } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import type { KindTest } from '../kinds.ts';
import * as kinds from '../kinds.ts';
import type { DeployPlan } from '../plan/plan-deploy.ts';
import { isHook, phaseOf, type Step, writes } from '../plan/step.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import { hasChangeRules, requestedBarriers } from './change-groups.ts';
import { type Barrier, Graph, type Milestone } from './graph.ts';
import { wavesOf } from './sync-waves.ts';
import { type Task, tasksOf } from './task.ts';

type Default = [first: KindTest, then: KindTest, until: Milestone];

const anyOf =
  (...tests: KindTest[]): KindTest =>
  (kind) =>
    tests.some((test) => test(kind));
const noneOf =
  (...tests: KindTest[]): KindTest =>
  (kind) =>
    !tests.some((test) => test(kind));

const isGroundwork = anyOf(kinds.isRbac, kinds.isPodRelated, kinds.isStorage, kinds.isStorageClass);
/** Takes part in the server's handling of other requests, from the moment that it exists. */
const isInterceptor = anyOf(kinds.isWebhookConfiguration, kinds.isApiService);

/** Where two of these contradict each other, by way of a manifest's rules, the earlier wins. */
const upsertDefaults: Default[] = [
  [kinds.isRole, kinds.isBinding, 'written'],
  // Kubernetes removes a token Secret whose account it cannot find.
  [kinds.isServiceAccount, kinds.isSecret, 'written'],
  [kinds.isStorageClass, kinds.isStorage, 'written'],
  [isGroundwork, anyOf(kinds.isWorkload, kinds.isCustomResource), 'written'],
  [noneOf(isInterceptor), isInterceptor, 'written'],
];

const deleteDefaults: Default[] = [
  [isInterceptor, noneOf(isInterceptor), 'written'],
  // Their finalizers need the app's controllers and accounts.
  [kinds.isCustomResource, noneOf(kinds.isCustomResource, isInterceptor), 'settled'],
  [kinds.isCrd, anyOf(kinds.isWorkload, kinds.isService), 'settled'],
  [kinds.isWorkload, isGroundwork, 'written'],
  [kinds.isBinding, kinds.isRole, 'written'],
  [noneOf(kinds.isNamespace), kinds.isNamespace, 'written'],
];

export interface Order {
  tasks: Task[];
  graph: Graph<Task>;
}

/** What is unchanged and not waited for takes part only if a hook may change it, or a rule may order others by it. */
export function orderDeploy({ steps, awaits, state: { config } }: DeployPlan, afterHealthy?: boolean): Order {
  const changes = steps.some(writes);
  const isIdle = (step: Step) => step.action === 'keep' && !awaits(step.want);
  const ruled = changes && (steps.some(isHook) || hasChangeRules(steps, config));
  const tasks = tasksOf(ruled ? steps : steps.filter((step) => !isIdle(step)));
  return { tasks, graph: changes ? order(tasks, config, afterHealthy) : new Graph() };
}

/** Puts tasks in order. Throws if what must hold contradicts itself; defaults yield instead. */
export function order(tasks: readonly Task[], config: Config, afterHealthy = false): Graph<Task> {
  const graph = new Graph<Task>();
  const upserts = tasks.filter(({ operation }) => operation === 'upsert');
  const deletes = tasks.filter(({ operation }) => operation === 'delete');
  const requested = requestedBarriers(tasks, config);

  for (const barrier of [...containerBarriers(upserts), ...requested.filter(({ optional }) => !optional)])
    graph.require(barrier);
  const cycle = graph.findCycle();
  if (cycle) throw cycleError(cycle);

  for (const barrier of phaseBarriers(tasks, afterHealthy)) graph.prefer(barrier);
  for (const barrier of requested.filter(({ optional }) => optional)) graph.prefer(barrier);
  for (const { members, waiters, until } of containerBarriers(deletes))
    graph.prefer({ members: waiters, waiters: members, until });

  const own = upserts.filter(({ step }) => !phaseOf(step));
  const upsertWaves = wavesOf(own, containerBarriers(own));
  const deleteWaves = wavesOf(deletes, containerBarriers(deletes)).reverse();
  const byKindAndWave = [...waveBarriers(upsertWaves, upsertDefaults), ...waveBarriers(deleteWaves, deleteDefaults)];
  // The old goes only when the new works.
  const pruning: Barrier<Task> = { members: upserts, waiters: deletes, until: 'settled' };
  // Each `prefer` walks all that precedes its members, so with many waves the barrier that joins everything comes last.
  const hasWaves = upsertWaves.length > 1 || deleteWaves.length > 1;
  for (const barrier of hasWaves ? [...byKindAndWave, pruning] : [pruning, ...byKindAndWave]) graph.prefer(barrier);
  return graph;
}

/** The defaults hold within a wave, and each wave waits for the one before. The last comes first, which keeps `prefer` linear. */
function waveBarriers(waves: readonly Task[][], defaults: readonly Default[]): Barrier<Task>[] {
  const between = waves.map(
    (waiters, index): Barrier<Task> => ({ members: waves[index - 1] ?? [], waiters, until: 'settled' }),
  );
  return [...waves.flatMap((wave) => defaultBarriers(wave, defaults)), ...between.reverse()];
}

/**
 * Prerequisites, hooks one by one, the app's own objects, more hooks. The objects are those that are applied; in a
 * deletion, those that go. A Namespace or CRD that a hook needs goes ahead of it all the same.
 */
function phaseBarriers(tasks: readonly Task[], afterHealthy: boolean): Barrier<Task>[] {
  const inPhase = (phase: ReturnType<typeof phaseOf>) => tasks.filter(({ step }) => phaseOf(step) === phase);
  const own = inPhase(undefined);
  if (own.length === tasks.length) return [];
  const applied = own.filter(({ operation }) => operation === 'upsert');
  const main = applied.length > 0 ? applied : own;
  const singly = (hooks: Task[]) => hooks.map((hook) => [hook]);
  const stages = [inPhase('prerequisite'), ...singly(inPhase('before')), main, ...singly(inPhase('after'))];
  return stages
    .filter(({ length }) => length > 0)
    .map((waiters, index, all): Barrier<Task> => {
      const members = all[index - 1] ?? [];
      return { members, waiters, until: members === applied && !afterHealthy ? 'written' : 'settled' };
    });
}

/** An object follows its Namespace, and a custom resource its CRD. */
function containerBarriers(tasks: readonly Task[]): Barrier<Task>[] {
  const byNamespace = groupBy(tasks, ({ identity }) => identity.namespace);
  const byCrd = groupBy(tasks, ({ type }) => `${type.plural}.${type.group}`);
  return tasks.flatMap((task) => {
    const { identity } = task;
    const contents = kinds.isNamespace(identity) ? byNamespace : kinds.isCrd(identity) ? byCrd : undefined;
    const waiters = contents?.get(identity.name);
    return waiters ? { members: [task], waiters, until: 'settled' } : [];
  });
}

function defaultBarriers(tasks: readonly Task[], defaults: readonly Default[]): Barrier<Task>[] {
  const willing = tasks.filter(
    ({ resource }) => kappAnnotation(resource, 'disable-default-change-group-and-rules') === undefined,
  );
  const ofKind = (test: KindTest) => willing.filter(({ identity }) => test(identity));
  return defaults.map(([first, then, until]) => ({ members: ofKind(first), waiters: ofKind(then), until }));
}

function cycleError(cycle: readonly Task[]): StrakeError {
  const describe = ({ operation, identity }: Task) =>
    `${operation === 'upsert' ? 'applying' : 'deleting'} ${nameOf(identity)}`;
  return new StrakeError('the change rules form a cycle', {
    code: 'invalid',
    at: cycle[0]?.origin.at(['metadata', 'annotations']),
    details: cycle.map((task, index) => `${index === 0 ? '' : 'waits for '}${describe(task)}`),
    waysOn: ['remove one of the kapp.k14s.io/change-rule annotations on this cycle'],
  });
}
