// What the controller hands to src/installs, to fetch and render for a tenant.

import { type HelmRepository, helmKinds, type PipelineStatus } from '../../api/index.ts';
import type { AppRef, DeployOptions } from '../../deploy/index.ts';
import {
  describeResolved,
  listsNamespace,
  type RenderRun,
  renderJobsFor,
  type SpecContext,
  sourcesIn,
} from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type CloudIdentity, cloudLogin, type SourceContext } from '../../sources/index.ts';
import type { Destination } from '../clusters/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';
import type { Report } from './report.ts';

type StepReport = Pick<Report<PipelineStatus>, 'step' | 'detail'>;

/**
 * Fetches for whoever may write in a namespace: with that namespace's Secrets and ConfigMaps, and with nothing of the
 * controller's own but what the cluster's manager grants.
 */
export function tenantSources(runtime: Runtime, run: ReconcileRun, namespace: string): SourceContext {
  const sources: SourceContext = {
    cache: runtime.cache,
    mask: run.mask,
    ambientCredentials: false,
    tenantGuard: true,
    secretsApart: true,
    network: runtime.settings.network,
    cloudIdentity: cloudIdentityFor(runtime, run, namespace),
    tenant: run.tenant,
    signal: run.signal,
    onEvent(event) {
      if (event.type === 'warning') run.log.warn(event.message);
      if (event.type === 'retry') run.log.debug({ what: event.what, cause: event.cause }, 'fetching again');
    },
  };
  return sourcesIn(namespace, sources, run);
}

/** A preview has no `report`, since it is not the object's own run. */
export function renderRunOf(runtime: Runtime, run: ReconcileRun, namespace: string, report?: StepReport): RenderRun {
  return {
    sources: tenantSources(runtime, run, namespace),
    jobs: renderJobsFor(run),
    aside: (download) => run.aside(download),
    onProgress(progress) {
      switch (progress.type) {
        case 'step':
          return report?.step(progress.step);
        case 'fetched':
          return report?.detail('fetch', { stdout: progress.resolved.map(describeResolved).join('\n') });
        case 'rendering':
          return runtime.metrics.renders.inc();
        case 'rendered':
          return report?.detail('template', { stderr: progress.warnings.join('\n') || undefined });
      }
    },
  };
}

/** `namespace` is the object's own. Whoever may write a cluster-scoped one may fetch with the controller's identity. */
export function specContextOf(
  runtime: Runtime,
  run: ReconcileRun,
  { namespace, client, app }: { namespace: string | undefined; client: KubeClient; app: AppRef },
  report?: StepReport,
): SpecContext {
  const { sources, ...rest } = renderRunOf(runtime, run, namespace ?? '', report);
  return {
    ...rest,
    sources: {
      ...sources,
      ambientCredentials: namespace === undefined,
      cloudIdentity: cloudIdentityFor(runtime, run, namespace),
    },
    site: { client, app },
    settings: runtime.settings,
    read: (type, name) => run.read(type, name),
    helmRepositoriesIn: (home) => runtime.informer<HelmRepository>(helmKinds.helmRepository).list(home),
  };
}

/** Without a namespace, for an object that only the cluster's manager can write. */
function cloudIdentityFor({ settings }: Runtime, run: ReconcileRun, namespace: string | undefined): CloudIdentity {
  const isGranted = namespace === undefined || listsNamespace(settings.strakeConfig.cloudIdentityNamespaces, namespace);
  const identity: CloudIdentity = {
    isGranted,
    login: isGranted ? cloudLogin : async () => undefined,
    network: settings.network,
    wayOn: isGranted
      ? "check the controller's cloud identity: its log says why that gave no login"
      : `have the cluster's manager list ${namespace} under cloudIdentityNamespaces in strake-config`,
  };
  return run.standInForCloud?.(identity) ?? identity;
}

/** The engine's options for a diff of what the controller would deploy, and the identity to make it with. */
export interface Preview {
  destination: Destination;
  options: DeployOptions;
}
