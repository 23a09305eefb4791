import type { ValueSource } from '../../api/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { unlessOutOfReach } from '../../kube/index.ts';
import type { Metadata } from '../../manifest/index.ts';
import { findTarget, type Target } from '../objects/target.ts';

export type InstallName = { namespace: string; name: string };

type Part = 'sa' | 'role' | 'rolebinding' | 'cluster-role' | 'cluster-rolebinding' | 'values' | 'overlays';

/** kctrl's mark on what it makes for an install. */
const madeFor = 'packaging.carvel.dev/package';

/** What is made for an install is named as kctrl names it, so that either tool can carry on from the other. */
export function generatedName({ namespace, name }: InstallName, part: Part): string {
  return `${name}-${namespace}-${part}`;
}

/** In the install's namespace, unless another is given; `''` for a cluster-scoped object. */
export function generatedMetadata(install: InstallName, part: Part, namespace = install.namespace): Metadata {
  return {
    name: generatedName(install, part),
    namespace: namespace || undefined,
    annotations: { [madeFor]: `${install.name}-${install.namespace}` },
  };
}

export function isGeneratedFor({ namespace, name }: InstallName, { annotations }: Metadata): boolean {
  return annotations?.[madeFor] === `${name}-${namespace}`;
}

/** The kinds of install for which an account or a Secret of values is made. */
export type Equipped = Target<'packageInstall' | 'release' | 'clusterRelease'>;

/** A PackageInstall and a Release of one name get the same names generated. Whether the other kind has a claim to them. */
export async function hasTwin(client: KubeClient, install: Equipped, signal: AbortSignal): Promise<boolean> {
  const find = <Kind extends Equipped['kind']>(kind: Kind) =>
    findTarget(client, { ...install, kind }, signal).catch(unlessOutOfReach);
  if (install.kind === 'clusterRelease' && (await find('release'))) return true;
  if (install.kind !== 'packageInstall') return (await find('packageInstall')) !== undefined;
  const { serviceAccountName, forProvider } = (await find('release'))?.spec ?? {};
  const isGenerated = ({ secretKeyRef }: ValueSource) => secretKeyRef?.name === generatedName(install, 'values');
  return serviceAccountName === generatedName(install, 'sa') || Boolean(forProvider?.valuesFrom?.some(isGenerated));
}
