import { groupBy } from '../../base/index.ts';
import type { Key, LiveObject, Manifest } from '../../manifest/index.ts';
import type { Prerequisite } from '../phases.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry } from '../record/record.ts';
import { type CurrentState, isOurs, type Step } from './step.ts';

export type PrerequisiteWant = Want & Pick<Prerequisite, 'upgrades'>;

/** Of several with one name, the first counts. */
export function placePrerequisites(
  place: (manifests: readonly Manifest[]) => Want[],
  prerequisites: readonly Prerequisite[] = [],
): PrerequisiteWant[] {
  const wants = prerequisites.flatMap((one) => place([one]).map((want) => ({ ...want, upgrades: one.upgrades })));
  return [...groupBy(wants, ({ key }) => key).values()].flatMap((copies) => copies.slice(0, 1));
}

/** `own` are the keys that the app's manifests name: those objects are the app's, and no prerequisites. */
export function planPrerequisites(
  wants: readonly PrerequisiteWant[],
  state: CurrentState,
  own: ReadonlySet<Key>,
): Step[] {
  return wants
    .filter(({ key }) => !own.has(key))
    .flatMap((want): Step[] => {
      const { key, type, upgrades } = want;
      const live = state.observed.objects.get(key);
      const entry: Entry = { key, version: type.version, plural: type.plural, tenure: 'shared' };
      const step = { want, entry, phase: 'prerequisite' } as const;
      if (!live || live.metadata.deletionTimestamp) return [{ ...step, action: 'create', terminating: live }];
      const upgrade: Step[] = upgrades ? [{ ...step, action: 'update', live: upgrades }] : [];
      return [...upgrade, ...releaseIfOurs(want, live, state)];
    });
}

/** A CRD that has moved from a chart's templates to its `crds/` would otherwise be pruned, with all its instances. */
function releaseIfOurs({ key, type }: Want, live: LiveObject, state: CurrentState): Step[] {
  const entry = state.entries.get(key);
  if (!entry || !isOurs(key, live, state)) return [];
  return [{ action: 'release', entry, type, live, reason: 'the chart now shares it with other releases' }];
}
