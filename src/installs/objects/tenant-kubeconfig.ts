import { hostOf, StrakeError } from '../../base/index.ts';
import {
  type Connection,
  type ExecPlugin,
  type Kubeconfig,
  parseKubeconfig,
  resolveConnection,
} from '../../kube/index.ts';
import { guardedAddresses, guardedLookup } from '../../sources/index.ts';

/** Through these, a plugin that is allowed could be made to run other code or read the controller's files. */
const steeringVariable =
  /^(LD_|DYLD_|NODE_|PYTHON|PERL|RUBY|BASH_|GIT_|GCONV|XDG_|CLOUDSDK_)|^(ENV|HOME|PATH|KUBECONFIG)$|_(FILE|PATH|DIR|CREDENTIALS)$/i;

/**
 * The connection that a tenant's kubeconfig stands for. It may name no local file, run only the `plugins` that the
 * cluster's manager lists, and lead to no link-local address.
 */
export async function tenantConnection(text: string, name: string, plugins: readonly string[]): Promise<Connection> {
  return guardedConnection(parseKubeconfig(text, name), name, plugins);
}

/** The same, for a kubeconfig that has been parsed. */
export async function guardedConnection(
  config: Kubeconfig,
  name: string,
  plugins: readonly string[],
): Promise<Connection> {
  const context = config.contexts.get(config.currentContext ?? '');
  const [cluster, user] = [config.clusters.get(context?.cluster ?? ''), config.users.get(context?.user ?? '')];
  const files = [cluster?.authority, user?.certificate, user?.key].filter((pem) => pem?.file && !pem.data);
  if (files.length > 0 || (user?.tokenFile && !user.token)) {
    throw refusal(name, 'names a local file', 'put the content in place: kubectl config view --flatten --minify');
  }
  for (const pem of [cluster?.authority, user?.certificate, user?.key]) if (pem) pem.file = undefined;
  if (user) user.tokenFile = undefined;
  if (user?.token || user?.certificate.data) user.exec = undefined;
  if (user?.exec) checkPlugin(user.exec, name, plugins);

  const connection = resolveConnection(config, {});
  const { url, proxy } = connection.endpoint;
  await Promise.all([url, ...(cluster?.proxyUrl && proxy ? [proxy] : [])].map((to) => guardedAddresses(hostOf(to))));
  // A name may resolve to another address later. The manager's own proxy may be anywhere.
  const lookup = proxy && !cluster?.proxyUrl ? undefined : guardedLookup;
  return { ...connection, endpoint: { ...connection.endpoint, lookup } };
}

function checkPlugin({ command, env }: ExecPlugin, name: string, plugins: readonly string[]): void {
  if (!plugins.includes(command)) {
    const wayOn =
      "use a token or a certificate, or have the cluster's manager list it under credentialPlugins in strake-config";
    throw refusal(name, `runs ${command}, which is not an allowed credential plugin`, wayOn);
  }
  const variable = Object.keys(env).find((key) => steeringVariable.test(key));
  if (variable) throw refusal(name, `sets ${variable} for its credential plugin`, 'take that variable out');
}

function refusal(name: string, problem: string, wayOn: string): StrakeError {
  return new StrakeError(`the kubeconfig in ${name} ${problem}`, { code: 'forbidden', waysOn: [wayOn] });
}
