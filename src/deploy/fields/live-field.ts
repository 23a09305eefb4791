// A live object as a tree, in which each field knows its managers and what the manifests say of it.
import { isObject, type Json, objectAt } from '../../base/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import { childOf, isWhole, members, standsFor } from './field-set.ts';
import type { Claim } from './managers.ts';

export interface LiveField {
  parent: LiveField | undefined;
  /** The way from the root, in the terms of `managedFields`. */
  path: readonly string[];
  /** Its key. An item has that of its list. */
  name: string;
  isItem: boolean;
  live: Json;
  desired: Json | undefined;
  /** Its value in each earlier manifest that had it. */
  previous: Json[];
  /** Of the managers that hold it, or anything in it. */
  claims: Claim[];
}

export function rootOf(live: LiveObject, desired: Resource, previous: readonly Resource[], claims: Claim[]): LiveField {
  return { parent: undefined, path: [], name: '', isItem: false, live, desired, previous: [...previous], claims };
}

/** None for a value that the server only ever replaces whole. */
export function childrenOf(field: LiveField): LiveField[] {
  const { live, claims } = field;
  if (typeof live !== 'object' || live === null) return [];
  if (claims.length > 0 && claims.every(({ set }) => isWhole(set))) return [];
  if (isObject(live)) return fieldsOf(field);
  const known = [...new Set(claims.flatMap(({ set }) => members(set).map(([member]) => member)))];
  const [sample] = known;
  if (!sample) return [];
  const matchers = known.map((member) => ({ member, matches: standsFor(member) }));
  return live.map((item) => {
    const member = matchers.find(({ matches }) => matches(item))?.member ?? memberLike(sample, item);
    return child(field, member, item);
  });
}

/** The entries of a map, however it is held. */
export function fieldsOf(field: LiveField): LiveField[] {
  return isObject(field.live) ? Object.keys(field.live).flatMap((name) => childNamed(field, name) ?? []) : [];
}

export function childNamed(field: LiveField, name: string): LiveField | undefined {
  const value = childOf(field.live, `f:${name}`);
  return value === undefined ? undefined : child(field, `f:${name}`, value);
}

function child(parent: LiveField, member: string, live: Json): LiveField {
  const isItem = Array.isArray(parent.live);
  return {
    parent,
    path: [...parent.path, member],
    name: isItem ? parent.name : member.slice(2),
    isItem,
    live,
    desired: childOf(parent.desired, member),
    previous: parent.previous.map((value) => childOf(value, member)).filter((value) => value !== undefined),
    claims: parent.claims.flatMap((claim) => {
      const set = objectAt(claim.set, member);
      return set ? { ...claim, set } : [];
    }),
  };
}

/** The member for an item that nobody holds, such as one that a webhook added. */
function memberLike(sample: string, item: Json): string {
  if (!sample.startsWith('k:') || !isObject(item)) return `v:${JSON.stringify(item)}`;
  return `k:${JSON.stringify(item, keyNamesOf(sample))}`;
}

/** The fields by which an item is told from the others of its list. */
export function keyNamesOf(member: string): string[] {
  return member.startsWith('k:') ? Object.keys(JSON.parse(member.slice(2))) : [];
}

/** The claim of whoever still wants the field, so that it stays when we no longer do. */
export function keeperOf({ claims }: LiveField): Claim | undefined {
  return claims.find(({ role }) => role === 'applier' || role === 'controller');
}

/** As people write it: `spec.ports[port=80].name`. */
export function describeField({ path }: LiveField): string {
  const steps = path.map((member) => {
    const text = member.slice(2);
    return member.startsWith('f:') ? `.${text}` : `[${text.replace(/":/g, '=').replace(/["{}]/g, '')}]`;
  });
  return steps.join('').slice(1);
}
