// `strake package install` of a chart from a HelmRepository. As in the dashboard, the install is a Release.
import { helmKinds, type Release } from '../../api/index.ts';
import { printable, StrakeError } from '../../base/index.ts';
import {
  accessResources,
  applyRelease,
  chartAddressOf,
  checkNewName,
  checkWritable,
  deployAccess,
  describeRights,
  describeTarget,
  newRightsOf,
  type PackageInstallRequest,
  planReleaseInstall,
  type ReleaseDraft,
  type ReleaseRequest,
  readEditableValues,
} from '../../installs/index.ts';
import { isBlank } from '../../manifest/index.ts';
import { selectChartVersion } from '../../sources/index.ts';
import { emptiedValuesFile } from '../empty-values.ts';
import { usage } from '../flags.ts';
import { userSourceContext } from '../input-options.ts';
import { colors, print, printJson } from '../output.ts';
import type { Job, TargetFlags } from '../reconciled/flags.ts';
import { showingWaits, waitForRun } from '../reconciled/wait.ts';
import { printGrants } from '../views/reconciled.ts';
import { printResources } from '../views/resources.ts';
import { findChart } from './available-chart.ts';

type ChartJob = Job<'release', TargetFlags & { dryRun?: boolean }>;

/** Helm's limit. */
const longestName = 53;

export async function installChart(job: ChartJob, request: PackageInstallRequest, live?: Release): Promise<void> {
  const { client, target, flags, signal } = job;
  const scope = { client, namespace: target.namespace, signal };
  if (!live) await checkNewName(scope, target.name, longestName);
  const sources = userSourceContext(flags, signal);
  const draft = await planReleaseInstall(client, target, await releaseRequestOf(job, request, live), { sources });
  const { access, valuesSecret, release } = draft;
  if (flags.dryRun) {
    const account = access ? accessResources(access, [...access.needed, ...access.held]) : [];
    const { apiVersion, kind, spec } = release;
    const bare = { apiVersion, kind, metadata: { namespace: target.namespace, name: target.name }, spec };
    return printResources([...account, ...(valuesSecret ? [valuesSecret.after] : []), bare], flags);
  }

  await checkWritable(scope, helmKinds.release, release, !live);
  announce(draft, flags);
  await applyRelease(client, draft, signal);
  const settled = await waitForRun(job);
  if (settled?.outcome === 'succeeded' && access?.held.length)
    await showingWaits(job, (run) => deployAccess(client, access, 'narrow', run));
}

async function releaseRequestOf(
  { client, target, signal }: ChartJob,
  request: PackageInstallRequest,
  live: Release | undefined,
): Promise<ReleaseRequest> {
  const { refName, constraints, values, serviceAccountName, existing, dependsOn } = request;
  if (request.overlays) throw usage('a chart takes no ytt overlays', 'give it values with --values-file');
  if (request.upgradeApproval === 'Manual')
    throw usage(
      "a chart's upgrades cannot wait for approval",
      'give -v an exact version, and update it when you choose',
    );
  if (existing && existing !== 'adopt') throw usage('a chart takes only --existing adopt', 'leave the flag out');
  if (live && typeof values === 'string' && isBlank(values)) {
    if (!isBlank((await readEditableValues(client, live, target.namespace, signal)).text)) throw emptiedValuesFile();
  }

  const choice = refName ? await findChart(client, target.namespace, refName, signal) : undefined;
  if (refName && !choice) {
    throw new StrakeError(`no chart ${refName} is on offer in the namespace ${target.namespace}`, {
      code: 'not-found',
      waysOn: [`strake package available list -n ${target.namespace} shows what is`],
    });
  }
  if (choice?.version && constraints) throw usage('-p and -v both name a version', 'give it once');
  const isSameChart = live && live.spec.forProvider.chart.name === choice?.chart.name;
  const highest = choice && !isSameChart ? latestRelease(choice.chart.versions) : undefined;
  return {
    address: choice && chartAddressOf(choice.chart, target.namespace),
    constraint: constraints ?? choice?.version ?? highest,
    values: values === null ? '' : values,
    takeOwnership: existing === 'adopt',
    serviceAccountName,
    dependsOn,
  };
}

function latestRelease(versions: readonly string[]): string | undefined {
  return selectChartVersion(versions) ?? versions[0];
}

function announce({ target, live, release: { spec }, access }: ReleaseDraft, { json }: TargetFlags): void {
  const { name = '', version = '' } = spec.forProvider.chart;
  const granted = access ? describeRights(newRightsOf(access)) : [];
  if (json) {
    printJson({ type: 'planned', ...target, package: name, version, granted });
    return;
  }
  print(`${live ? 'Updating' : 'Creating'} ${colors.bold(describeTarget(target))}: ${printable(`${name} ${version}`)}`);
  printGrants(spec.serviceAccountName, granted);
}
