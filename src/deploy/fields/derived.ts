// The server works some defaults out from other fields, once. Such a value stays when its source changes, unless it is
// removed: the server then works it out again. The rules follow the `SetDefaults_` functions of Kubernetes.
import { canonicalJson, type Json, objectsAt, stringAt, valueAt } from '../../base/index.ts';
import { type GroupKind, groupKindOf } from '../../manifest/index.ts';
import { isJob, isPod, isService, isWorkload } from '../kinds.ts';
import { childNamed, keeperOf, type LiveField } from './live-field.ts';
import { mayBeNewManifest, type Provenance } from './managers.ts';

/** What the server would fill in, given the map that holds the field. `at` gives the same object's enclosing values. */
type Derive = (holder: Json | undefined, at: (levelsUp: number) => Json | undefined) => Json | undefined;

const pullPolicyOf = (field: string): Derive => {
  return (holder) => {
    const [name = '', digest] = (stringAt(holder, field) ?? '').split('@');
    const tag = /:([^:/]+)$/.exec(name)?.[1] ?? (digest ? undefined : 'latest');
    return tag === 'latest' ? 'Always' : 'IfNotPresent';
  };
};

const inPods = new Map<string, Derive>([
  ['containers.imagePullPolicy', pullPolicyOf('image')],
  ['initContainers.imagePullPolicy', pullPolicyOf('image')],
  ['image.pullPolicy', pullPolicyOf('reference')],
  // Before Kubernetes 1.28, templates got it too.
  ['ports.hostPort', (port, at) => (valueAt(at(4), 'hostNetwork') ? valueAt(port, 'containerPort') : undefined)],
]);

const policyTypes: Derive = (spec) => (objectsAt(spec, 'egress').length > 0 ? ['Ingress', 'Egress'] : ['Ingress']);

const byKind = new Map<string, Derive>([
  ['NetworkPolicy.networking.k8s.io spec.policyTypes', policyTypes],
  ['Job.batch spec.completions', (spec) => (valueAt(spec, 'parallelism') === undefined ? 1 : undefined)],
  [
    'StatefulSet.apps updateStrategy.rollingUpdate',
    (strategy) => (valueAt(strategy, 'type') ? undefined : { partition: 0 }),
  ],
  ['ReplicationController spec.selector', (spec) => valueAt(spec, 'template', 'metadata', 'labels')],
]);

/** Whether an update of this kind must look at the live values, though only Strake has written them. */
export function hasDerivedValues(kind: GroupKind): boolean {
  return isWorkload(kind) || isService(kind) || groupKindOf(kind) === 'NetworkPolicy.networking.k8s.io';
}

export interface Derivation {
  kind: GroupKind;
  provenance: Provenance;
  isDropped(field: LiveField): boolean;
}

/** Whether the server derived a field that the manifest lacks, and would give a new object another value. */
export function isStale(field: LiveField, parent: LiveField, derivation: Derivation): boolean {
  const { kind, provenance } = derivation;
  if (isWorkload(kind) && parent.name === 'spec' && field.name.startsWith('serviceAccount'))
    return isStaleAccount(field, parent, derivation);
  if (field.name === 'rules' && !parent.parent) return isStaleAggregate(parent, derivation);
  if (isService(kind) && field.name === 'nodePort') return field.claims.length === 0 && wantsNoNodePorts(parent);
  if (isJob(kind) && field.name === 'parallelism') return field.live === 1 && losesCompletions(parent, derivation);

  const place = `${parent.name}.${field.name}`;
  const derive = (isWorkload(kind) ? inPods.get(place) : undefined) ?? byKind.get(`${groupKindOf(kind)} ${place}`);
  if (!derive || keeperOf(field)) return false;
  const follows = (side: (field: LiveField) => Json | undefined) => {
    const at = (levelsUp: number, from = parent): Json | undefined =>
      levelsUp > 0 && from.parent ? at(levelsUp - 1, from.parent) : side(from);
    return side(parent) !== undefined && canonicalJson(derive(side(parent), at)) === canonicalJson(field.live);
  };
  if (follows(({ desired }) => desired)) return false;
  if (follows(({ live }) => live) || follows(({ previous }) => previous.at(-1))) return true;
  // Its source may have changed at some earlier time, or have a default of its own that hides the change.
  const isUnowned = field.claims.length === 0;
  const isPlainDefault = canonicalJson(derive({}, () => undefined)) === canonicalJson(field.live);
  if (!inPods.has(place)) return mayBeNewManifest(provenance) && (isUnowned || isPlainDefault);
  // A takeover or a repair must restart nothing. Where pods cannot change, the value is from admission.
  return provenance.manifestChanged && isUnowned && !isPod(kind) && !isJob(kind);
}

/** `serviceAccount` is the old name of `serviceAccountName`, and the server fills in each from the other. */
function isStaleAccount(field: LiveField, spec: LiveField, { kind, isDropped }: Derivation): boolean {
  if (stringAt(spec.desired, 'serviceAccountName') || (isPod(kind) && field.live === 'default')) return false;
  const twin = childNamed(spec, field.name === 'serviceAccount' ? 'serviceAccountName' : 'serviceAccount');
  if (!twin) return false;
  return twin.desired === undefined ? isDropped(twin) : twin.desired !== field.live;
}

/** The control plane stops filling in a ClusterRole that no longer aggregates, and leaves what it gave. */
function isStaleAggregate(role: LiveField, { isDropped }: Derivation): boolean {
  const source = childNamed(role, 'aggregationRule');
  return source !== undefined && source.desired === undefined && isDropped(source);
}

/** The server stops allocating them, and leaves those that it gave. */
function wantsNoNodePorts(port: LiveField): boolean {
  return valueAt(port.parent?.parent?.desired, 'allocateLoadBalancerNodePorts') === false;
}

/** A Job gets one completion by default only if it has no parallelism either, not even the default. */
function losesCompletions(spec: LiveField, { isDropped }: Derivation): boolean {
  const completions = childNamed(spec, 'completions');
  return completions !== undefined && completions.desired === undefined && isDropped(completions);
}
