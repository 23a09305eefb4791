import { queryOptions, useSuspenseQuery } from '@tanstack/react-query';
import type { SessionInfo } from '../../../src/server/wire.ts';
import { basePath } from '../page-settings.ts';
import { fetchOrThrow, jsonRequest } from './problem.ts';
import { queryClient } from './query-client.ts';
import { dismissFailures } from './unshown-failures.ts';
import { forgetUser, recogniseUser } from './user.ts';

/** Tabs share the cookie, so each tells the others when it may have changed. A page that loads may come from a login. */
const otherTabs = new BroadcastChannel(`strake-session${basePath}`);
otherTabs.postMessage('load');
otherTabs.onmessage = ({ data: action }) => {
  if (action === 'logout') forgetUser();
  void queryClient.refetchQueries({ queryKey: sessionQuery.queryKey });
};

async function ask(path: string, init: RequestInit = {}): Promise<SessionInfo> {
  const call = async () => (await fetchOrThrow(`${basePath}/auth/${path}`, init)).json();
  // Asking renews an OIDC login, and a refresh token may be good for one use: tabs take turns.
  const session: SessionInfo = await (navigator.locks ? navigator.locks.request('strake-session', call) : call());
  recogniseUser(session);
  return session;
}

export const sessionQuery = queryOptions({
  queryKey: ['session'],
  queryFn: ({ client, queryKey }): Promise<SessionInfo> =>
    ask(client.getQueryData(queryKey) ? 'session?again' : 'session'),
});

/** Who is signed in where, the clusters, and which kinds of package are switched on. */
export function useSession(): SessionInfo {
  return useSuspenseQuery(sessionQuery).data;
}

export function renewSession(): Promise<SessionInfo> {
  return queryClient.fetchQuery({ ...sessionQuery, staleTime: 0 });
}

/** Signs in or out, and forgets all that was read under the identity before. */
export async function changeSession(action: 'token' | 'forget' | 'logout', body?: unknown): Promise<void> {
  const session = await ask(action, jsonRequest('POST', body));
  otherTabs.postMessage(action);
  if (action === 'logout') forgetUser();
  dismissFailures();
  queryClient.removeQueries({ queryKey: ['api'], type: 'inactive' });
  queryClient.setQueryData(sessionQuery.queryKey, session);
  void queryClient.resetQueries({ queryKey: ['api'] });
}
