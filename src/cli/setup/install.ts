import { type Command, Option } from 'commander';
import { StrakeError } from '../../base/index.ts';
import { type ExistingPolicy, existingPolicies } from '../../deploy/index.ts';
import { originNamed, type Resource, toYaml } from '../../manifest/index.ts';
import {
  controllerApp,
  controllerResources,
  findReaders,
  fitToServer,
  fitToVersion,
  oldestKubernetes,
  type Readers,
  readersOfUnknownCluster,
  refuseBesidePeers,
  resourcesWithoutController,
} from '../../setup/index.ts';
import { connect } from '../connect.ts';
import { addDashboardInstallFlags, type DashboardInstallFlags, dashboardInstallOf } from '../dashboard-install.ts';
import { commaList, kubernetesRelease, usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson, printNotice } from '../output.ts';
import { runDeploy } from '../run-app.ts';
import { type RunFlags, runPolicyOf } from '../run-flags.ts';
import {
  addInstallationFlags,
  deploymentOptionsOf,
  explainReaders,
  type InstallationFlags,
} from './installation-flags.ts';

interface InstallFlags extends RunFlags, DashboardInstallFlags, InstallationFlags {
  watchGroups?: string[];
  dryRun?: boolean;
  kubeVersion?: string;
  existing?: ExistingPolicy;
}

export function defineInstall(command: Command): void {
  addInstallationFlags(command, "only the CRDs, namespaces and users' roles, for strake controller run");
  addDashboardInstallFlags(command)
    .description('install or upgrade the controller: CRDs, RBAC and its Deployment')
    .option(
      '--watch-groups <groups>',
      'the API groups that it may watch for drift, such as core,apps (default: all)',
      commaList,
    )
    .addOption(new Option('--existing <policy>', 'what to do with objects that exist').choices(existingPolicies))
    .option('--dry-run', 'print the manifests, and reach no cluster')
    .option(
      '--kube-version <version>',
      `with --dry-run: the version of Kubernetes to print for (default: ${oldestKubernetes})`,
      kubernetesRelease,
    )
    .option('--diff-run', 'show what would change, and stop')
    .action((_, self: Command) => install(self.optsWithGlobals()));
}

async function install(flags: InstallFlags): Promise<void> {
  const manifestsFor = manifestsOf(flags);
  if (flags.dryRun) {
    const all = manifestsFor(readersOfUnknownCluster(flags.catalogReaders));
    const resources = fitToVersion(all, flags.kubeVersion ?? oldestKubernetes);
    if (!flags.kubeVersion)
      printNotice(
        'notice',
        `these fit Kubernetes ${oldestKubernetes} and later; for kctrl, which needs 1.31, name yours with --kube-version`,
      );
    if (flags.json) return printJson({ apiVersion: 'v1', kind: 'List', items: resources });
    return print(
      resources
        .map((resource) => toYaml(resource))
        .join('---\n')
        .trimEnd(),
    );
  }
  if (flags.kubeVersion) throw usage('--kube-version is for --dry-run', 'leave it out: the cluster is asked');
  const [client, signal] = [await connect(flags), interruptSignal()];
  const resources = manifestsFor(await findReaders(client, flags.catalogReaders, signal));
  const origin = originNamed("the controller's manifests");
  const options = {
    app: controllerApp,
    input: {
      manifests: (await fitToServer(client, resources, signal)).map((resource) => ({ resource, origin })),
      description: deploymentOptionsOf(flags)?.image ?? 'CRDs only',
    },
    policy: { ...runPolicyOf(flags), ownership: { existing: flags.existing }, prune: !flags.crdsOnly },
  };
  await refuseBesidePeers(client, flags.existing === 'adopt', signal);
  await runDeploy(client, options, { ...flags, yes: true }, signal, 'Deployed');
}

/** Refuses bad flags at once. The manifests follow when the readers are known, which may take a look at the cluster. */
function manifestsOf(flags: InstallFlags): (readers: Readers) => Resource[] {
  const [deployment, dashboard] = [deploymentOptionsOf(flags), dashboardInstallOf(flags)];
  if (!flags.crdsOnly && !deployment) {
    throw new StrakeError('no image of the controller is published for this build, so one must be named', {
      code: 'usage',
      waysOn: [
        "build and push one from Strake's Dockerfile, and name it with --image REF",
        'or run it from here: strake controller install --crds-only, then strake controller run',
      ],
    });
  }
  return (readers) => {
    explainReaders(readers, flags);
    const resources = deployment
      ? controllerResources({ ...deployment, watchGroups: flags.watchGroups }, dashboard, readers)
      : resourcesWithoutController(readers);
    // As a file would give them: without undefined fields, and with nothing shared between objects.
    return JSON.parse(JSON.stringify(resources));
  };
}
