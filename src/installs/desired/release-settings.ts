// What a Release's spec and annotations ask for.

import {
  annotations,
  type DeploySettings,
  durationAt,
  type Release,
  releaseAllows,
  releaseNameOf,
} from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { parsePolicy } from '../../deploy/index.ts';
import type { ReleaseName, ReleaseOptions } from '../../helm/index.ts';
import { type Manifest, originNamed } from '../../manifest/index.ts';
import type { ManagerSettings } from './manager-settings.ts';

export function waitTimeoutMsOf({ spec: { forProvider } }: Release): number | undefined {
  return (forProvider.waitTimeout && durationAt('spec.forProvider.waitTimeout', forProvider.waitTimeout)) || undefined;
}

/** `written` is the Helm release that this object has deployed to, if any. */
export function checkSpec(release: Release, written: ReleaseName | undefined): void {
  const { name, namespace } = releaseNameOf(release);
  if (!releaseAllows(release, 'Observe')) {
    throw new StrakeError('spec.managementPolicies lacks Observe, without which nothing can be decided', {
      code: 'invalid',
      waysOn: ['add Observe, or empty the list to pause'],
    });
  }
  if (name.length > 53 || !/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(name)) {
    throw new StrakeError(`${name} cannot be the name of a Helm release`, {
      code: 'invalid',
      waysOn: [`set the annotation ${annotations.externalName} to a DNS name of at most 53 characters`],
    });
  }
  if (!written || (written.name === name && written.namespace === namespace)) return;
  throw new StrakeError(
    `this is the Helm release ${written.namespace}/${written.name}, and cannot become ${namespace}/${name}`,
    {
      code: 'immutable',
      waysOn: ['restore the old name and namespace, or delete this Release and make a new one'],
    },
  );
}

export function engineSettingsOf(release: Release, { ceilings }: Pick<ManagerSettings, 'ceilings'>): DeploySettings {
  const given = release.metadata.annotations ?? {};
  const asked = given[annotations.existing];
  const existing = asked === undefined ? undefined : parsePolicy(asked, `the annotation ${annotations.existing}`);
  return {
    input: {},
    policy: {
      ownership: { existing, ceilings },
      allowDataLoss: given[annotations.allowDataLoss] === 'true',
      waitTimeoutMs: waitTimeoutMsOf(release),
    },
  };
}

function kappConfigOf({ spec: { forProvider } }: Release): Manifest[] {
  if (!forProvider.kappConfig) return [];
  const resource = { ...forProvider.kappConfig, apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', metadata: {} };
  return [{ resource, origin: originNamed('spec.forProvider.kappConfig') }];
}

/** The engine's settings, with what the spec says about Helm. */
export function helmSettingsOf(
  release: Release,
  engine: Pick<ReleaseOptions, 'input' | 'policy'>,
): Pick<ReleaseOptions, 'release' | 'input' | 'policy'> {
  // An object whose tracking id names another is shown by Argo CD, and never pruned.
  const tracking = release.metadata.annotations?.[annotations.argoTracking];
  return {
    release: releaseNameOf(release),
    policy: { ...engine.policy, maxHistory: release.spec.forProvider.maxHistory },
    input: {
      ...engine.input,
      kappConfig: kappConfigOf(release),
      annotations: tracking ? { [annotations.argoTracking]: tracking } : undefined,
    },
  };
}
