import { canonicalJson, objectAt, valueAt } from '../../base/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, type Resource } from '../../manifest/index.ts';
import { cleansUpAfterItself } from '../execute/self-deleting-job.ts';
import { fingerprintOf, hasSameData, isNewerThanRecord, keepsOrder, lastEditor } from '../fields/drift.ts';
import { fieldsLeftToOthers, rebase, rebaseRulesFor } from '../fields/rebase.ts';
import { isSame } from '../fields/yielding.ts';
import { isNamespace, isSecret, isService, podPathOf } from '../kinds.ts';
import type { DeployOptions } from '../options.ts';
import type { Conflict } from '../ownership/conflict.ts';
import { carriedLabelsOf, kappAppLabel } from '../ownership/kapp.ts';
import { isProtected, tenureFor } from '../ownership/policy.ts';
import { isMarkedBy } from '../ownership/predecessor.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry, Tenure } from '../record/record.ts';
import { isPresumedDone } from '../record/record.ts';
import { describeApp, hasStampOf, isSameApp, stampAnnotation, stampedBy, stampFor } from '../stamp.ts';
import { isOwnHook } from './phases.ts';
import { isDue } from './renewal.ts';
import type { CreateStep } from './step.ts';
import { type DeployState, isOurs, type Step, type UpdateStep } from './step.ts';

type PlanOptions = Pick<DeployOptions, 'input' | 'policy'>;

/** Decides what to do about each wanted resource. A conflict is a value, so that all are reported together. */
export async function planWanted(
  wants: readonly Want[],
  state: DeployState,
  options: PlanOptions,
): Promise<{ steps: Step[]; conflicts: Conflict[] }> {
  const decisions = await Promise.all(wants.map((want) => decide(want, state, options)));
  const steps = decisions.filter((decision) => 'action' in decision);
  return { steps: withReachableServices(steps), conflicts: decisions.filter((decision) => 'keeper' in decision) };
}

async function decide(want: Want, state: DeployState, options: PlanOptions): Promise<Step | Conflict> {
  const { key, type, directives } = want;
  const recorded = state.entries.get(key);
  const live = state.observed.objects.get(key);
  const selfDeleting = cleansUpAfterItself(want) ? 'started' : undefined;
  const intent = (tenure: Tenure, carried = recorded?.carried): Entry => {
    const { version, plural } = type;
    return {
      key,
      version,
      plural,
      tenure,
      versionOf: want.versionOf,
      carried,
      fingerprint: recorded?.fingerprint,
      selfDeleting,
    };
  };
  const ours = live !== undefined && isOurs(key, live, state);
  const share = (): Step => ({
    action: 'share',
    want,
    live,
    entry: { key, version: type.version, plural: type.plural, tenure: 'shared' },
  });

  if (directives.presence === 'exists' && !ours) return share();
  if (!live || (live.metadata.deletionTimestamp && (ours || mayOutwait(live, state)))) {
    const create: CreateStep = { action: 'create', want, entry: intent('created'), terminating: live };
    if (!hasFinished(want, state, options)) return create;
    return {
      action: 'retain',
      entry: { ...create.entry, hash: want.hash, selfDeleting: 'completed' },
      ifUpgraded: create,
    };
  }

  const skips =
    (directives.updateStrategy ?? options.policy.defaultUpdateStrategy) === 'skip' || directives.presence === 'exists';
  if (!ours || !recorded) {
    const keeper = state.keepers.get(key);
    const regained = keeper ? undefined : regain(live, recorded, state, options);
    if (regained) {
      const entry = intent(regained.tenure);
      return skips
        ? { action: 'stamp', want, type, live, entry }
        : { action: 'update', want, live, entry, reason: regained.reason };
    }
    const inOwnNamespace = madeNamespace(want.identity.namespace, state);
    const tenure = tenureFor(state.policy, {
      live,
      keeper,
      inOwnNamespace,
      // Helm's marks without Helm's record, as on an object kept by an earlier uninstall, allow updating it but not deleting it.
      updateIfPresent: directives.updateIfPresent || isMarkedBy(options.input.predecessor, live),
    });
    // kapp had adopted one of the cluster's own objects. Strake never owns those, and only uses it.
    if (tenure === 'shared' || (recorded?.tenure === 'shared' && isProtected(live) && !isNamespace(type)))
      return share();
    if (tenure === 'conflict') return { live, keeper };
    const entry = intent(tenure, carriedLabelsOf(live));
    return skips ? { action: 'stamp', want, type, live, entry } : { action: 'adopt', want, live, entry };
  }

  const tenure = recorded.tenure === 'inherited' && state.policy.existing === 'adopt' ? 'adopted' : recorded.tenure;
  const stamped = live.metadata.annotations?.[stampAnnotation] === stampFor(state.owner, key);
  const keep = (): Step => ({
    action: 'keep',
    want,
    live,
    entry: {
      selfDeleting,
      ...recorded,
      tenure,
      generation: live.metadata.generation,
      spared: undefined,
      // The history goes on to values that a skipped Secret was never given.
      filledIn: skips ? undefined : recorded.filledIn,
    },
  });
  if (skips) return stamped ? keep() : { action: 'stamp', want, type, live, entry: { ...recorded, tenure } };
  const tool = state.takenFrom.get(key);
  if (tool) return { action: 'adopt', want, live, entry: intent(tenure), reason: `taken over from ${tool}` };

  const update = (reason?: string): UpdateStep => ({ action: 'update', want, live, entry: intent(tenure), reason });
  if (!recorded.hash) return update('an earlier run did not finish');
  if (recorded.hash !== want.hash) return update();
  if (live.metadata.uid !== recorded.uid) return update('it was restored or made anew');
  if (isNewerThanRecord(live, recorded)) return update('it is newer than the record');
  const isOutdated =
    (isSecret(type) && !state.filledSecrets.has(key) && !hasSameData(await rebased(want, live, state), live)) ||
    (options.input.mode !== 'repair' && isDue(want, live, state.now));
  if (await hasDrifted(want, recorded, live, state)) {
    // Unless a field has yielded, a repair writes in any case: the new baseline spares the controller further looks.
    const mayKeep = options.input.mode !== 'repair' || fieldsLeftToOthers(want.resource, live, state.config).length > 0;
    const ifHarmless = stamped && !isOutdated && mayKeep ? keep() : undefined;
    return { ...update(`edited by ${lastEditor(live) ?? 'someone else'}`), ifHarmless };
  }
  if (isOutdated) return update();
  return stamped ? keep() : update(`it moves from ${describeApp(stampedBy(live)?.app ?? state.owner.app)}`);
}

/** Whether a Job that is gone has done its work and deleted itself, under this app or the tool that it is taken from. */
function hasFinished(want: Want, state: DeployState, { input }: PlanOptions): boolean {
  const { nonce, renewAfterMs } = want.directives;
  if (!cleansUpAfterItself(want) || (input.mode !== 'repair' && (nonce || renewAfterMs !== undefined))) return false;
  const recorded = state.entries.get(want.key);
  if (!recorded) return state.predecessorObjects.has(want.key);
  return recorded.hash === want.hash && isPresumedDone({ selfDeleting: 'started', ...recorded }, state.owner);
}

/**
 * Recognises the app's own object where either its entry in the record or its stamp has been lost. Writing it again
 * restores both; until then it is never deleted.
 */
function regain(
  live: LiveObject,
  recorded: Entry | undefined,
  { owner }: DeployState,
  { input: { phases, predecessor } }: PlanOptions,
): { tenure: Tenure; reason: string } | undefined {
  if (recorded?.tenure === 'shared' || isProtected(live)) return undefined;
  // The same UID: it is the very object that the app wrote, as after kubectl replace.
  if (recorded?.uid === live.metadata.uid && !stampedBy(live))
    return { tenure: recorded.tenure, reason: `overwritten by ${lastEditor(live) ?? 'someone else'}` };
  if (live.metadata.annotations?.['helm.sh/hook'] !== undefined && phases && isOwnHook(live, owner, phases))
    return { tenure: 'created', reason: 'it was a hook' };
  if (!hasStampOf(live, owner)) return undefined;
  // A record that was restored from an older backup does not say how the app came by it, but Helm's marks do.
  return { tenure: isMarkedBy(predecessor, live) ? 'created' : 'inherited', reason: 'the record had lost it' };
}

/** Whether to wait for a terminating object instead of reporting a conflict: a Namespace, or one from an earlier install of this app. */
function mayOutwait(live: LiveObject, { owner }: DeployState): boolean {
  const former = stampedBy(live);
  return isNamespace(identityOf(live)) || (former !== undefined && isSameApp(former.app, owner.app));
}

export function namespaceKey(name: string): Key {
  return keyOf({ group: '', kind: 'Namespace', namespace: '', name });
}

export function madeNamespace(name: string, { entries }: Pick<DeployState, 'entries'>): boolean {
  return entries.get(namespaceKey(name))?.tenure === 'created';
}

async function hasDrifted(want: Want, recorded: Entry, live: LiveObject, state: DeployState): Promise<boolean> {
  if (fingerprintOf(live) !== recorded.fingerprint) return true;
  const left = fieldsLeftToOthers(want.resource, live, state.config);
  const hasMoved = live.metadata.generation !== recorded.generation;
  if (!hasMoved && left.length === 0) return false;
  const intended = await rebased(want, live, state);
  return (
    left.some((field) => !isSame(valueAt(intended, ...field.path), field.live)) ||
    (hasMoved && !keepsOrder(intended, live))
  );
}

async function rebased({ resource, key, type }: Want, live: LiveObject, state: DeployState): Promise<Resource> {
  // The hash has shown that the manifest is unchanged, but it leaves out a Secret's values.
  const loadPrevious = isSecret(type) ? async () => (await state.loadPrevious())?.get(key) : undefined;
  return (await rebase(resource, live, rebaseRulesFor(resource, state.config), loadPrevious)).intended;
}

/**
 * A Service that came from kapp selects on kapp's label, which new workloads do not get. As soon as one of those should
 * be behind it, the Service gives the label up.
 */
function withReachableServices(steps: Step[]): Step[] {
  const selectsOnKapp = ({ path }: { path: readonly unknown[] }) => path[0] === 'spec';
  const isScoped = (step: Step) => step.want && isService(step.want.type) && step.entry.carried?.some(selectsOnKapp);
  if (!steps.some(isScoped)) return steps;

  const newPods = steps.flatMap(({ entry, ...step }) => {
    const want = step.want;
    const pod = want && podPathOf(want.type);
    if (!want || !pod) return [];
    const path = [...pod, 'metadata', 'labels'];
    const carries = entry.carried?.some(
      (place) => kappAppLabel in place.labels && canonicalJson(place.path) === canonicalJson(path),
    );
    return carries ? [] : { namespace: want.identity.namespace, labels: objectAt(want.resource, ...path) ?? {} };
  });
  return steps.map((step): Step => {
    if (!isScoped(step) || (step.action !== 'keep' && step.action !== 'update' && step.action !== 'adopt')) return step;
    const { identity, resource } = step.want;
    const selector = Object.entries(objectAt(resource, 'spec', 'selector') ?? {});
    const misses = newPods.some(
      ({ namespace, labels }) =>
        namespace === identity.namespace && selector.every(([name, value]) => labels[name] === value),
    );
    if (!misses) return step;
    const entry = {
      ...step.entry,
      hash: undefined,
      carried: step.entry.carried?.filter((place) => !selectsOnKapp(place)),
    };
    return { ...step, action: step.action === 'keep' ? 'update' : step.action, entry, ifHarmless: undefined };
  });
}
