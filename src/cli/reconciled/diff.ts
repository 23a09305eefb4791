import type { Command } from 'commander';
import {
  type Deployable,
  draftPackageInstall,
  type PackageInstallRequest,
  previewObject,
  readTarget,
} from '../../installs/index.ts';
import { diffInstall, previewOptionsOf } from '../diff-install.ts';
import { usage } from '../flags.ts';
import { callerOf } from '../named-install.ts';
import { addRequestFlags, type RequestFlags, requestOf } from '../package/request-flags.ts';
import { reportingInMarkdown, showPlan } from '../show-diff.ts';
import { addSpecFlags, type SpecFlags } from '../spec-flags.ts';
import { printPendingUpgrade } from '../views/reconciled.ts';
import { addTargetFlags, type Job, runJob, type TargetFlags } from './flags.ts';

type Flags = TargetFlags & RequestFlags & SpecFlags & { markdown?: boolean };

export function define(command: Command, kind: Deployable['kind']): void {
  addTargetFlags(command, kind)
    .option('--markdown', 'print Markdown, for a pull request')
    .addHelpText('after', '\nExits with 0 if nothing would change, 3 if something would, and 1 on failure.');
  if (kind === 'packageInstall') addRequestFlags(command);
  addSpecFlags(command, { asFile: true });
  runJob<Deployable['kind'], Flags>(command, kind, async (job) => {
    process.exitCode = (await reportingInMarkdown(job.flags, job.target.name, () => diff(job))) ? 3 : 0;
  });
}

async function diff(job: Job<Deployable['kind'], Flags>): Promise<boolean> {
  const { client, target, flags, signal } = job;
  const { kind, name: app } = target;
  const request = await requestOf(flags, signal);
  if (Object.values(request).some((part) => part !== undefined)) return diffUpdate(job, request);

  const isAsStored = !(flags.spec ?? flags.ref ?? flags.from);
  if (kind === 'packageInstall' && isAsStored && !flags.markdown) {
    // The controller has made this diff already, so it takes no access to the package's source.
    const pending = (await readTarget(client, { ...target, kind }, signal)).status?.pendingUpgrade;
    if (pending?.diff) {
      printPendingUpgrade(pending, flags);
      return true;
    }
  }
  return diffInstall(client, { ...flags, kind, app }, signal);
}

/** What `package installed update` would change with the same flags. */
async function diffUpdate(job: Job<Deployable['kind'], Flags>, request: PackageInstallRequest): Promise<boolean> {
  const { client, flags, signal } = job;
  const target = { ...job.target, kind: 'packageInstall' } as const;
  if (flags.spec) throw usage('-f gives the whole install, and other flags change it', 'make that change in the file');
  await readTarget(client, target, signal);
  const { install, secrets } = await draftPackageInstall(client, target, request, signal);
  const options = { ...previewOptionsOf({ ...flags, version: undefined }, signal), unwritten: secrets };
  const { client: site, app, plan } = await previewObject(callerOf(client, signal), target.kind, install, options);
  return showPlan(site, app, plan, flags);
}
