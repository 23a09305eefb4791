// Takes the removals and hooks of a plan through the gate.
import { mapConcurrently } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Key } from '../../manifest/index.ts';
import { isContainer, runsToAnEnd } from '../kinds.ts';
import type { Deleted } from '../options.ts';
import { type CurrentState, type HookStep, isHook, type RemoveStep, type Step } from '../plan/step.ts';
import { retain, withContainersInUse } from '../plan/unwanted.ts';
import { DataFinder, type Uninstall } from './data.ts';
import { type Consent, type Data, type Destruction, gate, type Refused } from './gate.ts';
import { findOccupant } from './occupants.ts';

export interface GateContext {
  client: KubeClient;
  state: CurrentState;
  consent: Consent;
  uninstall?: Uninstall;
  deletedBefore?: Deleted;
  signal: AbortSignal;
}

export interface Gated {
  steps: Step[];
  refused: Refused[];
  /** The claims of StatefulSets that outlive them. */
  survivors: Key[];
}

export async function passThroughGate(steps: readonly Step[], context: GateContext): Promise<Gated> {
  const { client, state, consent, uninstall, signal } = context;
  const removals = steps.filter((step): step is RemoveStep => step.action === 'delete');
  const hooks = steps.filter(isHook).filter(({ entry }) => entry.uid);
  if (removals.length === 0 && hooks.length === 0) return { steps: [...steps], refused: [], survivors: [] };

  // A hook that an interrupted run should have deleted holds no data that needs consent.
  const isScratch = (key: Key) => state.entries.get(key)?.hook === 'passing';
  const finder = new DataFinder(client, signal);
  const [pruned, rerun] = await Promise.all([
    finder.ofDeleting(removals, uninstall),
    finder.ofDeleting(
      hooks.flatMap(({ entry: { key }, want: { type } }) => {
        const live = state.observed.objects.get(key);
        return live ? { type, live } : [];
      }),
    ),
  ]);

  const refused: Refused[] = [];
  const ruled = steps.map((step): Step => {
    const { key } = step.entry;
    const dataBy = ({ data }: typeof pruned) => (isScratch(key) ? [] : (data.get(key) ?? []));
    if (isHook(step)) return ruleOnHook(step, dataBy(rerun), context);
    if (step.action !== 'delete') return step;
    const { entry, live } = step;
    const destruction = { act: 'remove', live, tenure: entry.tenure, data: dataBy(pruned) } as const;
    const ruling = gate(destruction, { ...consent, rollback: consent.rollback || entry.spared });
    if (ruling.outcome === 'destroy') return { ...step, data: destruction.data };
    if (ruling.outcome === 'release') return { ...step, action: 'release', reason: ruling.reason };
    if (ruling.outcome === 'refuse') refused.push({ ...destruction, ...ruling });
    else return { action: 'retain', entry: { ...entry, spared: true }, reason: ruling.reason };
    return retain(entry, state);
  });
  const final = await withOccupants(withContainersInUse(ruled, state), context);
  return { steps: final, refused, survivors: pruned.survivors };
}

/** A hook's object that may not be deleted is updated in place, and outlasts the run. */
function ruleOnHook(step: HookStep, data: readonly Data[], { state, consent }: GateContext): HookStep {
  const { key } = step.entry;
  const live = state.observed.objects.get(key);
  if (!live) return step;
  const tenure = state.entries.get(key)?.tenure ?? 'created';
  const existing = { live, tenure, data };
  const allows = (act: Destruction['act']) => gate({ act, ...existing }, consent).outcome === 'destroy';
  const { hook, entry, want } = step;
  const replaces = (hook.recreate || runsToAnEnd(want.type)) && allows('rerun hook');
  if (!allows('clean up hook')) return { ...step, existing, replaces, entry: { ...entry, hook: 'lasting' } };
  return { ...step, existing, replaces, data: replaces || hook.deleteOnSuccess ? data : [] };
}

/** Notes the Namespaces and CRDs that will be left standing, unless what they hold has gone when their turn comes. */
async function withOccupants(steps: readonly Step[], context: GateContext): Promise<Step[]> {
  const { client, state, signal, deletedBefore: before = { uids: [], data: [] } } = context;
  const removals = steps.filter((step): step is RemoveStep => step.action === 'delete');
  const containers = removals.filter(({ type, live }) => isContainer(type) && !live.metadata.deletionTimestamp);
  const lost = new Set([...before.data, ...removals.flatMap(({ data = [] }) => data.map(({ key }) => key))]);
  const doomed = new Set([...before.uids, ...removals.map(({ live }) => live.metadata.uid)]);
  const scope = { client, signal, record: state, doomed, lost };
  const occupants = new Map<Step, string | undefined>();
  await mapConcurrently(containers, 4, async (step) => void occupants.set(step, await findOccupant(scope, step.live)));
  return steps.map((step) =>
    step.action === 'delete' && occupants.get(step) ? { ...step, occupant: occupants.get(step) } : step,
  );
}
