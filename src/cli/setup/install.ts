import { type Command, Option } from 'commander';
import { StrakeError } from '../../base/index.ts';
import { type ExistingPolicy, existingPolicies } from '../../deploy/index.ts';
import { originNamed, type Resource, toYaml } from '../../manifest/index.ts';
import {
  controllerApp,
  controllerResources,
  fitToServer,
  refuseBesidePeers,
  resourcesWithoutController,
  systemNamespace,
} from '../../setup/index.ts';
import { connect } from '../connect.ts';
import { addDashboardInstallFlags, type DashboardInstallFlags, dashboardInstallOf } from '../dashboard-install.ts';
import { commaList, wholeNumber } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson } from '../output.ts';
import { runDeploy } from '../run-app.ts';
import { type RunFlags, runPolicyOf } from '../run-flags.ts';

interface InstallFlags extends RunFlags, DashboardInstallFlags {
  image?: string;
  replicas: number;
  imagePullSecret?: string[];
  watchGroups?: string[];
  crdsOnly?: boolean;
  dryRun?: boolean;
  existing?: ExistingPolicy;
}

export function defineInstall(command: Command): void {
  addDashboardInstallFlags(command)
    .description('install or upgrade the controller: CRDs, RBAC and its Deployment')
    .option('--image <ref>', "the controller's image, built from Strake's Dockerfile")
    .option('--replicas <n>', 'replicas that share the apps', wholeNumber, 1)
    .option('--image-pull-secret <name>', `a pull Secret in ${systemNamespace}; repeatable`, commaList)
    .option(
      '--watch-groups <groups>',
      'the API groups that it may watch for drift, such as core,apps (default: all)',
      commaList,
    )
    .addOption(
      new Option('--crds-only', "only the CRDs, namespaces and users' roles, for strake controller run").conflicts(
        'image',
      ),
    )
    .addOption(new Option('--existing <policy>', 'what to do with objects that exist').choices(existingPolicies))
    .option('--dry-run', 'print the manifests, and reach no cluster')
    .option('--diff-run', 'show what would change, and stop')
    .action((_, self: Command) => install(self.optsWithGlobals()));
}

async function install(flags: InstallFlags): Promise<void> {
  const resources = resourcesOf(flags);
  if (flags.dryRun) {
    if (flags.json) return printJson({ apiVersion: 'v1', kind: 'List', items: resources });
    return print(
      resources
        .map((resource) => toYaml(resource))
        .join('---\n')
        .trimEnd(),
    );
  }
  const [client, signal] = [await connect(flags), interruptSignal()];
  const origin = originNamed("the controller's manifests");
  const options = {
    app: controllerApp,
    input: {
      manifests: (await fitToServer(client, resources, signal)).map((resource) => ({ resource, origin })),
      description: flags.image ?? 'CRDs only',
    },
    policy: { ...runPolicyOf(flags), ownership: { existing: flags.existing }, prune: !flags.crdsOnly },
  };
  await refuseBesidePeers(client, flags.existing === 'adopt', signal);
  await runDeploy(client, options, { ...flags, yes: true }, signal, 'Deployed');
}

function resourcesOf(flags: InstallFlags): Resource[] {
  const { crdsOnly, image, replicas, imagePullSecret, watchGroups } = flags;
  if (!crdsOnly && !image) {
    throw new StrakeError('no image of the controller is published, so one must be named', {
      code: 'usage',
      waysOn: [
        "build and push one from Strake's Dockerfile, and name it with --image REF",
        'or run it from here: strake controller install --crds-only, then strake controller run',
      ],
    });
  }
  const resources = image
    ? controllerResources(
        { image, replicas, imagePullSecrets: imagePullSecret, watchGroups },
        dashboardInstallOf(flags),
      )
    : resourcesWithoutController();
  // As a file would give them: without undefined fields, and with nothing shared between objects.
  return JSON.parse(JSON.stringify(resources));
}
