import { groupKindOf, type Identity, type Key, type LiveObject, parseKey } from '../../manifest/index.ts';
import { gate } from '../destruction/gate.ts';
import { isContainer, isCrd, isNamespace } from '../kinds.ts';
import type { Entry } from '../record/record.ts';
import { describeApp, stampAnnotation, stampedBy, stampFor } from '../stamp.ts';
import { type CurrentState, isHook, isOurs, isRemoval, type Step } from './step.ts';

/**
 * Decides what becomes of the entries that are not wanted. `stays` picks those that are outside this run; `wanted` are
 * the entries of all other steps. A `delete` has yet to pass the gate with the data that goes with it.
 */
export function planUnwanted(
  state: CurrentState,
  wanted: readonly Entry[],
  stays: (key: Key, live: LiveObject) => boolean,
): Step[] {
  const wantedKeys = new Set(wanted.map(({ key }) => key));
  const unwanted = [...state.entries.values()].filter(({ key }) => !wantedKeys.has(key));
  return withContainersInUse(
    unwanted.map((entry) => decide(entry, state, stays)),
    state,
    wanted,
  );
}

/** Retains each Namespace and CRD that the app's remaining objects need, since it would take them along. */
export function withContainersInUse(
  steps: readonly Step[],
  state: CurrentState,
  others: readonly Entry[] = [],
): Step[] {
  if (!steps.some((step) => step.action === 'delete' && isContainer(step.type))) return [...steps];
  const remaining = steps.filter((step) => step.action !== 'forget' && !isRemoval(step) && !isHook(step));
  const inUse = new Set([...others, ...remaining.map(({ entry }) => entry)].flatMap(containersOf));
  return steps.map((step) =>
    step.action === 'delete' && inUse.has(containerName(parseKey(step.entry.key))) ? retain(step.entry, state) : step,
  );
}

function decide(entry: Entry, state: CurrentState, stays: (key: Key, live: LiveObject) => boolean): Step {
  const { key } = entry;
  const { objects, types, unreachable } = state.observed;
  const [live, type] = [objects.get(key), types.get(key)];
  if (unreachable.has(key)) return { action: 'retain', entry };
  if (!live || !type || entry.hook === 'lasting') return { action: 'forget', entry };
  if (stays(key, live)) return retain(entry, state);
  if (entry.tenure === 'shared') return { action: 'forget', entry, reason: "it was only used, and is not this app's" };
  if (!isOurs(key, live, state)) return { action: 'forget', entry, reason: entry.uid && notOursBecause(live) };

  const reason = keptBecause(entry, live, state);
  return { action: reason ? 'release' : 'delete', entry, type, live, reason };
}

export function retain(entry: Entry, state: CurrentState): Step {
  const { key } = entry;
  const [live, type] = [state.observed.objects.get(key), state.observed.types.get(key)];
  const unstamped =
    live && isOurs(key, live, state) && live.metadata.annotations?.[stampAnnotation] !== stampFor(state.owner, key);
  return unstamped && type ? { action: 'stamp', entry, type, live } : { action: 'retain', entry };
}

export function notOursBecause(live: LiveObject): string {
  const other = stampedBy(live);
  return other ? `it now belongs to ${describeApp(other.app)}` : "it does not carry this app's stamp";
}

function keptBecause({ key, tenure }: Entry, live: LiveObject, { owner }: CurrentState): string | undefined {
  const identity = parseKey(key);
  const ruling = gate({ act: 'remove', live, tenure, data: [] }, {});
  if (ruling.outcome !== 'destroy') return ruling.reason;
  return isNamespace(identity) && identity.name === owner.app.namespace ? "it holds the app's record" : undefined;
}

function containersOf({ key, plural }: Entry): string[] {
  const { namespace, group } = parseKey(key);
  return [`Namespace ${namespace}`, `CRD ${plural}.${group}`];
}

function containerName(identity: Identity): string {
  return isNamespace(identity)
    ? `Namespace ${identity.name}`
    : isCrd(identity)
      ? `CRD ${identity.name}`
      : groupKindOf(identity);
}
