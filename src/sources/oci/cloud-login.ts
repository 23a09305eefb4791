// Logins to the registries of AWS, Google and Azure, made from the identity that a cloud gives this process's pod.
import { LRUCache } from 'lru-cache';
import { abortable, messageOf } from '../../base/index.ts';
import type { RegistryLogin, SourceContext } from '../context.ts';
import type { ImageRef } from './reference.ts';

/** The patterns match whole names that only the cloud can serve, since what they match is sent the identity. */
const clouds = [
  {
    name: 'ECR',
    // A looser pattern for the region would match `s3`, under which anyone can have a bucket.
    hosts:
      /^\d{12}\.(dkr\.ecr(-fips)?\.[a-z]+(-[a-z]+)+-\d+\.amazonaws\.com(\.cn)?|dkr-ecr(-fips)?\.[a-z]+(-[a-z]+)+-\d+\.on\.aws)$/,
    load: async () => (await import('./clouds/ecr.ts')).ecrLogin,
  },
  {
    name: 'GAR',
    hosts: /^(([a-z\d-]+\.)*gcr\.io|([a-z\d-]+\.)+pkg\.dev)$/,
    load: async () => (await import('./clouds/gar.ts')).garLogin,
  },
  {
    name: 'ACR',
    hosts: /^([a-z\d-]+\.)+azurecr\.(io|cn|us)$/,
    load: async () => (await import('./clouds/acr.ts')).acrLogin,
  },
] as const;

/** Which cloud's registry a host is, if any. */
export function cloudOf(registry: string): (typeof clouds)[number] | undefined {
  return clouds.find(({ hosts }) => hosts.test(registry));
}

const renewEarlyMs = 2 * 60_000;
const askAgainMs = 60_000;

type Answer = { login?: RegistryLogin; failure?: string; until: number };

const known = new LRUCache<string, Answer>({ max: 256 });

/** A cloud that gives no login must not keep a public image from being pulled, so that is only a warning. */
export async function cloudLogin({ registry }: ImageRef, context: SourceContext): Promise<RegistryLogin | undefined> {
  const cloud = cloudOf(registry);
  if (!cloud) return undefined;
  const { login, failure } = await context.cache.flights.share(`cloud ${registry}`, context.signal, async () => {
    const remember = (answer: Answer) => {
      known.set(registry, answer);
      return answer;
    };
    const before = known.get(registry);
    if (before && before.until > Date.now()) return before;
    try {
      const { login, expiresAt } = await abortable((await cloud.load())(registry, context), context.signal);
      return remember({ login, until: expiresAt - renewEarlyMs });
    } catch (error) {
      context.signal.throwIfAborted();
      return remember({ failure: messageOf(error), until: Date.now() + askAgainMs });
    }
  });
  if (failure !== undefined)
    context.onEvent?.({ type: 'warning', message: `the cloud identity gave no login for ${registry}: ${failure}` });
  return login;
}
