// All that a shared dashboard does with its own identity: it follows one Secret, and keeps a key in another.
import { randomBytes } from 'node:crypto';
import { dashboardSecrets } from '../api/index.ts';
import { formatPosition, messageOf, objectAt, StrakeError, sleep, stringAt } from '../base/index.ts';
import { watchObject } from '../installs/index.ts';
import { builtin, hasStatus, type KubeClient } from '../kube/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { Cluster, Directory } from './clusters/directory.ts';
import { parseListing } from './clusters/listing.ts';

export interface Home {
  client: KubeClient;
  namespace: string;
  warn(message: string): void;
  signal: AbortSignal;
}

const retryAfterMs = 15_000;

/** Keeps the directory at `own` and what the Secret lists, until the signal aborts. Resolves after the first look. */
export function followListing(directory: Directory, own: Cluster, home: Home): Promise<void> {
  const { client, namespace, warn, signal } = home;
  const secretName = `${namespace}/${dashboardSecrets.clusters}`;
  directory.replace([own]);

  function adopt(secret: LiveObject | undefined): void {
    const encoded = Object.entries(objectAt(secret, 'data') ?? {});
    const files = Object.fromEntries(encoded.map(([key, value]) => [key, Buffer.from(String(value), 'base64')]));
    try {
      directory.replace(parseListing(files, own));
    } catch (error) {
      const place = error instanceof StrakeError && error.at ? `${formatPosition(error.at)}: ` : '';
      warn(`the Secret ${secretName} is faulty, so the clusters stay as they were: ${place}${messageOf(error)}`);
    }
  }

  async function follow(onLooked: () => void): Promise<void> {
    const name = { namespace, name: dashboardSecrets.clusters };
    for (let warned = ''; !signal.aborted; await sleep(retryAfterMs, signal).catch(() => {})) {
      try {
        for await (const secret of watchObject(client, builtin.secret, name, { signal, onInterrupted: onLooked })) {
          adopt(secret);
          onLooked();
        }
      } catch (error) {
        if (messageOf(error) !== warned) warn(`cannot watch the Secret ${secretName}: ${messageOf(error)}`);
        warned = messageOf(error);
      }
      onLooked();
    }
  }
  return new Promise((resolve) => void follow(resolve));
}

export const newSessionKey = () => randomBytes(32).toString('base64');

/** The key that all replicas seal cookies with. The Secret is installed empty, and the first replica fills it. */
export async function sharedSessionKey(home: Home): Promise<string> {
  const { client, namespace, warn, signal } = home;
  const name = { namespace, name: dashboardSecrets.session };
  try {
    const secret = await client.get(builtin.secret, name, { signal });
    const stored = stringAt(secret, 'data', 'key');
    if (stored) return stored;
    if (secret) {
      const body = { metadata: { resourceVersion: secret.metadata.resourceVersion }, data: { key: newSessionKey() } };
      await client.patch(builtin.secret, name, { format: 'merge', body }, { fieldManager: 'strake-dashboard', signal });
      return body.data.key;
    }
  } catch (error) {
    if (hasStatus(error, 409)) return sharedSessionKey(home);
    if (!hasStatus(error, 401) && !hasStatus(error, 403)) throw error;
  }
  warn(`without the use of the Secret ${namespace}/${name.name}, sessions are this process's alone and end with it`);
  return newSessionKey();
}
