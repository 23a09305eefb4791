import { randomBytes } from 'node:crypto';
import { annotations } from '../../api/index.ts';
import { type JsonObject, objectAt, stringAt } from '../../base/index.ts';
import { matchesWildcard } from '../../deploy/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { watchObject } from '../objects/watch-object.ts';

export const pullSecret = { type: 'kubernetes.io/dockerconfigjson', key: '.dockerconfigjson' } as const;

/** The controller fills a placeholder within moments, if anything is exported to its namespace. */
const fillingMs = 3000;

/** The steps with a placeholder for each image or bundle that names no Secret, and the placeholders' names. */
export function withPlaceholders(owner: string, given: readonly JsonObject[]) {
  const names: string[] = [];
  const steps = given.map((step, index): JsonObject => {
    const kind = step.image ? 'image' : 'imgpkgBundle';
    const source = objectAt(step, kind);
    if (!source || source.secretRef) return step;
    const name = `${owner}-fetch-${index}`;
    names.push(name);
    return { ...step, [kind]: { ...source, secretRef: { name } } };
  });
  return { steps, names };
}

export function holdsLogins(secret: Resource | undefined): secret is Resource {
  return /"auths"\s*:\s*\{\s*"/.test(Buffer.from(stringAt(secret, 'data', pullSecret.key) ?? '', 'base64').toString());
}

/** The logins that are exported to a namespace, by way of a placeholder that is deleted again. */
export async function borrowLogins(client: KubeClient, namespace: string, signal: AbortSignal) {
  const name = `strake-logins-${randomBytes(4).toString('hex')}`;
  const placeholder = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name, annotations: { [annotations.pullSecretPlaceholder]: '' } },
    type: pullSecret.type,
    stringData: { [pullSecret.key]: '{"auths":{}}' },
  };
  if (!(await client.create(builtin.secret, placeholder, { signal }).catch(unlessForbidden))) return undefined;
  const done = new AbortController();
  const timer = setTimeout(() => done.abort(), fillingMs);
  const watching = { signal: AbortSignal.any([signal, done.signal]) };
  try {
    for await (const secret of watchObject(client, builtin.secret, { namespace, name }, watching)) {
      if (holdsLogins(secret)) return secret;
    }
    return undefined;
  } finally {
    clearTimeout(timer);
    done.abort();
    // Without the signal, which may be the very reason.
    await client.delete(builtin.secret, { namespace, name });
  }
}

/** `patterns` is an annotation's or a setting's value, such as `shop, team-*`. */
export function listsNamespace(patterns: string | undefined, namespace: string): boolean {
  return patterns?.split(/[\s,]+/).some((pattern) => pattern && matchesWildcard(pattern, namespace)) ?? false;
}
