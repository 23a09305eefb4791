import type { Context } from 'hono';
import { StrakeError, type Tenant } from '../../base/index.ts';
import { globalNamespaceOf } from '../../catalog/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Cache, networkFromEnv, type SourceContext } from '../../sources/index.ts';
import type { ClusterEnv } from '../context.ts';
import { tenantOf } from '../evaluators.ts';
import type { PackageId, PackageKind } from './wire.ts';

/** One user's request about one namespace. */
export interface Visit {
  client: KubeClient;
  namespace: string;
  kinds: readonly PackageKind[];
  /** A package is someone else's code, so it is always fetched as a tenant's. */
  sources: SourceContext;
  /** With one budget for all that the request renders and evaluates. */
  tenant: Tenant;
  signal: AbortSignal;
}

const packageKinds = ['carvel', 'helm'] as const;

let cache: Cache | undefined;

/** Of the namespace in the query. Without one it is the global namespace, whose catalog all others share. */
export async function visitOf(c: Context<ClusterEnv>, signal = c.var.signal): Promise<Visit> {
  const { client, settings, mask } = c.var;
  const namespace = c.req.query('namespace') || (await globalNamespaceOf(client, signal));
  if (!/^[a-z\d][-a-z\d]{0,62}$/.test(namespace)) throw new StrakeError('that is no namespace', { code: 'usage' });
  cache ??= new Cache();
  const tenant = tenantOf(client);
  const sources: SourceContext = {
    cache,
    mask,
    // On a laptop the server's logins are the user's own.
    ambientCredentials: !settings.shared,
    tenantGuard: true,
    secretsApart: true,
    // Somebody is waiting, and can try again.
    network: { ...networkFromEnv(), attempts: 2, silenceMs: 20_000 },
    tenant,
    signal,
  };
  return { client, namespace, kinds: packageKinds.filter((kind) => settings[kind]), sources, tenant, signal };
}

/** The `kind` and `name` in a query or a path. */
export function namedIn<Kind extends string>(given: Record<string, string>, kinds: readonly Kind[]) {
  const [kind, name] = [kinds.find((kind) => kind === given.kind), given.name];
  if (kind && name) return { kind, name };
  throw new StrakeError(`the request needs a name, and a kind among ${kinds.join(', ')}`, { code: 'usage' });
}

export function packageIn(given: Record<string, string>): PackageId {
  return namedIn(given, packageKinds);
}

const kindNames = { carvel: 'Carvel packages', helm: 'Helm charts' };

export function requireKind({ kinds }: Pick<Visit, 'kinds'>, kind: PackageKind): void {
  if (kinds.includes(kind)) return;
  throw new StrakeError(`${kindNames[kind]} are switched off in this dashboard`, {
    code: 'unsupported',
    waysOn: [`start it without --${kind}=false`],
  });
}
