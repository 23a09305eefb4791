import { type UseQueryOptions, useQuery } from '@tanstack/react-query';
import { basePath } from '../page-settings.ts';
import { ApiProblem, fetchOrThrow, jsonRequest } from './problem.ts';
import { renewSession } from './session.ts';

/** The address of a path below `/api`, for an image or a download. */
export const apiUrl = (path: string) => `${basePath}/api${path}`;

/** A request that is refused for want of a login is sent once more, after the session has been renewed. */
export async function fetchApi(path: string, init: RequestInit): Promise<Response> {
  try {
    return await fetchOrThrow(apiUrl(path), init);
  } catch (error) {
    const expired = error instanceof ApiProblem && error.code === 'unauthorized';
    if (!expired || !(await renewSession()).signedIn) throw error;
    return fetchOrThrow(apiUrl(path), init);
  }
}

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

/** Reads a path, unless it is undefined. With a `body` it is a POST that changes nothing, such as a preview. */
export function useApi<Reply>(path: string | undefined, { body, ...options }: QueryOptions<Reply> = {}) {
  return useQuery<Reply>({
    queryKey: ['api', path, body],
    queryFn: ({ signal }) => api<Reply>(path ?? '', { body, signal }),
    enabled: path !== undefined,
    ...options,
  });
}
