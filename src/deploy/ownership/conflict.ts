import { counted, StrakeError, type WayOn } from '../../base/index.ts';
import { identityOf, type LiveObject, nameOf } from '../../manifest/index.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import { type AppRef, describeApp, fieldManager, stampedBy } from '../stamp.ts';
import { areCounterparts } from './move-install.ts';
import { type EffectiveOwnership, isProtected, type Keeper } from './policy.ts';

/** An object that the manifests name, and that the app may not have. */
export interface Conflict {
  live: LiveObject;
  keeper: Keeper | undefined;
}

export const moveHere: WayOn = { kind: 'adopt', goal: 'move that install here, history and all,' };

/** `newApp` is the app that is deployed, if it has no record yet. */
export function conflictError(
  conflicts: readonly Conflict[],
  { ceiling }: EffectiveOwnership,
  newApp?: AppRef,
): StrakeError {
  const takeable = conflicts.filter(({ live }) => !isProtected(live));
  const isCounterpart = ({ keeper }: Conflict) =>
    newApp !== undefined && keeper?.ref?.name === newApp.name && areCounterparts(keeper.ref, newApp);
  const keepers = takeable
    .filter((conflict) => !isCounterpart(conflict))
    .flatMap(({ keeper }) => keeper?.app ?? [])
    .map(({ namespace, name }) => `${namespace}/${name}`);
  const adoptions: WayOn[] = [
    ...(takeable.some(isCounterpart) ? [moveHere] : []),
    ...(takeable.some(({ keeper }) => !keeper)
      ? [
          {
            kind: 'adopt',
            goal: 'take over what no app holds',
            caveat: 'deleting the app then deletes it too',
          } as const,
        ]
      : []),
    ...[...new Set(keepers)].map(
      (app): WayOn => ({ kind: 'adoptFrom', goal: `move what ${app} holds to this app`, value: app }),
    ),
  ];
  const [subject, verb] = conflicts.length === 1 ? ['exists', 'is'] : ['exist', 'are'];
  return new StrakeError(`${counted(conflicts.length, 'object')} already ${subject} and ${verb} not this app's`, {
    code: 'exists',
    details: conflicts.map((conflict) => `${nameOf(identityOf(conflict.live))} exists: ${managerOf(conflict)}`),
    waysOn: [
      'rename it in the manifests or leave it out; to depend on it, annotate it with kapp.k14s.io/exists',
      ...(ceiling
        ? [`adoption is ruled out: the policy is limited to ${ceiling.policy} by ${ceiling.setBy}`]
        : adoptions),
    ],
  });
}

function managerOf({ live, keeper }: Conflict): string {
  const { ownerReferences, managedFields, labels } = live.metadata;
  const formerOwner = stampedBy(live);
  const controller = ownerReferences?.find((reference) => reference.controller);
  const managers = new Set(managedFields?.filter(({ subresource }) => !subresource).map(({ manager }) => manager));
  if (isProtected(live)) return 'it belongs to the cluster itself, and no app can own it';
  if (keeper) return `it belongs to ${keeper.description}`;
  if (formerOwner) return `it was made by ${describeApp(formerOwner.app)}, whose record is gone`;
  if (controller) return `it is controlled by ${controller.kind} ${controller.name}`;
  if (labels?.['kapp.k14s.io/orphaned'] !== undefined || kappAnnotation(live, 'delete-strategy'))
    return 'an app left it behind on purpose';
  if (managers.has(fieldManager))
    return 'Strake once applied it, but its stamp is gone: an app left it standing, or someone replaced it whole';
  return managers.size > 0 ? `it is managed by ${[...managers].join(', ')}` : 'its manager is unknown';
}
