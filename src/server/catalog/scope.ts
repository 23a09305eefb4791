import type { Context } from 'hono';
import { StrakeError, type Tenant } from '../../base/index.ts';
import { globalNamespaceOf } from '../../catalog/index.ts';
import { checkValuesFor, type DraftContext, evaluatorsFor, renderJobsFor } from '../../installs/index.ts';
import { Cache, networkFromEnv, type SourceContext } from '../../sources/index.ts';
import type { ClusterEnv } from '../context.ts';
import { tenantOf } from '../evaluators.ts';
import type { PackageId, PackageKind } from './wire.ts';

/** What one request about one namespace works with. A package is someone else's code, so it gets a tenant's limits. */
export interface RequestScope extends DraftContext {
  /** The kinds of package that the dashboard offers. */
  kinds: readonly PackageKind[];
  /** Has one budget for all that the request renders and evaluates. */
  tenant: Tenant;
}

/** A person waits for a preview, and it is held in the server's memory. */
const renderLimits = { timeoutMs: 60_000 };

const packageKinds = ['carvel', 'helm'] as const;

let cache: Cache | undefined;

/** The namespace is the query's. Without one it is the global namespace, whose catalog all others share. */
export async function scopeOf(c: Context<ClusterEnv>, signal = c.var.signal): Promise<RequestScope> {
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
  const caller = { tenant, signal };
  return {
    ...{ client, namespace, sources, tenant, signal },
    kinds: packageKinds.filter((kind) => settings[kind]),
    systemNamespace: settings.systemNamespace,
    limits: renderLimits,
    borrowsLogins: true,
    jobs: renderJobsFor(caller),
    evaluators: evaluatorsFor(caller),
    checkValues: (values, spec) => checkValuesFor(caller, values, spec),
  };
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

export function requireKind({ kinds }: Pick<RequestScope, 'kinds'>, kind: PackageKind): void {
  if (kinds.includes(kind)) return;
  throw new StrakeError(`${kindNames[kind]} are switched off in this dashboard`, {
    code: 'unsupported',
    waysOn: [`start it without --${kind}=false`],
  });
}
