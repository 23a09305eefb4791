import { annotations, appOf, deploySettingsOf, type InstallDraft, type Package } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { type AppRef, parsePolicy } from '../../deploy/index.ts';
import { isRemote, previewApp, renderJobsFor } from '../../installs/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { Visit } from '../catalog/index.ts';
import { type Rendering, renderLimits } from './installer.ts';

/** `secrets` stand in for those of the cluster. `record` names the app that the objects will belong to. */
export async function renderPackage(
  { client, sources, tenant, signal }: Visit,
  plan: { install: InstallDraft; package: Package; secrets: readonly Resource[] },
  record: AppRef,
): Promise<Rendering> {
  const app = appOf(plan.install, plan.package);
  if (isRemote(app.spec)) {
    throw new StrakeError('it deploys to another cluster, through a kubeconfig that is not yours', {
      code: 'unsupported',
      waysOn: ['strake package installed diff can use that kubeconfig'],
    });
  }
  const subject = { ...app, site: { client, app: record }, unwritten: plan.secrets };
  const jobs = renderJobsFor({ tenant, signal });
  const preview = await previewApp(client, subject, { sources, jobs, limits: renderLimits });
  const limit = plan.package.metadata.annotations?.[annotations.existing];
  const ceilings = limit ? [{ policy: parsePolicy(limit, 'the Package'), setBy: "the package's author" }] : [];
  const settings = deploySettingsOf(app, { namespace: record.namespace, rawOptions: [], ceilings });
  return {
    ...preview,
    warnings: [],
    options: {
      app: record,
      input: { ...settings.input, manifests: preview.manifests },
      policy: settings.policy,
      signal,
      mask: sources.mask,
    },
  };
}
