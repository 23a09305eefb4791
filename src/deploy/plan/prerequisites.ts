import type { Key, Manifest } from '../../manifest/index.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry } from '../record/record.ts';
import type { CreateStep, Situation } from './step.ts';

export function placePrerequisites(
  place: (manifests: readonly Manifest[]) => Want[],
  manifests: readonly Manifest[] = [],
): Want[] {
  // Sub-charts often bring the same CRD, in one version or another. The first is made, and the others find it there.
  const wants = manifests.flatMap((manifest) => place([manifest]));
  return [...new Map(wants.toReversed().map((want) => [want.key, want])).values()].reverse();
}

/** `own` are the keys of the app's own objects, which need not be made for it. */
export function planPrerequisites(
  wants: readonly Want[],
  { observed }: Situation,
  own: ReadonlySet<Key>,
): CreateStep[] {
  return wants.flatMap((want): CreateStep | [] => {
    const { key, type } = want;
    const live = observed.objects.get(key);
    const entry: Entry = { key, version: type.version, plural: type.plural, tenure: 'shared' };
    const needed = !own.has(key) && (!live || live.metadata.deletionTimestamp);
    return needed ? { action: 'create', want, entry, predecessor: live, phase: 'prerequisite' } : [];
  });
}
