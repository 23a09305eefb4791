// A tab can change hands: all tabs share one cookie, and a login can end under an open page. Nothing that one user has
// read or typed may then be left for the next.
import { useSyncExternalStore } from 'react';
import type { SessionInfo } from '../../../src/server/wire.ts';
import { queryClient } from './query-client.ts';
import { dismissFailures } from './unshown-failures.ts';

/** Who the tab's user has been on each cluster. An entry outlasts its login, so that a renewal is recognised. */
const identities = new Map<string, string>();
const listeners = new Set<() => void>();
let userNumber = 0;

/** Edits that outlast their pages, by what they are for. They can hold passwords, so they are in memory only. */
export const unsavedEdits = new Map<string, unknown>();

window.addEventListener('beforeunload', (event) => {
  if (unsavedEdits.size > 0) event.preventDefault();
});

/** Forgets the user unless the session has one of their logins, and none that contradicts them. */
export function recogniseUser({ clusters }: SessionInfo): void {
  const logins = clusters.flatMap(({ name, identity }) => (identity ? { name, identity } : []));
  const known = logins.filter(({ name }) => identities.has(name));
  const isSame = known.length > 0 && known.every(({ name, identity }) => identities.get(name) === identity);
  if (logins.length > 0 && identities.size > 0 && !isSame) forgetUser();
  for (const { name, identity } of logins) identities.set(name, identity);
}

export function forgetUser(): void {
  identities.clear();
  unsavedEdits.clear();
  dismissFailures();
  queryClient.removeQueries({ queryKey: ['api'] });
  userNumber++;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Changes when the user is forgotten. As a `key`, it takes the state of all pages along. */
export function useUserKey(): number {
  return useSyncExternalStore(subscribe, () => userNumber);
}
