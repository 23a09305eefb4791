import { builtin, type ResourceType } from '../../kube/index.ts';
import { type Key, keyOf } from '../../manifest/index.ts';
import type { Observation } from '../observe.ts';
import { type HookStep, isApply, isHook, type Step } from '../plan/step.ts';
import { headName } from '../record/format.ts';
import type { AppRef } from '../stamp.ts';

export interface Need {
  verb: string;
  type: ResourceType;
  key: Key;
}

export function needsOf(step: Step): Need[] {
  const type = step.want ? step.want.type : 'type' in step ? step.type : undefined;
  const updating = isApply(step) && step.replaces ? ['patch', 'delete', 'create'] : ['patch'];
  const verbs: Partial<Record<Step['action'], string[]>> = {
    // An apply is a patch, and the server checks `create` as well when it finds no object.
    create: ['create', 'patch', ...(isHook(step) && isDeleted(step) ? ['delete'] : [])],
    update: updating,
    adopt: updating,
    stamp: ['patch'],
    release: ['patch'],
    delete: ['delete'],
  };
  return type ? (verbs[step.action] ?? []).map((verb) => ({ verb, type, key: step.entry.key })) : [];
}

function isDeleted({ entry, replaces }: HookStep): boolean {
  return entry.hook === 'passing' || replaces === true;
}

export function recordNeeds(app: AppRef, verbs: readonly string[]): Need[] {
  const type = builtin.configMap;
  return verbs.map((verb) => ({ verb, type, key: keyOf({ ...type, namespace: app.namespace, name: headName(app) }) }));
}

/** Objects that could not be read might exist or not, so both ways of writing them may be needed. */
export function unreadNeeds({ forbidden, types }: Observation, verbs: (key: Key) => readonly string[]): Need[] {
  return [...forbidden].flatMap((key) => {
    const type = types.get(key);
    return type ? ['get', ...verbs(key)].map((verb) => ({ verb, type, key })) : [];
  });
}
