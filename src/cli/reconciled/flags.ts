import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Release } from '../../api/index.ts';
import { parseDuration, StrakeError } from '../../base/index.ts';
import type { ControlledKind } from '../../installs/index.ts';
import {
  type Deployable,
  findTarget,
  type Install,
  noSuchTarget,
  readTarget,
  repositoryKindOf,
  type Target,
  type TargetKind,
  targetTypes,
} from '../../installs/index.ts';
import { type KubeClient, unlessOutOfReach } from '../../kube/index.ts';
import type { NamespaceFlags } from '../app-flags.ts';
import { connect } from '../connect.ts';
import { duration } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { acceptWithNotice, addKappBasics } from '../kapp-flags.ts';
import { findNamed } from '../named-install.ts';

export interface WaitFlags {
  wait?: boolean;
  waitTimeout?: number;
}

export interface TargetFlags extends NamespaceFlags, WaitFlags {
  app?: string;
  packageInstall?: string;
  repository?: string;
  yes?: boolean;
}

/** What a command on one object works with. */
export interface Job<Kind extends ControlledKind = TargetKind, Flags = TargetFlags> {
  client: KubeClient;
  target: Target<Kind>;
  flags: Flags;
  signal: AbortSignal;
}

const nameFlags = {
  app: '-a, --app <name>',
  packageInstall: '-i, --package-install <name>',
  packageRepository: '-r, --repository <name>',
  helmRepository: '-r, --repository <name>',
};

export function validName(text: string): string {
  if (/^[a-z0-9](?:[-.a-z0-9]{0,251}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('A name has lower-case letters, digits, dashes and dots.');
}

export function addScopeFlags(command: Command): Command {
  addKappBasics(command);
  command.hook('preAction', () => useKctrlVariables(command));
  const namespace = new Option('-n, --namespace <name>', "the namespace (default: the context's)");
  return command.addOption(namespace.env('KCTRL_NAMESPACE'));
}

/** Ignoring them would send a script that was written for kctrl to another cluster. Any flag wins over them. */
function useKctrlVariables(command: Command, env = process.env): void {
  const { kubeconfig, kubeconfigYaml, context, kubeconfigContext } = command.optsWithGlobals<NamespaceFlags>();
  if (!context && !kubeconfigContext) command.setOptionValue('kubeconfigContext', env.KCTRL_KUBECONFIG_CONTEXT);
  if (kubeconfig || kubeconfigYaml) return;
  command
    .setOptionValue('kubeconfig', env.KCTRL_KUBECONFIG)
    .setOptionValue('kubeconfigYaml', env.KCTRL_KUBECONFIG_YAML);
}

export function addTargetFlags(command: Command, kind: TargetKind, { asks = false } = {}): Command {
  command.requiredOption(
    nameFlags[kind],
    `the ${kind === 'packageRepository' ? 'repository' : targetTypes[kind].kind}'s name`,
    validName,
  );
  if (asks) command.option('-y, --yes', 'do not ask for confirmation');
  return addScopeFlags(command);
}

export function addWaitFlags(command: Command, timeout: '5m' | '30m'): Command {
  acceptWithNotice(command, 'Strake watches instead of polling', '--wait-check-interval <duration>');
  const limit = new Option('--wait-timeout <duration>', 'give up waiting after this long').argParser(duration);
  return command
    .option('--wait', 'wait for the outcome; --wait=false does not (default: true)')
    .addOption(limit.default(parseDuration(timeout), timeout));
}

/** Sets the action of a command that has `addTargetFlags`. A repository's name may be that of a HelmRepository. */
export function runJob<Kind extends TargetKind, Flags extends TargetFlags = TargetFlags>(
  command: Command,
  kind: Kind,
  run: (job: Job<Kind, Flags>) => Promise<void>,
  { takesCharts = false } = {},
): void {
  command.action(async () => {
    const flags = command.optsWithGlobals() as Flags;
    const signal = interruptSignal();
    const client = await connect(flags);
    const name = flags.app ?? flags.packageInstall ?? flags.repository ?? '';
    const place = { namespace: flags.namespace || client.namespace, name };
    const isOffline = 'dryRun' in flags && flags.dryRun;
    const found = kind === 'packageRepository' && !isOffline && (await repositoryKindOf(client, place, signal));
    const job = { client, target: { kind: (found || kind) as Kind, ...place }, flags, signal };
    if (!takesCharts && (await releaseInPlaceOf(job))) {
      const verb = ['get', 'approve'].includes(command.name()) ? 'status' : command.name();
      throw new StrakeError(`${name} is the install of a chart, which is a Release`, {
        code: 'usage',
        waysOn: [`strake ${verb} -a ${name} -n ${place.namespace}`],
      });
    }
    await run(job);
  });
}

/** The Release that has the name of a PackageInstall which does not exist, as `package install` of a chart makes one. */
export async function releaseInPlaceOf({ client, target, signal }: Job): Promise<Release | undefined> {
  if (target.kind !== 'packageInstall') return undefined;
  const find = <Kind extends ControlledKind>(kind: Kind) =>
    findTarget(client, { ...target, kind }, signal).catch(unlessOutOfReach);
  const release = await find('release');
  return release && !(await find('packageInstall')) ? release : undefined;
}

export interface SharedNamespaceFlag {
  dangerousAllowUseOfSharedNamespace?: boolean;
}

export function addSharedNamespaceFlag(command: Command): Command {
  return command.option('--dangerous-allow-use-of-shared-namespace', 'allow the namespaces default and kube-public');
}

export function refuseSharedNamespace({ target, flags }: Job<TargetKind, SharedNamespaceFlag>): void {
  if (flags.dangerousAllowUseOfSharedNamespace || !['default', 'kube-public'].includes(target.namespace)) return;
  throw new StrakeError(
    `many people can write to the namespace ${target.namespace}, and so could act as what is put there`,
    {
      code: 'needs-consent',
      waysOn: ['name another with -n', 'or add --dangerous-allow-use-of-shared-namespace'],
    },
  );
}

export async function installOfJob({ client, target, signal }: Job<Deployable['kind']>): Promise<Install> {
  const install = await findNamed(client, { app: target.name, namespace: target.namespace, kind: target.kind }, signal);
  if (install) return install;
  // It tells a cluster without the controller from one without this object.
  await readTarget(client, target, signal);
  throw noSuchTarget(target);
}
