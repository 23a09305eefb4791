import { type Command, Option } from 'commander';
import { globalNamespace } from '../../api/index.ts';
import { type LogLevel, logLevels, runController } from '../../controller/index.ts';
import { systemNamespace } from '../../setup/index.ts';
import { connectionFor } from '../connect.ts';
import type { GlobalFlags } from '../flags.ts';
import { commaList, duration, wholeNumber } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { defineInstall } from '../setup/install.ts';
import { defineMigrate } from '../setup/migrate.ts';
import { defineUninstall } from '../setup/uninstall.ts';

interface ControllerFlags extends GlobalFlags {
  metricsPort?: number;
  metricsAddress: string;
  logLevel: LogLevel;
  concurrency: number;
  namespace: string;
  packagingGlobalNamespace: string;
  onlyNamespaces?: string[];
}

export function define(command: Command): void {
  defineInstall(addWaitFlags(command.command('install')));
  defineUninstall(addWaitFlags(command.command('uninstall')));
  defineMigrate(command.command('migrate'));

  command
    .command('run')
    .description('run the controller in this process, until it is interrupted')
    .option('--metrics-port <n>', 'serve /metrics, /healthz and /readyz on this port', wholeNumber)
    .option('--metrics-address <address>', 'where to listen, or all', '127.0.0.1')
    .addOption(new Option('--log-level <level>', 'the least that is logged').choices(logLevels).default('info'))
    .option('--concurrency <n>', 'runs that are busy at once; those that wait do not count', wholeNumber, 8)
    .option('-n, --namespace <name>', 'where the Leases and the configuration are', systemNamespace)
    .option('--packaging-global-namespace <name>', 'its packages are visible in all namespaces', globalNamespace)
    .option('--only-namespaces <patterns>', 'reconcile objects in these alone, such as team-*', commaList)
    .action((_, self: Command) => run(self.optsWithGlobals()));
}

function addWaitFlags(command: Command): Command {
  return command
    .option('--wait', 'wait for the outcome; --wait=false does not (default: true)')
    .option('--wait-timeout <duration>', 'give up waiting after this long (default: 5m)', duration);
}

function run(flags: ControllerFlags): Promise<void> {
  const { metricsPort: port, metricsAddress } = flags;
  return runController({
    connection: connectionFor(flags, process.env),
    logLevel: flags.debug ? 'debug' : flags.logLevel,
    probes: port === undefined ? undefined : { port, host: metricsAddress === 'all' ? undefined : metricsAddress },
    namespace: flags.namespace,
    globalNamespace: flags.packagingGlobalNamespace,
    onlyNamespaces: flags.onlyNamespaces,
    concurrency: Math.max(1, flags.concurrency),
    signal: interruptSignal(),
  });
}
