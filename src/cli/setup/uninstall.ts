import type { Command } from 'commander';
import { counted } from '../../base/index.ts';
import { controllerApp, type Remains, uninstallController } from '../../setup/index.ts';
import { printNotice } from '../output.ts';
import { runApp } from '../run-app.ts';
import { type RunFlags, runPolicyOf } from '../run-flags.ts';
import { workFor } from './work.ts';

export function defineUninstall(command: Command): void {
  command
    .description('remove the controller; apps keep running, and a CRD that has instances stays')
    .option('-y, --yes', 'do not ask for confirmation')
    .action((_, self: Command) => uninstall(self.optsWithGlobals()));
}

async function uninstall(flags: RunFlags): Promise<void> {
  const work = await workFor(flags);
  let remains: Remains[] = [];
  await runApp({
    ...{ client: work.client, signal: work.signal, app: controllerApp, flags, done: 'Deleted' },
    async run(hooks) {
      const result = await uninstallController(work, { policy: runPolicyOf(flags), ...hooks });
      remains = result.remains;
      return result;
    },
  });
  if (remains.length === 0 || flags.json) return;
  const kinds = remains.map(({ kind, objects }) =>
    counted(objects, kind, kind.endsWith('y') ? `${kind.slice(0, -1)}ies` : `${kind}s`),
  );
  printNotice(
    'notice',
    `these stay with their CRDs, and a new install takes them up again: ${kinds.join(', ')}. Deleting one now leaves its resources running`,
  );
}
