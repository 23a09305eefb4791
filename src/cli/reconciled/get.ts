import type { Command } from 'commander';
import type { App, CommonStatus, DeployedStatus, RunSettings } from '../../api/index.ts';
import { formatDependency } from '../../api/index.ts';
import { printable, StrakeError, writeUserFile } from '../../base/index.ts';
import {
  describeSource,
  describeTarget,
  installOf,
  type Reconciled,
  readHeldValues,
  readTarget,
  readValues,
  stepNames,
  type TargetKind,
  valuesText,
} from '../../installs/index.ts';
import { print, printJson, printNotice, write } from '../output.ts';
import {
  cell,
  type Fact,
  formatFacts,
  formatHealth,
  formatPendingUpgrade,
  formatStatus,
  formatTroubles,
} from '../views/reconciled.ts';
import { ago } from '../views/status.ts';
import { addTargetFlags, type Job, runJob, type TargetFlags } from './flags.ts';

interface Flags extends TargetFlags {
  values?: boolean;
  valuesFileOutput?: string;
}

export function define(command: Command, kind: TargetKind): void {
  addTargetFlags(command, kind);
  if (kind === 'packageInstall') {
    command
      .option('--values', 'print the values that are in force instead')
      .option('--values-file-output <file>', 'write its values to this file');
  }
  runJob<TargetKind, Flags>(command, kind, (job) =>
    job.flags.values || job.flags.valuesFileOutput ? getValues(job) : get(job),
  );
}

async function get<Kind extends TargetKind>({ client, target, flags, signal }: Job<Kind>): Promise<void> {
  const object = await readTarget(client, target, signal);
  const { spec, status } = object;
  if (flags.json) return printJson({ ...target, spec, status });
  const now = client.serverTime();
  print(
    formatFacts([
      ['Name', target.name],
      ['Namespace', target.namespace],
      ...factsByKind[target.kind](object, now),
      ['Status', formatStatus(object)],
      ...troubleFacts(status, now),
    ]),
  );
}

const factsByKind: { [Kind in TargetKind]: (object: Reconciled[Kind], now: number) => Fact[] } = {
  app: (app: App, now) => [
    ['Install', installOf(app)?.name],
    ['Sources', app.spec.fetch?.map((step) => printable(describeSource(step))).join('\n')],
    ['Deployed', ago(app.status?.deploy?.startedAt, now)],
    ...deployedFacts(app.spec, app.status),
  ],
  packageInstall: ({ spec, status }) => [
    ['Package', cell(spec.packageRef?.refName)],
    ['Constraints', cell(spec.packageRef?.versionSelection?.constraints)],
    ['Version', cell(status?.version)],
    ['Last succeeded', status?.lastSucceededVersion !== status?.version && cell(status?.lastSucceededVersion)],
    ['Values', cell(spec.values?.map(({ secretRef }) => `Secret ${secretRef?.name}`).join(', '))],
    ['Depends on', cell(spec.dependsOn?.map(formatDependency).join(', '))],
    ['Upgrades', status?.pendingUpgrade ? formatPendingUpgrade(status.pendingUpgrade) : cell(spec.upgradeApproval)],
    ...deployedFacts(spec, status),
  ],
  packageRepository: ({ spec, status }, now) => [
    ['Source', printable(describeSource(spec.fetch))],
    ['Packages', status?.catalog && String(status.catalog.packages)],
    ['Digest', cell(status?.catalog?.digest)],
    ['Synced', ago(status?.catalog?.syncedAt, now)],
  ],
  helmRepository: ({ spec, status }) => [
    ['Source', printable(describeSource({ helm: { url: spec.url } }))],
    ['Charts', status?.catalog && String(status.catalog.charts)],
    ['Versions', status?.catalog && String(status.catalog.versions)],
    ['Digest', cell(status?.catalog?.digest)],
  ],
};

function deployedFacts({ serviceAccountName, cluster }: RunSettings, status: DeployedStatus = {}): Fact[] {
  const { revision, rollback, health } = status;
  const remote = cluster && `the kubeconfig in the Secret ${cluster.kubeconfigSecretRef?.name}`;
  return [
    ['Runs as', cell(serviceAccountName ? `the service account ${serviceAccountName}` : remote)],
    [
      'Revision',
      revision !== undefined && `${revision}${rollback ? `, held by a rollback to ${rollback.revision}` : ''}`,
    ],
    ['Health', health && formatHealth(health)],
  ];
}

function troubleFacts({ progress, usefulErrorMessage }: CommonStatus = {}, now: number): Fact[] {
  return [
    ['Step', progress && `${stepNames[progress.step]}, begun ${ago(progress.since, now)}`],
    ['Waiting for', formatTroubles(progress?.waitingFor, progress?.omitted).join('\n')],
    ['Error', printable(usefulErrorMessage ?? '')],
  ];
}

async function getValues({ client, target, flags, signal }: Job<TargetKind, Flags>): Promise<void> {
  const install = await readTarget(client, { ...target, kind: 'packageInstall' }, signal);
  const held = await readHeldValues(client, { ...target, spec: install.spec }, signal);
  if (install.spec.rollback) {
    const whose = held === undefined ? 'in its Secrets, and may not be in force' : 'in force, not those in its Secrets';
    printNotice(
      'notice',
      `a rollback holds it at revision ${install.spec.rollback.revision}; these are the values ${whose}`,
    );
  }
  const text = held ?? valuesText(await readValues(client, install, { signal }));
  if (!text) throw new StrakeError(`${describeTarget(target)} has no values`, { code: 'not-found' });
  if (flags.valuesFileOutput) await writeUserFile(flags.valuesFileOutput, text, { mode: 0o600 });
  if (flags.json) printJson({ file: flags.valuesFileOutput, values: flags.values ? text : undefined });
  else if (flags.values) write(process.stdout.isTTY ? printable(text) : text);
  else print(`Wrote ${flags.valuesFileOutput}.`);
}
