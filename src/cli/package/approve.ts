import type { Command } from 'commander';
import { printable, StrakeError } from '../../base/index.ts';
import {
  approveUpgrade,
  checkStillPending,
  deployAccess,
  describeRights,
  newRightsOf,
  pendingUpgradeOf,
  planPackageInstall,
  readTarget,
  tidyPackageInstall,
} from '../../installs/index.ts';
import { requireConsent } from '../confirm.ts';
import { userSourceContext } from '../input-options.ts';
import { addTargetFlags, addWaitFlags, runJob, type TargetFlags } from '../reconciled/flags.ts';
import { showingWaits, waitForRun } from '../reconciled/wait.ts';
import { printGrants, printPendingUpgrade } from '../views/reconciled.ts';

export function define(command: Command): void {
  addWaitFlags(addTargetFlags(command, 'packageInstall', { asks: true }), '30m').option(
    '-v, --version <version>',
    'approve only if this is the version that waits',
  );
  runJob<'packageInstall', TargetFlags & { version?: string }>(command, 'packageInstall', async (job) => {
    const { client, target, flags, signal } = job;
    const live = await readTarget(client, target, signal);
    const pending = pendingUpgradeOf(target, live);
    if (flags.version && flags.version !== pending.version) {
      throw new StrakeError(`the version that waits is ${pending.version}, not ${flags.version}`, { code: 'conflict' });
    }
    printPendingUpgrade(pending, flags);

    // Only an upgrade that lacks rights is rendered here: approving any other takes no access to its source.
    const lacksRights = Boolean(pending.missingRights?.length);
    const plan = lacksRights
      ? await planPackageInstall(client, target, {}, { sources: userSourceContext(flags, signal) })
      : undefined;
    const access = plan?.package.spec.version === pending.version ? plan.access : undefined;
    if (access && !flags.json) printGrants(live.spec.serviceAccountName, describeRights(newRightsOf(access)));
    await requireConsent(job, `Upgrade to ${printable(pending.version)}?`);
    checkStillPending(pending, pendingUpgradeOf(target, await readTarget(client, target, signal)));

    if (access) await deployAccess(client, access, 'widen', { signal });
    await approveUpgrade(client, target, pending.id, signal);
    const settled = await waitForRun(job);
    if (plan && settled) await showingWaits(job, (run) => tidyPackageInstall(client, plan, settled, run));
  });
}
