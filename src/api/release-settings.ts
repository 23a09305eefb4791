// What a Release's spec and annotations ask for.

import { parseDuration, StrakeError } from '../base/index.ts';
import type { ResourceType } from '../kube/index.ts';
import { annotations } from './names.ts';
import type { ManagementAction, Release } from './releases.ts';
import { helmKinds } from './types.ts';

export function releaseNameOf({ metadata, spec }: Release): { name: string; namespace: string } {
  const name = metadata.annotations?.[annotations.externalName] || metadata.name;
  return { name, namespace: spec.forProvider.namespace || metadata.namespace || 'default' };
}

export function isReleasePaused({ metadata, spec }: Release): boolean {
  return metadata.annotations?.[annotations.paused] === 'true' || spec.managementPolicies?.length === 0;
}

export function releaseAllows(
  { spec: { managementPolicies = ['*'], deletionPolicy } }: Release,
  action: ManagementAction,
): boolean {
  if (managementPolicies.includes(action)) return true;
  return managementPolicies.includes('*') && (action !== 'Delete' || deletionPolicy !== 'Orphan');
}

/** Where the spec names no version, the one that is installed stays. */
export function keepsVersion(release: Release): boolean {
  const { version, url, configMapRef } = release.spec.forProvider.chart;
  return !version && !url && !configMapRef && releaseAllows(release, 'LateInitialize');
}

/** A duration in Go's notation from an object; `where` names the field. */
export function durationAt(where: string, text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new StrakeError(`${where} is not a duration`, {
    code: 'invalid',
    waysOn: ['write one such as 90s, 10m or 1h30m'],
  });
}

/** Names a provider config. */
export type ConfigRef = { type: ResourceType; namespace?: string; name: string };

/** Undefined for a Release that runs as a service account, or names a kind that does not exist. */
export function configRefOf({ metadata: { namespace }, spec }: Release): ConfigRef | undefined {
  const { kind = helmKinds.clusterProviderConfig.kind, name = 'default' } = spec.providerConfigRef ?? {};
  if (!namespace) return { type: helmKinds.legacyProviderConfig, name };
  if (spec.serviceAccountName) return undefined;
  if (kind === helmKinds.providerConfig.kind) return { type: helmKinds.providerConfig, namespace, name };
  return kind === helmKinds.clusterProviderConfig.kind ? { type: helmKinds.clusterProviderConfig, name } : undefined;
}
