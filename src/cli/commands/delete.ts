import type { Command } from 'commander';
import { StrakeError } from '../../base/index.ts';
import { type AppRef, deleteApp, type RunCallbacks, type RunResult } from '../../deploy/index.ts';
import { type Caller, deleteInstall, findInstall } from '../../installs/index.ts';
import { addFilterFlags, appOf } from '../app-flags.ts';
import { addReleaseFlags, type ReleaseFlags, releasePolicyOf } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { acceptWithNotice, addHidden } from '../kapp-flags.ts';
import { addKindFlag, findNamed, type InstallFlags, refuseForController } from '../named-install.ts';
import { runApp } from '../run-app.ts';
import { addRunFlags, type RunFlags, runPolicyOf } from '../run-flags.ts';

type Flags = InstallFlags & RunFlags & ReleaseFlags & { prevApp?: string; orphan?: boolean; ownRights?: boolean };

export function define(command: Command): void {
  addHidden(addKindFlag(addRunFlags(command, { shown: true })), '--prev-app <name>')
    .option('--orphan', 'let go of it: its objects go on running, and Strake forgets them')
    .option('--own-rights', 'for what the controller runs: delete its objects with your rights instead of its own');
  acceptWithNotice(command, 'a deletion updates nothing', '--apply-default-update-strategy <name>');
  addFilterFlags(addReleaseFlags(command, { history: false })).action(async () => {
    const flags = command.optsWithGlobals<Flags>();
    const signal = interruptSignal();
    const client = await connect(flags);
    const install = await findNamed(client, flags, signal);
    if (install?.controlled) {
      refuseForController(command, install);
      return (await import('../reconciled/delete.ts')).deleteControlled(install, { waitTimeout: 5 * 60_000, ...flags });
    }

    const app = appOf(flags, client);
    const policy = {
      ...runPolicyOf(flags),
      orphan: flags.orphan,
      ...releasePolicyOf(flags),
    };
    if (flags.orphan && policy.filter)
      throw usage('--orphan lets go of a whole app, and takes no filter', 'leave the filter out');
    if (flags.orphan && install && !install.record)
      throw usage(`Strake holds nothing of the ${install.title}`, 'to delete it, leave --orphan out');
    const run = async (callbacks: RunCallbacks): Promise<RunResult> => {
      if (install) return deleteInstall(install, { ...callbacks, policy });
      if (flags.kind && flags.kind !== 'cli') return { outcome: 'absent', changes: [] };
      // An app of kapp's has no record of Strake's, and is deleted all the same.
      let result = await deleteApp(client, { ...callbacks, app, policy });
      if (result.outcome === 'absent' && flags.prevApp)
        result = await deleteApp(client, { ...callbacks, app: { ...app, name: flags.prevApp }, policy });
      if (result.outcome === 'absent' && !flags.kind) await requireSightOfHelm({ client, signal }, app);
      return result;
    };
    await runApp({
      client,
      app: install?.app ?? app,
      flags,
      signal,
      done: flags.orphan ? 'Let go of' : 'Deleted',
      run,
    });
  });
}

/** A Helm release has no record but its Secrets, so without a look at those "nothing to delete" would be a guess. */
async function requireSightOfHelm(caller: Caller, { namespace, name }: AppRef): Promise<void> {
  await findInstall(caller, { kind: 'helm', namespace, name }).catch((cause) => {
    if (!(cause instanceof StrakeError && cause.code === 'forbidden')) throw cause;
    throw new StrakeError(`there is no app ${namespace}/${name}, but there may be a Helm release of that name`, {
      code: 'forbidden',
      details: [`you may not list the Secrets in ${namespace}, where Helm keeps its releases`],
      waysOn: ['add --kind cli, if you mean only what strake deploy has made'],
      cause,
    });
  });
}
