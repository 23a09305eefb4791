import type { Command } from 'commander';
import { deleteApp, findRecord } from '../../deploy/index.ts';
import { releaseOf } from '../../helm/index.ts';
import { deleteDirectly } from '../../installs/index.ts';
import { addFilterFlags, appOf } from '../app-flags.ts';
import { addReleaseFlags, type ReleaseFlags } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { interruptSignal } from '../interrupt.ts';
import { acceptWithNotice, addHidden } from '../kapp-flags.ts';
import { runApp } from '../run-app.ts';
import { addRunFlags, type RunFlags, runPolicyOf } from '../run-flags.ts';

export function define(command: Command): void {
  addHidden(addRunFlags(command, { shown: true }), '--prev-app <name>');
  acceptWithNotice(command, 'a deletion updates nothing', '--apply-default-update-strategy <name>');
  addFilterFlags(addReleaseFlags(command, { history: false })).action(async () => {
    const flags = command.optsWithGlobals<RunFlags & ReleaseFlags & { prevApp?: string }>();
    const signal = interruptSignal();
    const client = await connect(flags);
    const app = appOf(flags, client);
    const options = { policy: runPolicyOf(flags) };
    await runApp({
      client,
      app,
      flags,
      signal,
      done: 'Deleted',
      async run(hooks) {
        const release = releaseOf(await findRecord(client, app, signal));
        const own = release && (await import('../run-release.ts')).releaseOptionsOf(flags, client, release);
        const result = await deleteDirectly(client, { ...(own ?? options), ...hooks, app });
        if (result.outcome !== 'absent' || !flags.prevApp) return result;
        return deleteApp(client, { ...options, ...hooks, app: { ...app, name: flags.prevApp } });
      },
    });
  });
}
