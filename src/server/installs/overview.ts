import type { CommonStatus, ConnectionSpec, DeployedStatus, RunSettings } from '../../api/index.ts';
import { formatDependency } from '../../api/index.ts';
import { stringAt } from '../../base/index.ts';
import { describeSource, installOf } from '../../installs/index.ts';
import { unlessForbidden } from '../../kube/index.ts';
import { showUrl } from '../../sources/index.ts';
import { readDirectPackage } from '../deploy-form/direct-package.ts';
import {
  type Call,
  type CarvelInstall,
  type CliInstall,
  findHelmRecord,
  type HelmInstall,
  type Install,
  isCarvel,
  isRelease,
  type ReleaseInstall,
} from './locate.ts';
import type { Offers } from './offers.ts';
import { appRow, chartSummaryOf, helmRow, packageInstallRow, recordRow, releaseRow } from './rows.ts';
import type { Overview } from './wire.ts';

export async function overviewOf(call: Call, install: Install, offers: Offers): Promise<Overview> {
  if (isCarvel(install)) return carvelOverview(install, offers);
  if (isRelease(install)) return releaseOverview(install, offers);
  return install.kind === 'cli' ? cliOverview(call, install) : helmOverview(install);
}

/** Names one life of an install, so that what was reviewed is what is deleted. */
export function uidOf(install: Install): string {
  if (install.kind === 'helm') return install.helm.info.first_deployed ?? install.name;
  return install.kind === 'cli' ? install.record.head.id : install.object.metadata.uid;
}

function facts(given: Record<string, string | undefined>): Overview['facts'] {
  return Object.entries(given).filter((fact): fact is [string, string] => Boolean(fact[1]));
}

function reportedOf(status: CommonStatus & DeployedStatus = {}): Pick<Overview, 'failure' | 'reported'> {
  const { failure, usefulErrorMessage, health, progress, unpublished = [] } = status;
  const problems = (health?.problems ?? []).map((one) => ({ ...one, faulty: health?.state === 'Unhealthy' }));
  const waits = [...(progress?.waitingFor ?? []), ...unpublished]
    .filter(({ resource }) => !problems.some((one) => one.resource === resource))
    .map((one) => ({ ...one, faulty: false }));
  const error = failure ?? (usefulErrorMessage ? { message: usefulErrorMessage } : undefined);
  return {
    failure: error && { ...error, faulty: true },
    reported: [...problems, ...waits].map(({ resource, cause, details, faulty }) => ({
      resource,
      message: cause,
      details,
      faulty,
    })),
  };
}

export function connectionOf(spec: ConnectionSpec, home: string | undefined): Overview['connection'] {
  const { connectionDetails = [], writeConnectionSecretToRef: ref, writeConnectionDetailsToVault: vault } = spec;
  if (!ref && !vault) return undefined;
  return {
    secret: ref && { namespace: home ?? ref.namespace ?? '', name: ref.name },
    vault: vault?.path,
    keys: connectionDetails.flatMap(({ toConnectionSecretKey }) => toConnectionSecretKey ?? []),
  };
}

function identityFacts({ serviceAccountName, cluster }: RunSettings) {
  return {
    'Service account': serviceAccountName,
    'Kubeconfig Secret': serviceAccountName ? undefined : cluster?.kubeconfigSecretRef?.name,
  };
}

function carvelOverview(install: CarvelInstall, offers: Offers): Overview {
  const { metadata, spec, status } = install.object;
  const common = {
    ...reportedOf(status),
    uid: uidOf(install),
    revision: status?.revision,
    progress: status?.progress,
    connection: connectionOf(spec, metadata.namespace),
  };
  if (install.kind === 'app') {
    const sources = install.object.spec.fetch?.map(describeSource).join('\n');
    return {
      ...appRow(install.object),
      ...common,
      facts: facts({ Sources: sources, ...identityFacts(spec), 'Synced every': spec.syncPeriod }),
      keptBy: installOf(install.object),
    };
  }
  const { packageRef, upgradeApproval, dependsOn } = install.object.spec;
  return {
    ...offers.forPackage(packageInstallRow(install.object), { alone: true }),
    ...common,
    package: packageRef?.refName ? { kind: 'carvel', name: packageRef.refName } : undefined,
    pendingUpgrade: install.object.status?.pendingUpgrade,
    facts: facts({
      Package: packageRef?.refName,
      Constraint: packageRef?.versionSelection?.constraints,
      Upgrades: upgradeApproval === 'Manual' ? 'wait for approval' : undefined,
      'Depends on': dependsOn?.map(formatDependency).join(', '),
      ...identityFacts(spec),
      'Synced every': spec.syncPeriod,
    }),
  };
}

function releaseOverview(install: ReleaseInstall, offers: Offers): Overview {
  const { object, release, name, namespace } = install;
  const { metadata, spec, status } = object;
  const { chart } = spec.forProvider;
  const policies = spec.managementPolicies?.join(', ');
  const row = offers.forChart(releaseRow(object), chart);
  const listedAs = offers.nameOfChart(namespace, chart);
  return {
    ...row,
    package: listedAs ? { kind: 'helm', name: listedAs } : undefined,
    ...reportedOf(status),
    uid: uidOf(install),
    revision: status?.atProvider?.revision,
    progress: status?.progress,
    connection: connectionOf(spec, metadata.namespace),
    facts: facts({
      Chart: chart.name,
      Repository: showUrl(chart.url ?? chart.repository ?? ''),
      Constraint: chart.version,
      'Helm release':
        release.name === name && release.namespace === namespace ? undefined : `${release.namespace}/${release.name}`,
      'Service account': spec.serviceAccountName,
      'Provider config': spec.serviceAccountName ? undefined : spec.providerConfigRef?.name,
      'Managed by': policies === '*' ? undefined : policies,
    }),
  };
}

async function cliOverview(call: Call, install: CliInstall): Promise<Overview> {
  const { record, release } = install;
  const found = release && (await findHelmRecord(call, release).catch(unlessForbidden));
  const chart = found && chartSummaryOf(found.helm);
  const last = record.head.revisions.at(-1);
  const row = recordRow(record.object, record.head);
  const kept = row.catalogKind === 'carvel' ? await readDirectPackage(call, record) : undefined;
  return {
    ...row,
    ...chart,
    ...(kept && { source: kept.refName, version: kept.version, package: { kind: 'carvel', name: kept.refName } }),
    uid: uidOf(install),
    revision: last?.number,
    reported: [],
    facts: facts({ Chart: chart?.source, 'Last deploy': last?.description }),
  };
}

function helmOverview(install: HelmInstall): Overview {
  const { latest, helm, release } = install;
  const chart = chartSummaryOf(helm);
  const message = helm.info.description ?? 'its last revision failed';
  return {
    ...helmRow(release, latest.status, chart),
    uid: uidOf(install),
    revision: latest.version,
    failure: latest.status === 'failed' ? { message, faulty: true } : undefined,
    reported: [],
    facts: facts({ Chart: chart.source, 'App version': stringAt(helm.chart.metadata, 'appVersion') }),
    keptBy: install.keeper,
  };
}
