import { type Command, Option } from 'commander';
import { parseDependency } from '../../api/index.ts';
import { printable, StrakeError } from '../../base/index.ts';
import { type ExistingPolicy, existingPolicies } from '../../deploy/index.ts';
import {
  accessResources,
  applyPackageInstall,
  describeRights,
  describeTarget,
  findTarget,
  newRightsOf,
  type PackageInstallPlan,
  type PackageInstallRequest,
  planPackageInstall,
  readTarget,
  tidyPackageInstall,
} from '../../installs/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { refuseEmptiedValuesFile } from '../empty-values.ts';
import { commaList } from '../flags.ts';
import { userSourceContext } from '../input-options.ts';
import { colors, print, printJson } from '../output.ts';
import {
  addSharedNamespaceFlag,
  addTargetFlags,
  addWaitFlags,
  type Job,
  refuseSharedNamespace,
  releaseInPlaceOf,
  runJob,
  type SharedNamespaceFlag,
  type TargetFlags,
  validName,
} from '../reconciled/flags.ts';
import { showingWaits, waitForRun } from '../reconciled/wait.ts';
import { printGrants } from '../views/reconciled.ts';
import { printResources } from '../views/resources.ts';
import { installChart } from './install-chart.ts';
import { addRequestFlags, type RequestFlags, requestOf } from './request-flags.ts';

interface Flags extends TargetFlags, RequestFlags, SharedNamespaceFlag {
  package?: string;
  serviceAccountName?: string;
  upgradeApproval?: 'automatic' | 'manual';
  dependsOn?: string[];
  existing?: ExistingPolicy;
  allowDowngrade?: boolean;
  dryRun?: boolean;
}

type Install = Job<'packageInstall', Flags>;

export function define(command: Command): void {
  addTargetFlags(command, 'packageInstall').option('-p, --package <name>', "the package's name, or REPOSITORY/CHART");
  addRequestFlags(command)
    .option(
      '--service-account-name <name>',
      'run as this account (default: a new one with just the rights needed)',
      validName,
    )
    .addOption(new Option('--upgrade-approval <mode>', 'whether a new version waits').choices(['automatic', 'manual']))
    .option('--depends-on <[kind:][namespace/]name>', "installs that must be ready first; '' for none", commaList)
    .addOption(
      new Option('--existing <policy>', "what to do with objects that are not the install's").choices(existingPolicies),
    )
    .option('--allow-downgrade', 'accept a version below the last one')
    .option('--dry-run', 'print what would be applied, values included, and write nothing');
  addSharedNamespaceFlag(addWaitFlags(command, '30m'));
  runJob<'packageInstall', Flags>(
    command,
    'packageInstall',
    async (job) => {
      const { client, target, flags, signal } = job;
      const release = await releaseInPlaceOf(job);
      if (flags.package ? flags.package.includes('/') && (release || command.name() !== 'update') : release) {
        if (!release && !flags.dryRun) refuseSharedNamespace(job);
        const request = { ...(await requestOf(flags, signal)), ...settingsOf(flags) };
        return installChart({ ...job, target: { ...target, kind: 'release' } }, request, release);
      }
      const live = await (command.name() === 'update' ? readTarget : findTarget)(client, target, signal);
      if (!live && !flags.package) {
        const waysOn = ['name it with -p; strake package available list shows what is on offer'];
        throw new StrakeError('a new install needs a package', { code: 'usage', waysOn });
      }
      if (!live && !flags.dryRun) refuseSharedNamespace(job);
      const request = { ...(await requestOf(flags, signal)), ...settingsOf(flags) };
      if (live) await refuseEmptiedValuesFile(client, live, request, signal);
      await install(job, request);
    },
    { takesCharts: true },
  );
}

async function install(job: Install, request: PackageInstallRequest): Promise<void> {
  const { client, target, flags, signal } = job;
  const plan = await planPackageInstall(client, target, request, {
    sources: userSourceContext(flags, signal),
    borrowsLogins: !flags.dryRun,
  });
  if (flags.dryRun) return printResources(resourcesOf(plan), flags);
  announce(plan, flags);
  await applyPackageInstall(client, plan, signal);
  const settled = await waitForRun(job);
  if (settled) await showingWaits(job, (run) => tidyPackageInstall(client, plan, settled, run));
}

function settingsOf(flags: Flags): PackageInstallRequest {
  const { package: refName, serviceAccountName, existing, allowDowngrade } = flags;
  const dependsOn = flags.dependsOn?.filter(Boolean).map(parseDependency);
  const upgradeApproval = flags.upgradeApproval && (flags.upgradeApproval === 'manual' ? 'Manual' : 'Automatic');
  return { refName, serviceAccountName, existing, allowDowngrade, dependsOn, upgradeApproval };
}

function announce({ target, live, package: { spec }, install, access }: PackageInstallPlan, flags: Flags): void {
  const granted = access ? describeRights(newRightsOf(access)) : [];
  if (flags.json) {
    printJson({ type: 'planned', ...target, package: spec.refName, version: spec.version, granted });
    return;
  }
  const subject = colors.bold(describeTarget(target));
  print(`${live ? 'Updating' : 'Creating'} ${subject}: ${printable(`${spec.refName} ${spec.version}`)}`);
  printGrants(install.spec.serviceAccountName, granted);
}

function resourcesOf({ access, secrets, install }: PackageInstallPlan): Resource[] {
  return [...(access ? accessResources(access, [...access.needed, ...access.held]) : []), ...secrets, install];
}
