import { type App, currentCondition, type PackageInstall } from '../../../api/index.ts';
import { StrakeError } from '../../../base/index.ts';
import { choosePackage, requireRef } from '../../../catalog/index.ts';
import { findRecord } from '../../../deploy/index.ts';
import type { Clusters } from '../../clusters/index.ts';
import type { ReconcileRun } from '../../runtime/index.ts';
import type { CatalogView } from '../catalog-view.ts';
import { type Decision, decide, standingVersion } from './decide.ts';

/** Looks up what `decide` needs, and asks it. Undefined while the view of the catalog is behind. */
export async function select(
  install: PackageInstall,
  app: App | undefined,
  { catalog, clusters, run }: { catalog: CatalogView; clusters: Clusters; run: ReconcileRun },
): Promise<Decision | undefined> {
  const { namespace = '', annotations } = install.metadata;
  const { packageRef, serviceAccountName } = install.spec;
  const { signal } = run;
  const { refName } = requireRef(packageRef);
  const versions = catalog.versionsOf(namespace, refName);
  const known = catalog.allNamed(namespace, refName);
  const kubernetesVersion = async () => {
    const cluster = serviceAccountName
      ? clusters.local
      : (await clusters.destinationOf(namespace, install.spec, run)).cluster;
    return cluster.facts({ recent: true, signal }).version();
  };
  try {
    const best = await choosePackage(versions, { packageRef, annotations, kubernetesVersion });
    const standing = standingVersion(install, app) ?? (await recordedVersion(install, refName, clusters, run));
    return decide(install, app, { best, versions, standing });
  } catch (error) {
    // An install is often applied together with its Package, and must not be seen to fail in between.
    const isFirstFailure = currentCondition(install) !== 'ReconcileFailed';
    if (isFirstFailure && (await catalog.hasMore(namespace, refName, known, signal))) return undefined;
    throw error;
  }
}

/**
 * An install restored without status and App looks new, and only its record tells what is running. Where that cannot
 * be read, an install that asks for approvals fails; any other leaves it to its App to report the obstacle.
 */
async function recordedVersion(
  { metadata, spec }: PackageInstall,
  refName: string,
  clusters: Clusters,
  run: ReconcileRun,
) {
  try {
    const { client, cluster, namespace } = await clusters.destinationOf(metadata.namespace ?? '', spec, run);
    const app = { kind: 'app', namespace, name: metadata.name } as const;
    const record = await findRecord(client, app, run.signal).finally(cluster.retain());
    // The App of an install describes each revision as `<refName> <version>`.
    const described = record?.head.revisions.map(({ description }) => description.split(' '));
    return described?.findLast(([name]) => name === refName)?.[1];
  } catch (error) {
    if (run.signal.aborted || !(error instanceof StrakeError) || spec.upgradeApproval === 'Manual') throw error;
    return undefined;
  }
}
