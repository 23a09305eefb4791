// `strake pause` and `strake kick`, for whatever the controller runs.
import type { Command } from 'commander';
import { controlOf, type Install, kickInstall, pauseInstall } from '../../installs/index.ts';
import { addAppFlags } from '../app-flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, readNamed } from '../named-install.ts';
import { addWaitFlags, type WaitFlags } from '../reconciled/flags.ts';
import { waitForRun } from '../reconciled/wait.ts';

function steering(steer: (install: Install) => Promise<void>) {
  const define = (command: Command): void => {
    addWaitFlags(addKindFlag(addAppFlags(command)), '5m').action(async () => {
      const flags = command.optsWithGlobals<InstallFlags & WaitFlags>();
      const install = await readNamed(flags, interruptSignal());
      await steer(install);
      await waitForRun({ ...install.caller, target: controlOf(install).target, flags });
    });
  };
  return { define };
}

export const pause = steering(pauseInstall);
export const kick = steering(kickInstall);
