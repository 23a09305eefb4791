import { type Json, stringAt, stringsAt, valueAt } from '../base/index.ts';
import type { LiveObject, Resource } from '../manifest/index.ts';
import type { CallOptions, KubeClient, ObjectName, ResourceType, WriteOptions } from './api.ts';
import { ApiError, hasStatus } from './api-error.ts';
import { builtin } from './builtin.ts';
import type { Connection } from './connection.ts';
import { credentialsFromTokens } from './credentials.ts';
import { Discoverer, discoveryFile } from './discovery.ts';
import { impersonationHeaders } from './headers.ts';
import { acceptFor, asLive, readList, readPages } from './listing.ts';
import { collectionPath, objectPath, type Query, withQuery } from './paths.ts';
import { type Channel, type Observers, Requester } from './requester.ts';
import { defaultTiming, type Timing } from './retry-policy.ts';
import { Transport } from './transport.ts';
import { WarmUp } from './warm-up.ts';
import { Watch } from './watch.ts';

export interface ClientOptions extends Observers {
  /** Where discovery is kept between runs. Without it, only in memory. */
  cacheDir?: string;
  timing?: Partial<Timing>;
  beforeWrite?: Channel['beforeWrite'];
}

export function createClient(connection: Connection, options: ClientOptions = {}): KubeClient {
  const { endpoint, credentials, impersonate, namespace } = connection;
  const timing = { ...defaultTiming, ...options.timing };
  const transport = new Transport(endpoint, timing);
  const state = { contacted: false, remindedAt: 0, clockOffsetMs: 0, warmUp: new WarmUp() };
  const channel = { transport, timing, observers: options, beforeWrite: options.beforeWrite, ...state };
  const requester = new Requester(channel, credentials, impersonationHeaders(impersonate));
  const discoverer = new Discoverer(requester, options.cacheDir && discoveryFile(options.cacheDir, endpoint));
  return { ...clientOn(channel, discoverer, requester, namespace), close: () => transport.close() };
}

const patchTypes = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};

interface Write {
  method: string;
  path: string;
  body: unknown;
  contentType?: string;
  query?: Query;
}

function clientOn(channel: Channel, discoverer: Discoverer, requester: Requester, namespace: string): KubeClient {
  const pathOf = (type: ResourceType, name: Partial<ObjectName>, subresource?: string) =>
    objectPath(type, { namespace: name.namespace || namespace, name: name.name ?? '' }, subresource);

  async function write(type: ResourceType, request: Write, options: WriteOptions): Promise<LiveObject> {
    const { method, body, contentType } = request;
    const { fieldManager, dryRun, metadataOnly, retryWebhooks, hasFallback, maskWarning, signal } = options;
    const path = withQuery(request.path, { fieldManager, dryRun: dryRun ? 'All' : undefined, ...request.query });
    const reply = await requester.json({
      method,
      path,
      body,
      contentType,
      accept: acceptFor(metadataOnly),
      retryWebhooks,
      hasFallback,
      maskWarning,
      signal,
    });
    return asLive(type, reply.value);
  }

  const postPath = (type: ResourceType, { metadata }: Resource, subresource: string | undefined) =>
    subresource ? pathOf(type, metadata, subresource) : collectionPath(type, metadata.namespace || namespace);

  let user: { name: string | undefined } | undefined;
  async function userName({ signal }: CallOptions = {}): Promise<string | undefined> {
    const type = builtin.selfSubjectReview;
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: type.kind, metadata: {} };
    try {
      user ??= {
        name: stringAt(
          await write(type, { method: 'POST', path: postPath(type, body, undefined), body }, { signal }),
          'status',
          'userInfo',
          'username',
        ),
      };
    } catch (error) {
      if (hasStatus(error, 403) || hasStatus(error, 404)) user = { name: undefined };
    }
    return user?.name;
  }

  return {
    userName,
    server: requester.server,
    namespace,
    serverTime: () => Date.now() + channel.clockOffsetMs,
    discover: (options) => discoverer.discover(options),

    async get(type, name, { metadataOnly, signal } = {}) {
      const call = { method: 'GET', path: pathOf(type, name), accept: acceptFor(metadataOnly), signal };
      try {
        return asLive(type, (await requester.json(call)).value);
      } catch (error) {
        if (isAbsence(error, name)) return undefined;
        throw error;
      }
    },
    list: async (type, options = {}) => (await readList(requester, type, options)).objects,
    async *pages(type, options = {}) {
      for await (const page of readPages(requester, type, options)) yield page.objects;
    },
    watch: (type, options) => new Watch(requester, type, options),

    async create(type, body, options = {}) {
      const query = { fieldValidation: options.strict ? 'Strict' : undefined };
      return write(type, { method: 'POST', path: postPath(type, body, options.subresource), body, query }, options);
    },
    replace: async (type, body, options = {}) =>
      write(type, { method: 'PUT', path: pathOf(type, body.metadata, options.subresource), body }, options),
    async apply(type, body, options) {
      const path = pathOf(type, body.metadata, options.subresource);
      const query = { force: true, fieldValidation: 'Strict' };
      return write(type, { method: 'PATCH', path, body, contentType: 'application/apply-patch+yaml', query }, options);
    },
    async patch(type, name, { format, body }, options = {}) {
      const path = pathOf(type, name, options.subresource);
      const query = { fieldValidation: options.strict ? 'Strict' : undefined };
      return write(type, { method: 'PATCH', path, body, contentType: patchTypes[format], query }, options);
    },
    async delete(
      type,
      name,
      { preconditions, propagationPolicy = 'Background', gracePeriodSeconds, dryRun, retryWebhooks, signal } = {},
    ) {
      const body = { preconditions, propagationPolicy, gracePeriodSeconds, dryRun: dryRun ? ['All'] : undefined };
      const call = { method: 'DELETE', path: pathOf(type, name), body, accept: acceptFor(true), retryWebhooks, signal };
      try {
        return lingers(await requester.json(call)) ? 'terminating' : 'gone';
      } catch (error) {
        if (isAbsence(error, name)) return 'gone';
        throw error;
      }
    },

    async *logs(pod, { signal, container, follow, previous, tailLines, sinceTime, timestamps }) {
      const query = { container, follow, previous, tailLines, sinceTime, timestamps };
      const path = withQuery(pathOf(builtin.pod, pod, 'log'), query);
      // A node that cannot be reached gives a 500, and nobody wants to wait long for a log.
      const patienceMs = requester.timing.firstContactMs;
      yield* requester.lines({
        method: 'GET',
        path,
        accept: '*/*',
        signal,
        patienceMs,
        silenceMs: follow ? 0 : undefined,
      });
    },
    request: async ({ path, query, ...call }) =>
      (await requester.json({ ...call, path: withQuery(path, query) })).value,
    text: (path, { signal } = {}) => requester.text({ method: 'GET', path, accept: '*/*', signal }),

    withToken(provider, options) {
      const bearer = new Requester(channel, credentialsFromTokens(provider), {});
      return clientOn(channel, discoverer, bearer, options?.namespace ?? namespace);
    },
    close() {},
  };
}

/** A version that is no longer served answers 404 too, while the object lives on. */
function isAbsence(error: unknown, { name }: ObjectName): boolean {
  return error instanceof ApiError && error.reason === 'NotFound' && error.subject.name === name;
}

/** A delete is answered with a Status, or with the object as it was last: gone, or marked and waiting. */
function lingers({ status, value }: { status: number; value: Json }): boolean {
  if (status === 202) return true;
  if (!stringAt(value, 'metadata', 'deletionTimestamp')) return false;
  const hasFinalizers = stringsAt(value, 'metadata', 'finalizers').length > 0;
  return hasFinalizers || valueAt(value, 'metadata', 'deletionGracePeriodSeconds') !== 0;
}
