import { connect } from 'node:tls';
import { LRUCache } from 'lru-cache';
import {
  hostOf,
  isLoopback,
  objectAt,
  objectsAt,
  parseJson,
  portOf,
  StrakeError,
  stringAt,
  systemCodeOf,
  type WayOn,
} from '../../base/index.ts';
import type { RegistryLogin, SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import { discard, type Headers, type Reply, type Request, readBody, send, statusError } from '../net/http.ts';
import { isSameServer } from '../net/url.ts';
import type { Access } from '../secrets.ts';
import { readAccess } from '../secrets.ts';
import { cloudOf } from './cloud-login.ts';
import { ambientLogin, covers, loginFromAuths, nonEmpty, parseDockerConfig } from './docker-config.ts';
import type { ImageRef } from './reference.ts';
import { basicCredentials, type Challenge, challengeOf, coversScope, tokenFor } from './tokens.ts';

/** What a registry has shown of itself, kept so that each call costs one request. */
interface RegistryState {
  scheme?: 'http' | 'https';
  /** Null once it is known to ask for no login. */
  challenge?: Challenge | null;
  /** By a repository's usual scope, what the registry last asked for besides. ACR lists tags under a scope of its own. */
  extraScopes: LRUCache<string, string[]>;
}

const stateByRegistry = new LRUCache<string, RegistryState>({
  max: 1024,
  memoMethod: () => ({ extraScopes: new LRUCache({ max: 256 }) }),
});

export interface RegistryRequest extends Omit<Request, 'url' | 'credentials'> {
  /** Under the repository's `/v2/NAME/`, or an address that the registry gave. */
  path: string | URL;
  /** Another repository of this registry that the request reads from. */
  alsoPull?: string;
}

export interface RepositoryOptions {
  secretName?: string;
  skipTlsVerify?: boolean;
  push?: boolean;
  /** The Secret was given for another registry: it counts only if it names this one. */
  foreign?: boolean;
}

export async function openRepository(
  ref: ImageRef,
  source: RepositoryOptions,
  context: SourceContext,
): Promise<Repository> {
  let access = await readAccess({ ...source, url: source.foreign ? undefined : ref.registry }, registryKeys, context);
  let login = await loginFor(ref, access, source.foreign);
  const { mask, cloudIdentity } = context;
  if (!login && cloudIdentity && cloudOf(ref.registry)) {
    // The identity is not the source's own, so the source has no say in which servers are trusted with it.
    const strict = { ...context, network: cloudIdentity.network };
    login = await cloudIdentity.login(ref, strict);
    if (login) access = { values: {}, context: strict };
  }
  const basic = basicCredentials(login).authorization?.slice('Basic '.length);
  for (const secret of [login?.password, login?.token, login?.identityToken, basic]) mask.addCredential(secret);
  // A login's user is often a part of the path.
  for (const name of [ref.registry, `${ref.registry}/${ref.repository}`]) mask.allowName(name);
  return new Repository(ref, access, login, source.push ? 'pull,push' : 'pull');
}

/** One repository of a registry, as one login sees it. */
export class Repository {
  readonly registry: string;
  readonly path: string;
  /** `registry/path`. */
  readonly name: string;
  readonly context: SourceContext;
  /** Stands for the login in the cache's keys; undefined without one. */
  readonly identity: string | undefined;
  readonly #secretName: string | undefined;
  readonly #login: RegistryLogin | undefined;
  readonly #scope: string;

  constructor(ref: ImageRef, access: Access, login: RegistryLogin | undefined, actions: string) {
    this.registry = ref.registry;
    this.path = ref.repository;
    this.name = `${ref.registry}/${ref.repository}`;
    this.context = access.context;
    this.identity =
      login && idOf(login.username || '', login.password || '', login.token || '', login.identityToken || '');
    this.#secretName = access.secretName;
    this.#login = login;
    this.#scope = `repository:${ref.repository}:${actions}`;
  }

  /** Sends a request, logging in when the registry asks for it. */
  async request(request: RegistryRequest): Promise<Reply> {
    // A challenge says where logins are sent, so one that was taken on a source's looser trust is not shared.
    const { plainHttpRegistries, caCerts, skipTlsVerify } = this.context.network ?? {};
    const key = idOf(this.registry, plainHttpRegistries, caCerts, skipTlsVerify);
    const state = stateByRegistry.memo(key);
    try {
      const credentials = await this.#credentials(state, request);
      const reply = await this.#send(state, request, credentials);
      if (!(await this.#learnsChallenge(state, request, reply))) return reply;
      const renewed = await this.#credentials(state, request, credentials.authorization);
      if (renewed.authorization === undefined) return reply;
      // The same password would be refused again, and count towards a lock-out.
      if (state.challenge?.scheme !== 'bearer' && renewed.authorization === credentials.authorization) return reply;
      discard(reply);
      return await this.#send(state, request, renewed);
    } catch (error) {
      // The registry may have been set up anew.
      if (!this.context.signal.aborted) stateByRegistry.delete(key);
      throw error;
    }
  }

  /** The error for an unwanted reply, with the registry's own reasons. */
  async failure(reply: Reply, what: string): Promise<StrakeError> {
    const answer = await readBody(reply, this.context).then(parseJson, () => undefined);
    const reasons = objectsAt(answer, 'errors')
      .slice(0, 3)
      .map((error) =>
        this.context.mask.text(`${stringAt(error, 'code')}: ${stringAt(error, 'message')}`).slice(0, 300),
      );
    return statusError(reply, what, this.#loginWay(), reasons);
  }

  #loginWay(): WayOn {
    if (this.#login) return `check the login for ${this.registry} and its rights on ${this.path}`;
    const { cloudIdentity } = this.context;
    if (cloudIdentity && cloudOf(this.registry))
      return `${cloudIdentity.wayOn}, or give the source a Secret with a login for ${this.registry}`;
    if (this.#secretName)
      return { kind: 'sourceLogin', goal: `give a login for ${this.registry}`, value: this.#secretName };
    const ways = [
      this.context.ambientCredentials && `run: docker login ${this.registry}`,
      this.context.readSecret && "name a Secret with a login in the source's secretRef",
    ];
    return ways.filter(Boolean).join(', or ') || `give a login for ${this.registry}`;
  }

  async #send(state: RegistryState, { path, ...request }: RegistryRequest, credentials: Headers): Promise<Reply> {
    const over = async (scheme: 'http' | 'https') => {
      const root = new URL(`${scheme}://${this.registry}/v2/${this.path}/`);
      const url = new URL(path, root);
      const reply = await send(
        { ...request, url, credentials: isSameServer(root, url) ? credentials : {} },
        this.context,
      );
      state.scheme = scheme;
      return reply;
    };
    if (state.scheme) return over(state.scheme);
    const server = new URL(`https://${this.registry}`);
    const local = isLoopback(server.hostname);
    if (local && !this.context.tenantGuard && !(await maySpeakTls(server))) return over('http');
    try {
      return await over('https');
    } catch (error) {
      const mayBePlain = this.context.network?.plainHttpRegistries || local;
      const fault = systemCodeOf(error instanceof StrakeError ? error.cause : undefined) ?? '';
      if (!mayBePlain || !/^(EPROTO|ECONNRE|ERR_SSL)/.test(fault)) throw error;
      return over('http');
    }
  }

  async #learnsChallenge(state: RegistryState, request: RegistryRequest, reply: Reply): Promise<boolean> {
    const root = new URL(`${state.scheme}://${this.registry}/v2/`);
    // Blob storage has no business asking for the registry's login.
    if (!isSameServer(root, reply.url)) return false;
    let challenge = reply.status === 401 ? challengeOf(reply, this.context) : undefined;
    // Some registries hide a private repository from strangers, and ask for a login only at their root.
    if (!challenge && this.#login && state.challenge === undefined && [401, 403, 404].includes(reply.status)) {
      const ping = await send({ url: root }, this.context);
      discard(ping);
      challenge = ping.status === 401 && isSameServer(root, ping.url) ? challengeOf(ping, this.context) : undefined;
      state.challenge ??= null;
    }
    if (challenge) state.challenge = challenge;
    if (challenge?.scheme === 'bearer') {
      const isExtra = (scope: string) => !this.#usualScopes(request).some((usual) => coversScope(usual, scope));
      state.extraScopes.set(this.#scope, challenge.scopes.filter(isExtra));
    }
    return challenge !== undefined;
  }

  #usualScopes({ alsoPull }: RegistryRequest): string[] {
    return alsoPull ? [this.#scope, `repository:${alsoPull}:pull`] : [this.#scope];
  }

  async #credentials(
    { challenge, extraScopes }: RegistryState,
    request: RegistryRequest,
    refused?: string,
  ): Promise<Headers> {
    const login = this.#login;
    if (login?.token) return { authorization: `Bearer ${login.token}` };
    if (challenge?.scheme !== 'bearer') return challenge ? basicCredentials(login) : {};
    // The extra scopes go first, since some token services read only the first scope.
    const scopes = [...(extraScopes.get(this.#scope) ?? []), ...this.#usualScopes(request)];
    const refusal = (reply: Reply) => statusError(reply, `cannot log in to ${this.name}`, this.#loginWay());
    return {
      authorization: `Bearer ${await tokenFor({ ...challenge, scopes, login }, refused, refusal, this.context)}`,
    };
  }
}

/**
 * Whether a server on loopback may speak TLS. Nothing is sent over the connection, so it needs no roots to trust, and
 * loading those would be a good part of a short command's time.
 */
function maySpeakTls(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: hostOf(url), port: portOf(url), ca: [], timeout: 2000 });
    const answer = (tls: boolean) => {
      socket.destroy();
      resolve(tls);
    };
    socket.on('timeout', () => answer(true)).on('secureConnect', () => answer(true));
    socket.on('error', ({ code }: NodeJS.ErrnoException) => answer(code !== 'ERR_SSL_WRONG_VERSION_NUMBER'));
  });
}

const registryKeys = ['.dockerconfigjson', '.dockercfg', 'username', 'password', 'token', 'identity-token', 'hostname'];

/** The first of: the source's Secret, the context's own login, the user's. */
async function loginFor(ref: ImageRef, access: Access, foreign = false): Promise<RegistryLogin | undefined> {
  const { context } = access;
  const given = loginFromSecret(ref, access, foreign) ?? context.registryLogin?.(ref);
  return given ? nonEmpty(given) : context.ambientCredentials ? ambientLogin(ref, context) : undefined;
}

function loginFromSecret(ref: ImageRef, { values, secretName }: Access, foreign: boolean): RegistryLogin | undefined {
  const { username, password, token, hostname, '.dockerconfigjson': config, '.dockercfg': auths } = values;
  if (config) return loginFromAuths(objectAt(parseDockerConfig(config, `Secret ${secretName}`), 'auths') ?? {}, ref);
  if (auths) return loginFromAuths(parseDockerConfig(auths, `Secret ${secretName}`), ref);
  if (hostname ? !covers(hostname, ref) : foreign) return undefined;
  return nonEmpty({ username, password, token, identityToken: values['identity-token'] });
}
