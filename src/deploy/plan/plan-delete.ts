import type { Discovery } from '../../kube/index.ts';
import type { Key, LiveObject, Manifest } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { recordedConfig } from '../config/config.ts';
import { passThroughGate } from '../destruction/plan.ts';
import { parseFilter } from '../filter.ts';
import { withDiscovery } from '../observe.ts';
import type { DeleteOptions } from '../options.ts';
import type { KappApp } from '../ownership/kapp.ts';
import { place } from '../prepare/place.ts';
import { Types } from '../prepare/types.ts';
import type { AppRecord } from '../record/record.ts';
import { addHistory, addObjects } from '../secrets.ts';
import type { Session } from '../session.ts';
import { knowsAll, survey } from '../survey.ts';
import { manifestsOf, placePhases, planPhases } from './phases.ts';
import { type CurrentState, isRemoval, type Step } from './step.ts';
import { planUnwanted } from './unwanted.ts';

export interface DeletePlan {
  steps: Step[];
  state: CurrentState;
  types: Types;
  /** The claims of the app's StatefulSets that outlive them. */
  survivors: Key[];
}

/** Reads the cluster and decides what becomes of each of the app's objects. It writes nothing. */
export async function planDelete(
  { client, signal, warn }: Session,
  options: DeleteOptions,
  record: AppRecord,
  kapp: KappApp | undefined,
): Promise<DeletePlan> {
  const { policy, predecessor, mask = new Mask() } = options;
  const phases = policy.orphan ? undefined : options.phases;
  const filter = parseFilter(policy.filter);
  const config = recordedConfig(record.config);
  addObjects(
    mask,
    manifestsOf(phases).map(({ resource }) => resource),
    config,
  );
  addHistory(mask, client, record);
  const isPlain = !kapp && !predecessor?.resources.length && manifestsOf(phases).length === 0;
  const look = async (discovery: Discovery) => {
    const types = new Types(discovery, []);
    const context = {
      types,
      config,
      placement: { defaultNamespace: options.defaultNamespace ?? options.app.namespace },
      appId: record.head.id,
      warn,
    };
    // A hook of a kind that the cluster has lost must not keep the app from going.
    const placeServed = (hooks: readonly Manifest[]) =>
      place(
        hooks.filter(({ resource }) => types.find(resource)),
        context,
      );
    const phased = placePhases(placeServed, phases);
    const wanted = phased.map(({ want: { key, type } }) => ({ key, type, needsBody: false }));
    return { types, phased, found: await survey(client, { record, discovery, kapp, predecessor, wanted, signal }) };
  };
  const { types, phased, found } = await withDiscovery(
    client,
    (discovery) => isPlain && knowsAll(discovery, record),
    look,
    signal,
  );
  // What is only used need not be read to be left alone.
  for (const [key, { tenure }] of found.entries) if (tenure === 'shared') found.observed.forbidden.delete(key);
  const state: CurrentState = { ...found, owner: record.head, config };
  const stays = (_: Key, live: LiveObject) => filter?.(live) === false;
  const hooks = planPhases(phased, state, phases);
  const isRunAgain = ({ entry }: Step) => entry.hook && hooks.some((hook) => hook.entry.key === entry.key);
  const steps = [...hooks, ...planUnwanted(state, [], stays).filter((step) => !isRunAgain(step))];
  if (policy.orphan) return { steps: steps.map(asRelease), survivors: [], state, types };
  // Whoever deletes an app has consented to the loss of its data.
  const consent = options.policy.keepData ? { rollback: true } : { allowDataLoss: true };
  const context = { client, state, consent, uninstall: policy, deletedBefore: options.deletedBefore, signal };
  return { ...(await passThroughGate(steps, context)), state, types };
}

function asRelease(step: Step): Step {
  return isRemoval(step) ? { ...step, action: 'release', reason: 'the app lets go of it' } : step;
}
