import type { Command } from 'commander';
import { findRecord } from '../../deploy/index.ts';
import { releaseOf } from '../../helm/index.ts';
import { recallForRollback } from '../../installs/index.ts';
import { addReleaseFlags, type ReleaseFlags } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { addPolicyFlags, type PolicyFlags, policyOptionsOf } from '../deploy-flags.ts';
import { wholeNumber } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { runDeploy } from '../run-app.ts';
import { addRunFlags } from '../run-flags.ts';

export function define(command: Command): void {
  addReleaseFlags(addPolicyFlags(addRunFlags(command, { shown: true })), { history: true })
    .argument('[revision]', 'its number (default: the last that succeeded before the present one)', wholeNumber)
    .option('--to <revision>', 'the same, as a flag', wholeNumber)
    .action(async (number?: number) => {
      const flags = command.optsWithGlobals<PolicyFlags & ReleaseFlags & { to?: number }>();
      const signal = interruptSignal();
      const client = await connect(flags);
      const options = policyOptionsOf(flags, client);
      const { app } = options;
      const to = number ?? flags.to;
      const record = await findRecord(client, app, signal);
      if (!record) await (await import('../reconciled/locate.ts')).referToController(client, app, 'rollback', signal);
      const release = releaseOf(record);
      if (release) {
        const { releaseOptionsOf, rollBackChart } = await import('../run-release.ts');
        return rollBackChart(
          { client, app, flags, signal, done: 'Rolled back' },
          { ...releaseOptionsOf(flags, client, release), to },
        );
      }
      await runDeploy(
        client,
        await recallForRollback(client, { ...options, to, signal }),
        flags,
        signal,
        'Rolled back',
      );
    });
}
