import { StrakeError, stringAt } from '../../base/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { identityOf, type LiveObject } from '../../manifest/index.ts';
import { isConfigMap, isNamespace, isRbac, isServiceAccount } from '../kinds.ts';
import { recordLabel } from '../record/format.ts';
import type { AppRef } from '../stamp.ts';

/** What happens to an object that exists and is not ours, from the strictest to the loosest. */
export const existingPolicies = ['refuse', 'share-namespaces', 'adopt'] as const;
export type ExistingPolicy = (typeof existingPolicies)[number];

/** A limit on the policy that the installer cannot loosen. */
export interface Ceiling {
  policy: ExistingPolicy;
  /** Who set it, for messages: "the Package", "the cluster's manager". */
  setBy: string;
}

export interface OwnershipRequest {
  /** `share-namespaces` by default. */
  existing?: ExistingPolicy;
  /** Live apps whose objects may be taken. */
  adoptFrom?: readonly { namespace: string; name: string }[] | 'any';
  /** Besides the cluster's, which is always read. */
  ceilings?: readonly Ceiling[];
}

export interface EffectiveOwnership extends Required<Omit<OwnershipRequest, 'ceilings'>> {
  /** The strictest ceiling, if it forbids adoption. */
  ceiling?: Ceiling;
}

const strictness = (policy: ExistingPolicy) => existingPolicies.indexOf(policy);

export function effectivePolicy({
  existing = 'share-namespaces',
  adoptFrom = [],
  ceilings = [],
}: OwnershipRequest): EffectiveOwnership {
  const [ceiling] = ceilings.toSorted((a, b) => strictness(a.policy) - strictness(b.policy));
  if (!ceiling || ceiling.policy === 'adopt') return { existing, adoptFrom };
  return {
    existing: strictness(existing) < strictness(ceiling.policy) ? existing : ceiling.policy,
    adoptFrom: [],
    ceiling,
  };
}

export const clusterConfig = { namespace: 'strake-system', name: 'strake-config' };

/** Where Strake is not installed, nobody has been allowed to read this, and there is no ceiling. */
export async function readClusterCeiling(client: KubeClient, signal?: AbortSignal): Promise<Ceiling[]> {
  const config = await client.get(builtin.configMap, clusterConfig, { signal }).catch(unlessForbidden);
  const where = `the ConfigMap ${clusterConfig.namespace}/${clusterConfig.name}`;
  const values = [
    stringAt(config, 'data', 'existing'),
    stringAt(config, 'metadata', 'annotations', 'strake.dev/existing'),
  ];
  return values.flatMap((value) =>
    value === undefined ? [] : { policy: parsePolicy(value, where), setBy: `the cluster's manager, in ${where}` },
  );
}

export function parsePolicy(text: string, where: string): ExistingPolicy {
  const policy = existingPolicies.find((known) => known === text.trim());
  if (policy) return policy;
  throw new StrakeError(`${where} names the unknown ownership policy "${text}"`, {
    code: 'invalid',
    waysOn: [`use ${existingPolicies.join(', ')}`],
  });
}

export const systemNamespaces = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/** Never owned, under any policy. */
export function isProtected(object: LiveObject): boolean {
  const identity = identityOf(object);
  const { labels = {} } = object.metadata;
  if (isNamespace(identity)) return systemNamespaces.includes(identity.name);
  return isRbac(identity) ? labels['kubernetes.io/bootstrapping'] === 'rbac-defaults' : recordLabel in labels;
}

/** What Kubernetes puts into every namespace. */
export function isNamespaceDefault(object: LiveObject): boolean {
  const identity = identityOf(object);
  if (isServiceAccount(identity)) return identity.name === 'default';
  return isConfigMap(identity) && ['kube-root-ca.crt', 'openshift-service-ca.crt'].includes(identity.name);
}

/** A live app or release, of Strake, kapp or Helm, that holds an object. */
export interface Keeper {
  description: string;
  /** Unknown where its record may not be read. */
  app?: { namespace: string; name: string };
  /** Set where it is one of Strake's. */
  ref?: AppRef;
}

export interface ExistingObject {
  live: LiveObject;
  /** The live app or release that holds it. */
  keeper: Keeper | undefined;
  /** The manifest asks to update it if it is there. */
  updateIfPresent: boolean;
  /** It lies in a namespace that this app made. */
  inOwnNamespace: boolean;
}

/** What the app may do with an object that exists and is not its own. */
export function tenureFor(
  policy: EffectiveOwnership,
  { live, keeper, updateIfPresent, inOwnNamespace }: ExistingObject,
): 'adopted' | 'inherited' | 'shared' | 'conflict' {
  const shareable = isNamespace(identityOf(live)) && policy.existing !== 'refuse';
  if (!isProtected(live)) {
    if (keeper ? namesApp(policy, keeper.app) : policy.existing === 'adopt') return 'adopted';
    if (!keeper && inOwnNamespace && isNamespaceDefault(live)) return 'inherited';
    if (!keeper && !shareable && updateIfPresent && !policy.ceiling && policy.existing !== 'refuse') return 'inherited';
  }
  return shareable ? 'shared' : 'conflict';
}

/** Whether objects may be taken from this live app. */
export function namesApp({ adoptFrom = [] }: OwnershipRequest, app: Keeper['app']): boolean {
  return (
    adoptFrom === 'any' || adoptFrom.some(({ namespace, name }) => namespace === app?.namespace && name === app.name)
  );
}
