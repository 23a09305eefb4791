import type { Tenant } from '../base/index.ts';
import type { Mask } from '../mask/index.ts';
import type { Cache } from './cache/cache.ts';
import type { EmptyInput } from './empty-inputs.ts';
import type { ImageRef } from './oci/reference.ts';

/** A Secret or ConfigMap with its values decoded; a ConfigMap's `data` and `binaryData` together. */
export interface KeyedData {
  /** A Secret's type. */
  type?: string;
  data: Record<string, Uint8Array>;
  /** The only servers that a Secret's login may be sent to. */
  servers?: readonly string[];
}

export interface NetworkSettings {
  /** PEM roots to trust besides the usual ones. */
  caCerts?: string;
  httpProxy?: string;
  httpsProxy?: string;
  noProxy?: string;
  /** Each is `host`, `host:port` or `*`. */
  skipTlsVerify?: readonly string[];
  /** Lets registries that are not on loopback speak plain HTTP. */
  plainHttpRegistries?: boolean;
  /** How often a request is tried. */
  attempts?: number;
  /** How long a server may send nothing. */
  silenceMs?: number;
}

export type SourceEvent =
  /** `id` names one transfer; `what` is fit to show. The last event of a transfer has `done`. */
  | { type: 'transfer'; id: string; what: string; bytes: number; total?: number; done: boolean }
  | { type: 'retry'; what: string; cause: string; afterMs: number }
  | { type: 'request'; method: string; url: string; status: number }
  /** Another process is fetching the same thing. */
  | { type: 'waiting'; what: string }
  | { type: 'warning'; message: string };

export interface RegistryLogin {
  username?: string;
  password?: string;
  /** Sent as it is, as a bearer token. */
  token?: string;
  /** Traded for a bearer token at the registry's token service. */
  identityToken?: string;
}

export interface ExpiringLogin {
  login: RegistryLogin;
  expiresAt: number;
}

/** The identity that a cloud gives this process, for pulling from ECR, GAR and ACR. */
export interface CloudIdentity {
  /** Whether the caller may use it. */
  isGranted: boolean;
  /** Undefined where it is not granted, or the cloud gives none. */
  login(image: ImageRef, context: SourceContext): Promise<RegistryLogin | undefined>;
  /** What to do when such a registry refuses a caller who has no login. */
  wayOn: string;
  /** Its logins travel under these settings alone. */
  network: NetworkSettings;
}

/** On whose behalf, and through what, sources are fetched. Cheap to make: one for each app and run. */
export interface SourceContext {
  /** Share one among all contexts of a process: it is what makes many callers cause one download. */
  cache: Cache;
  /** The run's. Whatever reads a secret adds it here, and whoever shows the outcome applies it. */
  mask: Mask;
  /** Undefined for an object that does not exist. */
  readSecret?(name: string): Promise<KeyedData | undefined>;
  readConfigMap?(name: string): Promise<KeyedData | undefined>;
  /** Whether this process's own identity may be used: Docker's config and helpers, git's and ssh's setup, AWS's chain. */
  ambientCredentials: boolean;
  /** Refuses link-local addresses and local files, for sources that a tenant wrote. */
  tenantGuard: boolean;
  /** Set by a process that serves many: outside programs then take turns, and have limits of memory. */
  tenant?: Tenant;
  /** Keeps inline files that come from Secrets out of the cache: the caller must take them from `secretFiles`. */
  secretsApart?: boolean;
  /** A login for an image, tried after the source's Secret and before the ambient ones. */
  registryLogin?(image: ImageRef): RegistryLogin | undefined;
  /** Tried last. */
  cloudIdentity?: CloudIdentity;
  network?: NetworkSettings;
  onEvent?(event: SourceEvent): void;
  onEmpty?(input: EmptyInput): void;
  signal: AbortSignal;
}

/** The proxies that the usual environment variables name. */
export function networkFromEnv(env: NodeJS.ProcessEnv = process.env): NetworkSettings {
  return {
    httpProxy: env.http_proxy || env.HTTP_PROXY || undefined,
    httpsProxy: env.https_proxy || env.HTTPS_PROXY || undefined,
    noProxy: env.no_proxy || env.NO_PROXY || undefined,
  };
}
