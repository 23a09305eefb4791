import { type UseQueryOptions, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { Outage } from '../../../src/server/wire.ts';
import { basePath } from '../page-settings.ts';
import { ApiProblem, fetchOrThrow, jsonRequest, mayPass } from './problem.ts';
import { renewSession } from './session.ts';

/** The address of a path below `/api`, for an image or a download. */
export const apiUrl = (path: string) => `${basePath}/api${path}`;

/** A request that is refused for want of a login is sent once more, after the session has been renewed. */
export async function fetchApi(path: string, init: RequestInit): Promise<Response> {
  try {
    return await fetchOrThrow(apiUrl(path), init);
  } catch (error) {
    if (!isRefusedLogin(error)) throw error;
    const { signedIn, unrenewed, clusters } = await renewSession();
    if (!signedIn) throw error;
    const cluster = clusters.find(({ name }) => name === decodeURIComponent(path.split(/[/?]/)[2] ?? ''));
    return fetchOrThrow(apiUrl(path), init).catch((again) => {
      // It is the provider that is missing then, and not the user's login.
      throw isRefusedLogin(again) && unrenewed && cluster?.login !== 'token' ? new ApiProblem(unrenewed) : again;
    });
  }
}

const isRefusedLogin = (error: unknown) => error instanceof ApiProblem && error.code === 'unauthorized';

export interface Call {
  /** POST where there is a body, else GET. */
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  body?: unknown;
  signal?: AbortSignal;
}

/** One call to a path below `/api`. Throws an `ApiProblem`. */
export async function api<Reply>(path: string, call: Call = {}): Promise<Reply> {
  const { body, signal, method = body === undefined ? 'GET' : 'POST' } = call;
  const reply = await fetchApi(path, { ...(method === 'GET' ? {} : jsonRequest(method, body)), signal });
  return JSON.parse((await reply.text()) || 'null');
}

type QueryOptions<Reply> = Omit<UseQueryOptions<Reply>, 'queryKey' | 'queryFn'> & Pick<Call, 'body'>;

const askAgainMs = 3000;

/**
 * Reads a path, unless it is undefined, and asks again by itself during an outage. With a `body` it is a POST that changes
 * nothing, such as a preview. That can take minutes, so it is sent again only once the cluster is seen to be back.
 */
export function useApi<Reply>(path: string | undefined, { body, ...options }: QueryOptions<Reply> = {}) {
  const query = useQuery<Reply>({
    queryKey: ['api', path, body],
    queryFn: ({ signal }) => api<Reply>(path ?? '', { body, signal }),
    enabled: path !== undefined,
    refetchInterval: ({ state }) => body === undefined && mayPass(state.error) && askAgainMs,
    ...options,
  });
  // A query without data forgets its error whenever it asks again, and the message would blink.
  const [last, setLast] = useState<{ path?: string; error: ApiProblem | null }>({ error: null });
  if (!query.isFetching && last.error !== query.error) setLast({ path, error: query.error });
  const isKept = query.isLoading && body === undefined && last.path === path && last.error?.code !== 'not-found';
  const error = query.error ?? (isKept ? last.error : null);
  const outage: Outage | undefined =
    error && mayPass(error) && query.dataUpdatedAt
      ? { cause: error.message, since: new Date(query.dataUpdatedAt).toISOString() }
      : undefined;
  return { ...query, error, outage };
}
