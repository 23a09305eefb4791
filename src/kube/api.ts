import type { Json } from '../base/index.ts';
import type { GroupKind, LiveObject, Resource } from '../manifest/index.ts';

/** A kind as the server serves it in one version. */
export interface ResourceType extends GroupKind {
  version: string;
  plural: string;
  namespaced: boolean;
  verbs: readonly string[];
  /** A custom resource without the `status` subresource: that field is stored like any other. */
  plainStatus?: boolean;
}

/** A snapshot of what a server serves. */
export interface Discovery {
  /** The kind in that version, or in the preferred version that has it. */
  find(groupKind: GroupKind, version?: string): ResourceType | undefined;
  /** Every kind once, in its preferred version. */
  readonly types: readonly ResourceType[];
  /** The API versions (`metrics.k8s.io/v1beta1`) that are registered but did not answer. Their kinds are unknown. */
  readonly unavailable: readonly string[];
  /** False when it came from the cache and the server was not asked: absence then proves nothing. */
  readonly fresh: boolean;
}

export interface ObjectName {
  namespace?: string;
  name: string;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ReadOptions extends CallOptions {
  /** Ask for metadata alone. Results carry the `apiVersion` and `kind` of their type either way. */
  metadataOnly?: boolean;
}

export interface ListOptions extends ReadOptions {
  /** Absent or empty: all namespaces. */
  namespace?: string;
  /** Labels that must all be there; `true` takes any value. Checked again on the answer, since servers have ignored it. */
  labels?: Record<string, string | true>;
  fieldSelector?: string;
  /** Drops the server's warnings, for a list of a kind that the user did not choose. */
  quiet?: boolean;
  /** What to keep of each object. It is applied page by page, so a long list is never in memory whole. */
  trim?(object: LiveObject): LiveObject;
}

export interface ChangeOptions extends CallOptions {
  /** False for a caller that deals with a webhook that does not answer; by default the call is retried for a while. */
  retryWebhooks?: boolean;
}

export interface WriteOptions extends ReadOptions, ChangeOptions {
  fieldManager?: string;
  dryRun?: boolean;
  subresource?: string;
  /** The caller has another way, so an unexplained internal error is retried only for a moment. */
  hasFallback?: boolean;
  /** Applied to the server's warnings, which can quote what was sent. */
  maskWarning?(warning: string): string;
}

export interface DeleteOptions extends ChangeOptions {
  preconditions?: { uid?: string; resourceVersion?: string };
  /** Always sent; `Background` by default. */
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  gracePeriodSeconds?: number;
  dryRun?: boolean;
}

export interface LogOptions extends CallOptions {
  container: string;
  follow?: boolean;
  previous?: boolean;
  tailLines?: number;
  sinceTime?: string;
  timestamps?: boolean;
}

export type WatchEvent =
  /** Everything there is, replacing what was known. Comes first, and again whenever the watch could not resume. */
  | { type: 'listed'; objects: LiveObject[] }
  | { type: 'changed' | 'deleted'; object: LiveObject }
  /** The server cannot be reached; the watch goes on trying. Any later event means that it is back. */
  | { type: 'interrupted'; cause: string };

export interface RawRequest extends CallOptions {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: Json;
  contentType?: string;
  accept?: string;
}

/** Gives a bearer token. `refused` is one that the server has just turned down, which a cache must not give again. */
export type TokenProvider = (context: CallOptions & { refused?: string }) => string | Promise<string>;

/**
 * One cluster under one identity. A refusal is thrown as an `ApiError`. Dropped connections, 429 and passing 5xx are
 * retried, writes too, so a write whose reply was lost can come back as a conflict with itself.
 */
export interface KubeClient {
  readonly server: string;
  /** The context's namespace, else `default`. */
  readonly namespace: string;

  /** The time by the server's clock, to about a second, as its latest reply gave it. */
  serverTime(): number;
  /** Who the server takes this client for; asked once. Undefined where it will not say. It never throws. */
  userName(options?: CallOptions): Promise<string | undefined>;
  /** From the cache where there is one, unless `fresh` is asked for. Calls made together share one request. */
  discover(options?: CallOptions & { fresh?: boolean }): Promise<Discovery>;
  /** Undefined only on a `NotFound` that names the object. The bare 404 of a path that is not served is thrown. */
  get(type: ResourceType, name: ObjectName, options?: ReadOptions): Promise<LiveObject | undefined>;
  /** All pages. */
  list(type: ResourceType, options?: ListOptions): Promise<LiveObject[]>;
  /** Page by page, for a caller that may stop early or must bound its memory. An object may come twice. */
  pages(type: ResourceType, options?: ListOptions & { pageSize?: number }): AsyncIterable<LiveObject[]>;
  /** Lists, then follows changes until the signal aborts. Polls where the identity may list but not watch. */
  watch(type: ResourceType, options: ListOptions & { signal: AbortSignal }): AsyncIterable<WatchEvent>;

  /** `strict` refuses an unknown field, as an apply does. */
  create(type: ResourceType, object: Resource, options?: WriteOptions & { strict?: boolean }): Promise<LiveObject>;
  replace(type: ResourceType, object: Resource, options?: WriteOptions): Promise<LiveObject>;
  /** Server-side apply with strict field validation, forcing conflicts. */
  apply(type: ResourceType, object: Resource, options: WriteOptions & { fieldManager: string }): Promise<LiveObject>;
  patch(
    type: ResourceType,
    name: ObjectName,
    patch: { format: 'merge' | 'json' | 'strategic'; body: Json },
    /** `strict` refuses an unknown field, as an apply does. */
    options?: WriteOptions & { strict?: boolean },
  ): Promise<LiveObject>;
  /** `gone` when the reply shows that it no longer exists, a `NotFound` that names it included; else `terminating`. */
  delete(type: ResourceType, name: ObjectName, options?: DeleteOptions): Promise<'gone' | 'terminating'>;

  /** A container's log, line by line. */
  logs(pod: ObjectName, options: LogOptions): AsyncIterable<string>;
  /** Any other call that answers in JSON. */
  request(request: RawRequest): Promise<Json>;
  /** A GET that answers in plain text, such as `/readyz`. */
  text(path: string, options?: CallOptions): Promise<string>;
  /**
   * The same cluster as the bearer of a token, with nothing of this client's identity. It shares this client's
   * discovery, and its connections unless those carry a client certificate. The provider is asked before each request.
   */
  withToken(provider: TokenProvider, options?: { namespace?: string }): KubeClient;
  /** Ends all connections. On a client from `withToken` it does nothing: they belong to the first client. */
  close(): void;
}
