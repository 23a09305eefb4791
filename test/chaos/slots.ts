// A slot, such as `Secret a`, is a name that an app may use. A wish maps slots to the values that they are to hold.
import { claim, configMap, deployment, namespace, object, secret, widgets } from '../deploy/support.ts';
import type { Dice } from '../support/dice.ts';

const { widget, ...definition } = widgets({ namespace: 'chaos' });
export const { crd, apiVersion: widgetVersion } = definition;
export const secretPrefix = 'hunter2-';
const rbac = 'rbac.authorization.k8s.io/v1';

const kinds = {
  Namespace: {
    apiVersion: 'v1',
    make: (name, value) => namespace(name, { labels: { value } }),
    valueIn: ({ metadata }) => metadata.labels.value,
  },
  ConfigMap: {
    apiVersion: 'v1',
    make: (name, value) => configMap(name, { value }),
    valueIn: ({ data }) => data?.value,
  },
  Secret: {
    apiVersion: 'v1',
    make: (name, value) => secret(name, { value: secretPrefix + value }),
    valueIn: ({ data }) => atob(data?.value ?? '').replace(secretPrefix, ''),
  },
  PersistentVolumeClaim: {
    apiVersion: 'v1',
    make: (name, value) => claim(name, { labels: { value } }),
    valueIn: ({ metadata }) => metadata.labels.value,
  },
  Widget: {
    apiVersion: widgetVersion,
    make: (name, value) => widget(name, { value }),
    valueIn: ({ spec }) => spec?.value,
  },
  Deployment: {
    apiVersion: 'apps/v1',
    make: (name, image) => deployment(name, { spec: { replicas: 0 }, container: { image } }),
    valueIn: ({ spec }) => spec.template.spec.containers[0].image,
  },
  ClusterRole: {
    apiVersion: rbac,
    make: (name, verb) => object(rbac, 'ClusterRole', name, { rules: [{ nonResourceURLs: ['/none'], verbs: [verb] }] }),
    valueIn: ({ rules }) => rules?.[0].verbs[0],
  },
};

export type Wish = Record<string, string>;

const kindNamed = (kind: string) => ({ kind, apiVersion: kinds[kind].apiVersion });
export const partsOf = (slot: string) => [kindNamed(slot.split(' ')[0]), slot.split(' ')[1]];
export const valueIn = (slot: string, live) => kinds[slot.split(' ')[0]].valueIn(live);

export function resourceFor(slot: string, value: string) {
  const [kind, name] = slot.split(' ');
  return JSON.parse(JSON.stringify(kinds[kind].make(name, value)));
}

export const resourcesOf = (wish: Wish) => Object.entries(wish).map(([slot, value]) => resourceFor(slot, value));

export const claimSlot = 'PersistentVolumeClaim a';

export const isNamespace = (slot: string) => slot.startsWith('Namespace ');

/** Deployments and Namespaces keep the controller manager busy, so few rounds have one. */
export function chooseSlots(dice: Dice, round: string): string[] {
  const rare = {
    'Deployment a': 0.2,
    [claimSlot]: 0.4,
    [`ClusterRole ${round}-own`]: 0.3,
    [`Namespace ${round}-own`]: 0.08,
  };
  const chosen = Object.keys(rare).filter((slot) => dice.chance(rare[slot]));
  return ['ConfigMap a', 'ConfigMap b', 'Secret a', 'Widget a', ...chosen];
}

/** A Namespace that has been left standing cannot be had back, so it is in every wish. */
export function chooseWish(dice: Dice, slots: string[]): Wish {
  const certain = dice.pick(slots);
  const chosen = slots.filter((slot) => dice.chance(0.6) || slot === certain || isNamespace(slot));
  return Object.fromEntries(chosen.map((slot) => [slot, `v${dice.below(3)}`]));
}

/** Everything of the slots' kinds that is in the round's namespace or named after it, by slot. */
export async function liveObjects(cluster, slots: string[]) {
  const lists = [...new Set(slots.map((slot) => slot.split(' ')[0]))].map(async (kind) => {
    const { namespaced } = await cluster.typeOf(kindNamed(kind));
    const only = namespaced ? {} : { fieldSelector: `metadata.name=${cluster.namespace}-own` };
    return (await cluster.list(kindNamed(kind), only)).map((live) => [`${kind} ${live.metadata.name}`, live]);
  });
  const found = (await Promise.all(lists)).flat();
  return new Map(found.filter(([slot]) => slot !== 'ConfigMap kube-root-ca.crt'));
}

/** The slot that a write is aimed at, if any. */
export function slotAt(path: string, slots: string[]): string | undefined {
  return slots.find((slot) => path.endsWith(`/${slot.toLowerCase().replace(' ', 's/')}`));
}
