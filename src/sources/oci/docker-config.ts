import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import {
  decodeText,
  isObject,
  type JsonObject,
  messageOf,
  objectAt,
  parseJson,
  StrakeError,
  stringAt,
} from '../../base/index.ts';
import { readAll } from '../chunks.ts';
import type { RegistryLogin, SourceContext } from '../context.ts';
import { canonicalRegistry, dockerHub, type ImageRef } from './reference.ts';

/** The parser's own message would quote the text, passwords and all. */
export function parseDockerConfig(text: string, what: string): JsonObject {
  const config = parseJson(text.trim() || '{}');
  if (isObject(config)) return config;
  throw new StrakeError(`${what} is not a Docker config in JSON`, {
    code: 'invalid',
    waysOn: ['check it with a JSON parser: comments and trailing commas are not allowed'],
  });
}

/** Whether a key of a Docker config covers an image. As for the kubelet, it may have a path and `*` for a label. */
export function covers(key: string, { registry, repository }: ImageRef): boolean {
  const [host = '', ...path] = key
    .replace(/^\w+:\/\//, '')
    .replace(/(\/v[12])?(?<!\/)\/*$/, '')
    .split('/');
  const [wanted, actual] = [canonicalRegistry(host).split(/[.:]/), registry.split(/[.:]/)];
  const sameHost =
    wanted.length === actual.length && wanted.every((label, index) => label === '*' || label === actual[index]);
  return sameHost && (path.length === 0 || `${repository}/`.startsWith(`${path.join('/')}/`));
}

/** The login under the most specific key of `auths` that covers the image. */
export function loginFromAuths(auths: JsonObject, ref: ImageRef): RegistryLogin | undefined {
  const specificity = (key: string) => key.replace(/^\w+:\/\/|\*|(\/v[12])?(?<!\/)\/*$/g, '').length;
  const keys = Object.keys(auths).filter((key) => covers(key, ref));
  return keys
    .sort((a, b) => specificity(b) - specificity(a))
    .map((key) => loginOf(auths[key]))
    .find(Boolean);
}

function loginOf(entry: unknown): RegistryLogin | undefined {
  const [user, ...rest] = Buffer.from(stringAt(entry, 'auth') ?? '', 'base64')
    .toString()
    .split(':');
  const password = stringAt(entry, 'password');
  return nonEmpty({
    ...(password ? { username: stringAt(entry, 'username'), password } : { username: user, password: rest.join(':') }),
    token: stringAt(entry, 'registrytoken'),
    identityToken: stringAt(entry, 'identitytoken'),
  });
}

export function nonEmpty(login: RegistryLogin): RegistryLogin | undefined {
  return Object.values(login).some(Boolean) ? login : undefined;
}

/** What `docker login`, `helm registry login` or `podman login` left for an image. */
export async function ambientLogin(ref: ImageRef, context: SourceContext): Promise<RegistryLogin | undefined> {
  for (const file of loginFiles(process.env)) {
    const bytes = await readFile(file).catch(() => undefined);
    if (!bytes) continue;
    const config = parseDockerConfig(decodeText(bytes, file), file);
    const helperKey = Object.keys(objectAt(config, 'credHelpers') ?? {}).find((key) => covers(key, ref));
    const helper = helperKey ? stringAt(config, 'credHelpers', helperKey) : stringAt(config, 'credsStore');
    const login =
      (helper && (await askHelper(helper, ref.registry, context))) ||
      loginFromAuths(objectAt(config, 'auths') ?? {}, ref);
    if (login) return login;
  }
  return undefined;
}

export function loginFiles(env: NodeJS.ProcessEnv): string[] {
  const named = [env.HELM_REGISTRY_CONFIG, env.REGISTRY_AUTH_FILE].filter((file) => file !== undefined);
  // Whoever sets DOCKER_CONFIG means to keep other logins out.
  if (env.DOCKER_CONFIG) return [join(env.DOCKER_CONFIG, 'config.json'), ...named];
  const configHome = env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const helmHome = process.platform === 'darwin' ? join(homedir(), 'Library', 'Preferences') : configHome;
  return [
    join(homedir(), '.docker', 'config.json'),
    ...named,
    join(helmHome, 'helm', 'registry', 'config.json'),
    join(env.XDG_RUNTIME_DIR || configHome, 'containers', 'auth.json'),
  ];
}

const answers = new LRUCache<string, { login: RegistryLogin | undefined }>({ max: 256, ttl: 60_000 });

/** A helper that fails must not keep a public image from being pulled, so it gives a warning and no login. */
function askHelper(helper: string, registry: string, context: SourceContext): Promise<RegistryLogin | undefined> {
  const program = `docker-credential-${helper}`;
  const key = `${program} ${registry}`;
  const { signal } = context;
  const ask = async () => {
    const { runProgram } = await import('../program.ts');
    const input = registry === dockerHub ? `https://${dockerHub}/v1/` : registry;
    const { ok, output } = await runProgram(program, ['get'], { input, signal }, (stdout) => readAll(stdout, program));
    if (!ok && /not found/i.test(output.toString())) return undefined;
    const answer = parseJson(output);
    if (!ok || !answer) throw new StrakeError(`${program} failed`, { code: 'unavailable' });
    const [username, secret] = [stringAt(answer, 'Username'), stringAt(answer, 'Secret')];
    return nonEmpty(username === '<token>' ? { identityToken: secret } : { username, password: secret });
  };
  return context.cache.flights.share(key, signal, async () => {
    const known = answers.get(key);
    if (known) return known.login;
    const login = await ask().catch((error) => {
      signal.throwIfAborted();
      context.onEvent?.({ type: 'warning', message: `no login for ${registry}: ${messageOf(error)}` });
      return undefined;
    });
    answers.set(key, { login });
    return login;
  });
}
