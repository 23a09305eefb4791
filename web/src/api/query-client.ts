import { QueryClient } from '@tanstack/react-query';
import type { ApiProblem } from './problem.ts';

declare module '@tanstack/react-query' {
  interface Register {
    defaultError: ApiProblem;
  }
}

/** Reads again all that was read with a GET. */
export function refreshReads(): void {
  void queryClient.invalidateQueries({ queryKey: ['api'], predicate: ({ queryKey }) => queryKey[2] === undefined });
}

export function retryFailedReads(): void {
  void queryClient.invalidateQueries({ queryKey: ['api'], predicate: ({ state }) => state.status === 'error' });
}

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server has retried already. A laptop that is offline can still reach a cluster on loopback.
    queries: { retry: false, staleTime: 5000, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});
