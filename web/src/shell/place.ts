import { useLocation, useNavigate } from 'react-router';
import type { ClusterFacts, NamespaceFacts, NamespaceList } from '../../../src/server/wire.ts';
import { type Scope, scopeOf, useApi, useScope, useSession } from '../api/index.ts';
import { usePlaces } from './remembered.ts';

/** The scope in the address. On a page that has none, the last one that the user was in, or else the first to offer. */
export function usePlace(): Scope & { known: boolean } {
  const scope = useScope();
  const open = useSession().clusters.filter(({ signedIn }) => signedIn);
  const last = usePlaces().places.find(({ cluster }) => open.some(({ name }) => name === cluster));
  if (scope.cluster) return { ...scope, known: true };
  if (last) return { ...scopeOf(last.cluster, last.namespace), known: true };
  const { name = '', namespace } = open[0] ?? {};
  return { ...scopeOf(name, namespace ?? 'default'), known: namespace !== undefined };
}

/** Goes to the same page in another scope; from the page of one install, to the list. */
export function useSwitch(): (scope: Scope) => void {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const [, rest = 'installs'] = /^\/c\/[^/]+\/ns\/[^/]+\/(catalog.*|repositories)/.exec(pathname) ?? [];
  // The window's own query, since a list writes its filter there without the router.
  return (scope) => navigate(`${scope.page()}/${rest}${rest === 'installs' ? '' : location.search}`);
}

function useSignedIn(cluster: string): boolean {
  return useSession().clusters.some(({ name, signedIn }) => name === cluster && signedIn);
}

/** Looks again soon while something is amiss. */
export function useClusterFacts({ cluster, api }: Scope) {
  return useApi<ClusterFacts>(useSignedIn(cluster) ? api([]) : undefined, {
    refetchInterval: ({ state }) =>
      state.error || ['absent', 'stopped'].includes(state.data?.controller ?? '') ? 3000 : 10_000,
  });
}

/** Whether the namespace exists and the user may list installs in it. Undefined until the cluster has said. */
export function useIsUsable({ cluster, namespace, api }: Scope): boolean | undefined {
  const isAsked = useSignedIn(cluster) && namespace !== undefined;
  const answer = useApi<NamespaceFacts>(isAsked ? api(['namespaces', namespace]) : undefined).data;
  return namespace === undefined || answer?.usable;
}

/** For a user who may not list a cluster's namespaces: their own, then those that they have been in, here or elsewhere. */
export function useLikelyNamespaces(cluster: string): string[] {
  const { clusters } = useSession();
  const places = [...clusters.map(({ name, namespace }) => ({ cluster: name, namespace })), ...usePlaces().places];
  const hereFirst = places.toSorted((a, b) => Number(b.cluster === cluster) - Number(a.cluster === cluster));
  return [...new Set(hereFirst.flatMap(({ namespace }) => namespace ?? []))];
}

export function useNamespaces({ cluster, api }: Scope) {
  return useApi<NamespaceList>(useSignedIn(cluster) ? api('namespaces') : undefined);
}
