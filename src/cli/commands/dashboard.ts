import { fileURLToPath } from 'node:url';
import { type Command, Option } from 'commander';
import { isLoopback, readUserText, StrakeError } from '../../base/index.ts';
import { clusterConfig } from '../../deploy/index.ts';
import { loadKubeconfig } from '../../kube/index.ts';
import { type AuthMode, type DashboardOptions, runDashboard } from '../../server/index.ts';
import { basePathOf, oidcOf, type SiteFlags, siteOptions } from '../dashboard-flags.ts';
import type { GlobalFlags } from '../flags.ts';
import { wholeNumber } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson, printNotice } from '../output.ts';

interface DashboardFlags extends GlobalFlags, SiteFlags {
  port?: number;
  address: string;
  basePath?: string;
  auth?: AuthMode;
  oidcCaFile?: string;
  namespace: string;
}

const usualPort = 8090;

export function define(command: Command): void {
  command
    .option('--port <n>', `the port to listen on (default: ${usualPort}, or else a free one)`, wholeNumber)
    .option('--address <address>', 'where to listen, or all', '127.0.0.1')
    .option('--base-path <path>', 'serve under this path, such as /strake')
    .addOption(
      new Option('--auth <mode>', 'how users sign in (default: local, or oidc with an issuer)').choices([
        'local',
        'token',
        'oidc',
      ]),
    );
  for (const option of siteOptions()) command.addOption(option);
  command
    .option('--oidc-ca-file <file>', "the authority of the issuer's certificate; or its text in STRAKE_OIDC_CA")
    .option(
      '-n, --namespace <name>',
      "the controller's namespace, with the dashboard's Secrets",
      clusterConfig.namespace,
    )
    .addHelpText('after', '\nAn OIDC client secret is read from STRAKE_OIDC_CLIENT_SECRET.')
    .action((_, self: Command) => serve(self.optsWithGlobals()));
}

async function serve(flags: DashboardFlags): Promise<void> {
  const { auth = flags.oidcIssuer ? 'oidc' : 'local', carvel = true, helm = true, publicUrl = [], address } = flags;
  if (auth === 'local' && ![address, ...publicUrl.map(({ hostname }) => hostname)].every(isLoopback)) {
    throw new StrakeError("the local login lends your kubeconfig's rights, so it serves loopback alone", {
      code: 'usage',
      waysOn: ['to share the dashboard, use --auth token or --auth oidc'],
    });
  }
  await runDashboard({
    auth,
    oidc: oidcOptionsOf(flags, auth),
    address: { basePath: basePathOf(flags), origins: publicUrl.map(({ origin }) => new URL(origin)) },
    listen: {
      host: address === 'all' ? undefined : address,
      ports: flags.port === undefined ? [usualPort, 0] : [flags.port],
      onRequest: flags.debug ? (line) => printNotice('debug', line) : undefined,
    },
    settings: { carvel, helm, systemNamespace: flags.namespace },
    pages: fileURLToPath(new URL('web', import.meta.url)),
    readKubeconfig: () => loadKubeconfig(flags),
    context: flags.context,
    clusterName: flags.clusterName,
    onReady({ url, link }) {
      if (flags.json) printJson({ url, link });
      else
        print(
          link ? `Open the dashboard with this link, which works once:\n  ${link}` : `The dashboard listens at ${url}`,
        );
    },
    onLink: (next) => printNotice('notice', `signed in; another browser can use ${next}`),
    warn: (message) => printNotice('warning', message),
    signal: interruptSignal(),
  });
}

function oidcOptionsOf(flags: DashboardFlags, auth: AuthMode): DashboardOptions['oidc'] {
  const oidc = oidcOf(flags, auth === 'oidc');
  if (!oidc) return undefined;
  if (auth !== 'oidc') throw new StrakeError(`the OIDC flags have no effect with --auth ${auth}`, { code: 'usage' });
  const { oidcCaFile: file } = flags;
  const caCerts = file ? readUserText(file) : process.env.STRAKE_OIDC_CA;
  return { ...oidc, caCerts, clientSecret: process.env.STRAKE_OIDC_CLIENT_SECRET?.trim() };
}
