import { type Json, objectAt } from '../../base/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import { type Identity, identityOf, type Key, keyOf, type Manifest, type Resource } from '../../manifest/index.ts';
import { shortDigest } from '../digest.ts';
import { isSecret } from '../kinds.ts';
import type { Directives } from './annotations.ts';

/** A resource that the app wants: in its namespace, under its final name, in the form that is sent. */
export interface Want extends Manifest {
  key: Key;
  identity: Identity;
  type: ResourceType;
  directives: Directives;
  hash: string;
  /** The plain name, once a versioned resource has been given its version. */
  versionOf?: string;
}

export function wantOf({
  resource,
  origin,
  type,
  directives,
  versionOf,
}: Omit<Want, 'key' | 'identity' | 'hash'>): Want {
  const identity = identityOf(resource);
  return { resource, origin, type, directives, versionOf, identity, key: keyOf(identity), hash: hashOf(resource) };
}

/** A hash lets a reader test guesses, so a Secret's values stay out of it. They are compared with the live ones. */
export function hashOf(resource: Resource): string {
  const hashed = isSecret(identityOf(resource))
    ? { ...resource, data: Object.keys(objectAt(resource, 'data') ?? {}).sort() }
    : resource;
  return shortDigest(spelledOut(hashed));
}

/** Equal for equal values, whatever the order of their keys. Lengths in place of JSON's escapes make it twice as fast. */
function spelledOut(value: Json | undefined): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (typeof value !== 'object' || value === null) return `${value};`;
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value) text += spelledOut(item);
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const member = value[key];
    if (member !== undefined) text += `${key.length}:${key}${spelledOut(member)}`;
  }
  return `{${text}}`;
}
