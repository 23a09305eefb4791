import type { Resource } from './resource.ts';

export interface GroupKind {
  /** Empty for the core group. */
  group: string;
  kind: string;
}

/** What makes two objects the same object. The API version is no part of it. */
export interface Identity extends GroupKind {
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
}

/** An identity as text, for maps and records: `apps/Deployment/shop/web`. No part can hold a slash. */
export type Key = string;

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(0, slash)), version: apiVersion.slice(slash + 1) };
}

export function identityOf({ apiVersion, kind, metadata }: Resource): Identity {
  const slash = apiVersion.indexOf('/');
  const group = slash < 0 ? '' : apiVersion.slice(0, slash);
  return { group, kind, namespace: metadata.namespace ?? '', name: metadata.name ?? '' };
}

export function keyOf({ group, kind, namespace, name }: Identity): Key {
  return `${group}/${kind}/${namespace}/${name}`;
}

export function parseKey(key: Key): Identity {
  const parts = key.split('/');
  return { group: parts[0] ?? '', kind: parts[1] ?? '', namespace: parts[2] ?? '', name: parts[3] ?? '' };
}

/** `Deployment.apps`, or plain `ConfigMap` in the core group. */
export function groupKindOf({ group, kind }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** How messages name an object: `Deployment shop/web`, `Namespace shop`. */
export function nameOf({ kind, namespace, name }: Identity): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

// The built-in groups are listed by name. Ending in k8s.io is not enough: Gateway API and volume snapshots are CRDs.
const builtinGroup =
  /^(|apps|autoscaling|batch|extensions|policy|(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|metrics|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

export function isCustomResource({ group }: GroupKind): boolean {
  return !builtinGroup.test(group);
}
