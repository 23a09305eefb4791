import type { Command } from 'commander';
import { formatDuration, StrakeError, sleep } from '../../base/index.ts';
import {
  findSandbox,
  isVersion,
  listSandboxes,
  type SandboxRecord,
  stopSandbox,
  superviseSandbox,
} from '../../sandbox/index.ts';
import { type GlobalFlags, kubernetesRelease } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { formatTable, print, printJson, printNotice } from '../output.ts';
import { isDetachedSupervisor, reportToStarter, startDetached } from '../sandbox-supervisor.ts';

interface Flags extends GlobalFlags {
  name?: string;
  kubernetesVersion?: string;
  foreground?: boolean;
  all?: boolean;
}

const simulated = 'the node is simulated: no container runs';

export function define(command: Command): void {
  const subcommand = (name: string, description: string, action: (flags: Flags) => Promise<void>) =>
    command
      .command(name)
      .description(description)
      .option('--name <name>', 'which sandbox; several can run side by side (default: "default")')
      .action((_, self: Command) => action(self.optsWithGlobals<Flags>()));

  subcommand('up', `start a control plane on loopback and print its kubeconfig's path; ${simulated}`, up)
    .option(
      '--kubernetes-version <version>',
      'such as 1.29 or 1.29.4 (default: that on PATH, else 1.34)',
      kubernetesRelease,
    )
    .option('--foreground', 'stay, and stop the sandbox on Ctrl-C')
    .addHelpText('after', '\nTo use it at once: export KUBECONFIG=$(strake sandbox up)');
  subcommand('down', 'stop a sandbox and remove all that it holds', down).option('--all', 'stop every sandbox');
  subcommand('status', 'list the sandboxes that are running', status);
}

async function up({ name = 'default', kubernetesVersion, foreground, json }: Flags): Promise<void> {
  const signal = interruptSignal();
  const onProgress = (message: string) => printNotice('notice', message);
  const onReady = (record: SandboxRecord) => {
    if (json) return printJson({ ...record, node: 'simulated' });
    const stop = foreground ? 'Ctrl-C' : `strake sandbox down${name === 'default' ? '' : ` --name ${name}`}`;
    onProgress(`the sandbox is up at ${record.server}; ${simulated}`);
    onProgress(`set KUBECONFIG to the path below to use it, and stop it with ${stop}`);
    print(record.kubeconfig);
  };
  if (isDetachedSupervisor())
    return reportToStarter((reports) => superviseSandbox(name, { kubernetesVersion, signal, ...reports }));
  if (foreground)
    return superviseSandbox(name, { kubernetesVersion, signal: orAbandoned(signal), onProgress, onReady });
  const running = await runningSandbox(name, signal);
  if (running?.version && kubernetesVersion && !isVersion(running.version, kubernetesVersion)) {
    throw new StrakeError(
      `the sandbox ${name} is running with Kubernetes ${running.version}, not ${kubernetesVersion}`,
      {
        code: 'exists',
        waysOn: [`stop it: strake sandbox down --name ${name}`, 'start another beside it, with --name'],
      },
    );
  }
  onReady(running ?? (await startDetached(name, { kubernetesVersion, signal, onProgress })));
}

/** Also aborts when the terminal closes, or when a script that started us with a channel to it has ended. */
function orAbandoned(signal: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort(new StrakeError('interrupted', { code: 'canceled' }));
  signal.addEventListener('abort', abort);
  process.once('SIGHUP', abort).once('disconnect', abort);
  process.channel?.unref();
  if (process.send && !process.connected) abort();
  return controller.signal;
}

/** Waits for one that is still starting. */
async function runningSandbox(name: string, signal: AbortSignal): Promise<SandboxRecord | undefined> {
  let record = await findSandbox(name);
  if (record?.state === 'starting') printNotice('notice', `waiting for the sandbox ${name}, which is already starting`);
  while (record?.state === 'starting') {
    await sleep(200, signal);
    record = await findSandbox(name);
  }
  return record;
}

async function down({ name = 'default', all, json }: Flags): Promise<void> {
  const names = all ? (await listSandboxes()).map((record) => record.name) : [name];
  for (const name of names) {
    const stopped = await stopSandbox(name);
    if (json) printJson({ name, stopped });
    else print(stopped ? `stopped the sandbox ${name}` : `the sandbox ${name} is not running`);
  }
}

async function status({ name, json }: Flags): Promise<void> {
  const records = (await listSandboxes()).filter((record) => name === undefined || record.name === name);
  if (json) return printJson(records.map((record) => ({ ...record, node: 'simulated' })));
  if (records.length === 0) {
    return print(
      name ? `the sandbox ${name} is not running` : 'no sandbox is running; start one with: strake sandbox up',
    );
  }
  const rows = records.map((record) => [
    record.name,
    record.state,
    formatDuration(Date.now() - Date.parse(record.startedAt)),
    record.version ?? '',
    record.server ?? '',
    'simulated',
    record.kubeconfig,
  ]);
  print(formatTable(['NAME', 'STATE', 'AGE', 'VERSION', 'SERVER', 'NODE', 'KUBECONFIG'], rows));
}
