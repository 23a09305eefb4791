import { type Command, Option } from 'commander';
import type { DashboardInstall } from '../setup/index.ts';
import { basePathOf, oidcOf, type SiteFlags, siteArguments, siteOptions } from './dashboard-flags.ts';
import { usage } from './flags.ts';

export interface DashboardInstallFlags extends SiteFlags {
  dashboard?: boolean;
  ingressClass?: string;
  ingressTlsSecret?: string;
}

export function addDashboardInstallFlags(command: Command): Command {
  const options = [
    new Option('--dashboard', 'install the dashboard too; users sign in with a token, or by OIDC'),
    ...siteOptions(),
    new Option('--ingress-class <name>', 'add an Ingress of this class for the public URL'),
    new Option('--ingress-tls-secret <name>', "the Secret with that Ingress's certificate"),
  ];
  for (const option of options) command.addOption(option.conflicts('crdsOnly').helpGroup('Dashboard options:'));
  return command;
}

/** Undefined when no dashboard is wanted. Whatever its pods would refuse at their start is refused here. */
export function dashboardInstallOf(flags: DashboardInstallFlags): DashboardInstall | undefined {
  const { publicUrl = [], ingressClass: className, ingressTlsSecret: tlsSecret } = flags;
  const site = siteArguments(flags);

  if (tlsSecret && !className) throw usage('--ingress-tls-secret needs --ingress-class');
  if (className && publicUrl.length === 0) throw usage('--ingress-class needs --public-url');
  if (!flags.dashboard) {
    if (site[0]) throw usage(`${site[0].split('=')[0]} needs --dashboard`);
    return undefined;
  }
  const path = basePathOf(flags) || '/';
  const hosts = [...new Set(publicUrl.map(({ hostname }) => hostname))];
  return {
    args: [`--auth=${oidcOf(flags) ? 'oidc' : 'token'}`, ...site],
    ingress: className ? { className, hosts, path, tlsSecret } : undefined,
  };
}
