// Which groups may read what the installation offers to every namespace.
import { globalNamespace } from '../../api/index.ts';
import { objectsAt, StrakeError, stringAt } from '../../base/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';

export interface Readers {
  /** Of the global Packages and HelmRepositories. */
  catalog: readonly string[];
  /** Of `strake-config`. Its ownership ceiling binds only those who can read it, so they are as many as is safe. */
  config: readonly string[];
}

/** The name of the Role for the catalog, and of its binding. */
export const catalogReader = 'strake-catalog-reader';

/** All who have signed in. On GKE, that is anybody with a Google account. */
export const everyone = 'system:authenticated';
const serviceAccounts = 'system:serviceaccounts';

/** `named` are the manager's choice. Without one, the groups of an earlier install stay, so that no upgrade widens them. */
export async function findReaders(
  client: KubeClient,
  named: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<Readers> {
  const [version, binding] = await Promise.all([
    client.request({ method: 'GET', path: '/version', signal }).catch(unlessForbidden),
    client.get(builtin.roleBinding, { namespace: globalNamespace, name: catalogReader }, { signal }),
  ]);
  const groups = objectsAt(binding, 'subjects').flatMap(({ kind, name }) => (kind === 'Group' ? String(name) : []));
  return chooseReaders({ gitVersion: stringAt(version, 'gitVersion'), named, earlier: groups });
}

/** For manifests that are printed, and may then be applied to any cluster. */
export function readersOfUnknownCluster(named?: readonly string[]): Readers {
  return chooseReaders({ named, earlier: [] });
}

export function chooseReaders(facts: {
  gitVersion?: string;
  named?: readonly string[];
  earlier: readonly string[];
}): Readers {
  const { gitVersion, named, earlier } = facts;
  const isGke = gitVersion?.includes('-gke.');
  if (isGke && named?.includes(everyone)) {
    throw new StrakeError(`on GKE, ${everyone} is anybody with a Google account, so the catalog is not opened to it`, {
      code: 'usage',
      waysOn: [`name your own groups, and ${serviceAccounts} for the cluster's service accounts`],
    });
  }
  if (isGke === false) return { catalog: named ?? (earlier.length > 0 ? earlier : [everyone]), config: [everyone] };
  const kept = earlier.filter((group) => group !== everyone);
  const catalog = named ?? (kept.length > 0 ? kept : [serviceAccounts]);
  return { catalog, config: [...new Set([...catalog, serviceAccounts])] };
}
