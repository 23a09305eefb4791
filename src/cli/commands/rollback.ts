import type { Command } from 'commander';
import { rollBackInstall } from '../../installs/index.ts';
import { addReleaseFlags, type ReleaseFlags, releasePolicyOf } from '../chart-flags.ts';
import { addPolicyFlags, type PolicyFlags, policyOptionsOf } from '../deploy-flags.ts';
import { usage, wholeNumber } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, readNamed, refuseForController } from '../named-install.ts';
import { runApp } from '../run-app.ts';
import { addRunFlags } from '../run-flags.ts';

type Flags = InstallFlags & PolicyFlags & ReleaseFlags & { to?: number; release?: boolean };

export function define(command: Command): void {
  addKindFlag(addReleaseFlags(addPolicyFlags(addRunFlags(command, { shown: true })), { history: true }))
    .argument('[revision]', 'its number (default: the last that succeeded before the present one)', wholeNumber)
    .option('--to <revision>', 'the same, as a flag', wholeNumber)
    .option('--release', 'for what the controller runs: end the hold, and follow the spec again')
    .action(async (number?: number) => {
      const flags = command.optsWithGlobals<Flags>();
      const signal = interruptSignal();
      const install = await readNamed(flags, signal);
      const { client, app, controlled } = install;
      const to = number ?? flags.to;
      if (controlled) {
        refuseForController(command, install);
        return (await import('../reconciled/rollback.ts')).holdOrRelease(install, {
          waitTimeout: 30 * 60_000,
          ...flags,
          to,
        });
      }
      if (flags.release) throw usage(`no controller holds the ${install.title}`, 'deploy it again to move on');

      const { policy: given, evaluators } = policyOptionsOf(flags, client);
      const policy = { ...given, ...releasePolicyOf(flags) };
      await runApp({
        ...{ client, app, flags, signal, done: 'Rolled back' },
        run: (callbacks) =>
          rollBackInstall(install, { ...callbacks, to, policy, evaluators, onPlan: callbacks.onRelease }),
      });
    });
}
