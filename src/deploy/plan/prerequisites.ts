import { groupBy, mapConcurrently } from '../../base/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { type Key, type LiveObject, type Manifest, originNamed } from '../../manifest/index.ts';
import { type DeployOptions, placementOf } from '../options.ts';
import type { Prerequisite } from '../phases.ts';
import { placedNamespace } from '../prepare/place.ts';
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

/** The namespace of the record and that of the objects, where they are absent and the policy asks for them. */
export async function missingNamespaces({
  client,
  options,
  isNew,
  signal,
}: {
  client: KubeClient;
  options: DeployOptions;
  /** Otherwise the record has been read, and so its namespace is there. */
  isNew: boolean;
  signal: AbortSignal;
}): Promise<Manifest[]> {
  const { createNamespace } = options.policy;
  if (!createNamespace) return [];
  const names = new Set([
    options.app.namespace,
    placedNamespace(undefined, placementOf(options)) ?? options.app.namespace,
  ]);
  if (!isNew) names.delete(options.app.namespace);
  const labels = createNamespace === true ? undefined : createNamespace.labels;
  const absent = await mapConcurrently([...names], 2, async (name) => {
    // An identity that is confined to a namespace may not look at it, and could not make it either.
    const isAbsent = await client
      .get(builtin.namespace, { name }, { metadataOnly: true, signal })
      .then((live) => !live, unlessForbidden);
    return isAbsent ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name, ...(labels && { labels }) } }] : [];
  });
  return absent.flat().map((resource) => ({ resource, origin: originNamed("the app's namespace") }));
}
