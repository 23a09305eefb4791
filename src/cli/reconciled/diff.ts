import type { Command } from 'commander';
import {
  addNamedSecrets,
  type Deployable,
  desiredStateOfApp,
  desiredStateOfPackageInstall,
  draftPackageInstall,
  readTarget,
  withConsentToDataLoss,
  withSite,
} from '../../installs/index.ts';
import { evaluators } from '../evaluators.ts';
import { mask, printNotice } from '../output.ts';
import { addWishFlags, type WishFlags, wishOf } from '../package/wish-flags.ts';
import { showDiff } from '../show-diff.ts';
import { userSourceContext } from '../source-context.ts';
import { printPendingUpgrade } from '../views/reconciled.ts';
import { addTargetFlags, type Job, runJob, type TargetFlags } from './flags.ts';

type Flags = TargetFlags & WishFlags & { markdown?: boolean };

export function define(command: Command, kind: Deployable['kind']): void {
  addTargetFlags(command, kind)
    .option('--markdown', 'print Markdown, for a pull request')
    .addHelpText('after', '\nExits with 0 if nothing would change, 3 if something would, and 1 on failure.');
  if (kind === 'packageInstall') addWishFlags(command);
  runJob<Deployable['kind'], Flags>(command, kind, async (job) => {
    process.exitCode = (await diff(job)) ? 3 : 0;
  });
}

async function diff({ client, target, flags, signal }: Job<Deployable['kind'], Flags>): Promise<boolean> {
  const live = await readTarget(client, target, signal);
  if (live.spec.rollback) printNotice('notice', 'a rollback holds it; this is what releasing the hold would change');
  const wish = await wishOf(flags, signal);
  const pending = live.status && 'pendingUpgrade' in live.status ? live.status.pendingUpgrade : undefined;
  // The controller has made this diff already, so it takes no access to the package's source.
  if (pending?.diff && !flags.markdown && Object.values(wish).every((part) => part === undefined)) {
    printPendingUpgrade(pending, flags);
    return true;
  }

  await addNamedSecrets(mask, client, live, signal);
  const draft =
    target.kind === 'packageInstall' &&
    (await draftPackageInstall(client, { ...target, kind: target.kind }, wish, signal));
  return withSite(client, { ...target, spec: live.spec }, signal, async (site) => {
    const options = { sources: userSourceContext(flags, signal) };
    const desired = draft
      ? await desiredStateOfPackageInstall(client, draft, site, { ...options, unwritten: draft.secrets })
      : await desiredStateOfApp(client, live, site, options);
    return showDiff(site.client, { ...withConsentToDataLoss(desired), evaluators, signal }, flags);
  });
}
