import { counted, StrakeError } from '../../base/index.ts';
import { type LiveObject, type Manifest, nameOf } from '../../manifest/index.ts';
import { isContainer } from '../kinds.ts';
import type { Hook, HookPhase, Phases } from '../phases.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry } from '../record/record.ts';
import { describeApp, hasStampOf, isSameApp, type Owner, stampedBy } from '../stamp.ts';
import type { CreateStep, CurrentState } from './step.ts';

/** A hook, in its place. */
export interface PhasedWant {
  want: Want;
  phase: HookPhase;
  hook: Hook;
}

export function manifestsOf({ prerequisites = [], before = [], after = [] }: Phases = {}): Manifest[] {
  return [...prerequisites, ...before, ...after];
}

export function placePhases(place: (manifests: readonly Manifest[]) => Want[], phases: Phases = {}): PhasedWant[] {
  const hooksOf = (phase: HookPhase) =>
    (phases[phase] ?? []).flatMap((hook) => place([hook]).map((want) => ({ want, phase, hook })));
  return [...hooksOf('before'), ...hooksOf('after')];
}

/** Hooks outlive their app, so the stamp of an earlier life counts too, as does one from before the app was moved. */
export function isOwnHook(live: LiveObject, owner: Owner, phases: Phases | undefined): boolean {
  const maker = stampedBy(live);
  return maker ? isSameApp(maker.app, owner.app) || hasStampOf(live, owner) : isHelmHook(live, phases?.helmHooks);
}

/** Helm puts no mark of the release on a hook. Its record must name it, and Helm must have written it as a hook. */
function isHelmHook({ kind, metadata }: LiveObject, names: readonly string[] = []): boolean {
  return (
    names.includes(`${kind}/${metadata.name}`) &&
    metadata.annotations?.['helm.sh/hook'] !== undefined &&
    (metadata.managedFields?.some(({ manager = '' }) => manager.includes('helm')) ?? false)
  );
}

/** Throws if a hook's place is taken. */
export function planPhases(
  wants: readonly PhasedWant[],
  { observed, owner }: CurrentState,
  phases: Phases | undefined,
): CreateStep[] {
  const taken = new Map<Want, LiveObject>();
  const steps = wants.flatMap(({ want, ...role }): CreateStep | [] => {
    const { key, type } = want;
    const live = observed.objects.get(key);
    const entry: Entry = { key, version: type.version, plural: type.plural, tenure: 'shared' };
    // As a hook, a Namespace or CRD is only ever made.
    if (live && isContainer(type)) return [];
    if (live && !isOwnHook(live, owner, phases)) taken.set(want, live);
    const hook = role.hook.deleteOnSuccess && !isContainer(type) ? 'passing' : 'lasting';
    return { action: 'create', want, entry: { ...entry, tenure: 'created', hook, uid: live?.metadata.uid }, ...role };
  });
  if (taken.size > 0) throw hooksInTheWay(taken);
  return steps;
}

export function hooksInTheWay(taken: ReadonlyMap<Want, LiveObject>): StrakeError {
  const lines = [...taken].map(([{ identity }, live]) => {
    const maker = stampedBy(live);
    return `${nameOf(identity)} exists: ${maker ? `it was made by ${describeApp(maker.app)}` : 'this app did not make it'}`;
  });
  const details = [...new Set(lines)];
  return new StrakeError(`${counted(details.length, 'hook')} would replace what is not this app's`, {
    code: 'exists',
    details,
    waysOn: ['give the hook another name', 'delete the object, if nothing needs it; no policy lets a hook do that'],
  });
}
