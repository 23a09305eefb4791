import type { Command } from 'commander';
import { StrakeError } from '../../base/index.ts';
import {
  applyRepository,
  describeTarget,
  draftRepository,
  ensureNamespace,
  findTarget,
  installsOfRepository,
  noSuchTarget,
  type RepositoryKind,
} from '../../installs/index.ts';
import { commaList } from '../flags.ts';
import {
  addSharedNamespaceFlag,
  addTargetFlags,
  addWaitFlags,
  type Job,
  refuseSharedNamespace,
  runJob,
  type SharedNamespaceFlag,
  type TargetFlags,
} from '../reconciled/flags.ts';
import { waitForRun } from '../reconciled/wait.ts';
import { printRepositoryInstalls } from '../views/installs.ts';
import { printResources } from '../views/resources.ts';

interface Flags extends TargetFlags, SharedNamespaceFlag {
  url?: string;
  semverTagConstraints?: string;
  secretRef?: string;
  chart?: string[];
  insecureSkipTlsVerify?: boolean;
  createNamespace?: boolean;
  dryRun?: boolean;
}

export function define(command: Command): void {
  const adds = command.name() === 'add';
  addTargetFlags(command, 'packageRepository')
    .option(
      '--url <address>',
      'a bundle, whose highest version is followed if it has no tag; or a Helm repository: https://, s3://, oci://',
    )
    .option('--semver-tag-constraints <constraints>', "follow only these of a bundle's versions")
    .option('--secret-ref <name>', "a Secret with the login; '' for none")
    .option('--chart <name>', 'of a Helm repository, list only these; a registry needs them (repeatable)', commaList)
    .option('--insecure-skip-tls-verify', "do not check a Helm repository's certificate");
  if (adds) {
    command
      .option('--create-namespace', 'create the namespace if it does not exist')
      .option('--dry-run', 'print the PackageRepository or HelmRepository, and write nothing');
  }
  addSharedNamespaceFlag(addWaitFlags(command, '5m'));
  runJob<RepositoryKind, Flags>(command, 'packageRepository', (job) => run(job, adds));
}

async function run(job: Job<RepositoryKind, Flags>, adds: boolean): Promise<void> {
  const { client, target: named, flags, signal } = job;
  const kind = kindAskedFor(flags) ?? named.kind;
  const target = { ...named, kind };
  const { url, secretRef: secretName, chart: charts, insecureSkipTlsVerify: skipTlsVerify } = flags;
  const request = { url, secretName, charts, skipTlsVerify, constraints: flags.semverTagConstraints };
  const draft = adds && draftRepository(target, request);
  if (draft && flags.dryRun) return printResources([draft], flags);

  const live = await findTarget(client, named, signal);
  if (!live && !adds) throw noSuchTarget(target);
  if (live && kind !== named.kind) {
    throw new StrakeError(`the ${describeTarget(named)} cannot become a repository of the other kind`, {
      code: 'immutable',
      waysOn: ['choose another name, or delete it first'],
    });
  }
  if (adds) refuseSharedNamespace(job);
  if (flags.createNamespace) await ensureNamespace(client, { name: target.namespace }, signal);
  const installs = live && (url ?? secretName) !== undefined && (await installsOfRepository(job, live));
  await applyRepository(client, target, request, signal);
  if (installs) printRepositoryInstalls(installs, 'changed');
  await waitForRun({ ...job, target });
}

/** Undefined where the flags fit both kinds. */
function kindAskedFor(flags: Flags): RepositoryKind | undefined {
  const { url, chart, insecureSkipTlsVerify, semverTagConstraints } = flags;
  const namesBundle = url !== undefined && (!url.includes('://') || /^oci:\/\/.*\/.*:[^/]*$/.test(url));
  const isHelm = Boolean((url && !namesBundle) || chart || insecureSkipTlsVerify !== undefined);
  const isBundle = Boolean(namesBundle || semverTagConstraints);
  if (!isHelm || !isBundle) return isHelm ? 'helmRepository' : isBundle ? 'packageRepository' : undefined;
  throw new StrakeError('the flags are partly for a bundle, and partly for a Helm repository', {
    code: 'usage',
    waysOn: [
      "a bundle's address has no scheme, and goes with --semver-tag-constraints",
      "a Helm repository's has one, and goes with --chart and --insecure-skip-tls-verify",
    ],
  });
}
