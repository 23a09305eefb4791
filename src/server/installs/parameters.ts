// What a request's address names. Names go into selectors and paths, so each is checked first.
import type { Context } from 'hono';
import { StrakeError } from '../../base/index.ts';
import { installKinds } from '../../installs/index.ts';
import type { InstallRef } from './wire.ts';

/** Each is a watch for every kind. */
const mostFallbacks = 20;

const isName = (text: string) => text.length <= 253 && /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(text);

function checked(text: string, what: string): string {
  if (isName(text)) return text;
  throw new StrakeError(`${JSON.stringify(text.slice(0, 80))} cannot be the name of ${what}`, { code: 'usage' });
}

/** Undefined for all namespaces. */
export function namespaceOf(c: Context): string | undefined {
  const namespace = c.req.query('namespace');
  return namespace === undefined ? undefined : checked(namespace, 'a namespace');
}

/** The namespaces that a user has named, for where they may not list all. */
export function fallbackOf(c: Context): string[] {
  // A browser remembers whatever was typed into an address.
  return [...new Set(c.req.query('fallback')?.split(','))].filter(isName).slice(0, mostFallbacks);
}

export function refOf(c: Context): InstallRef {
  return checkedRef({ ...c.req.param(), namespace: c.req.query('namespace') });
}

export function checkedRef(given: Partial<Record<keyof InstallRef, string>>): InstallRef {
  const kind = installKinds.find((known) => known.toLowerCase() === given.kind?.toLowerCase());
  if (!kind) {
    throw new StrakeError('there is no such kind of install', {
      code: 'not-found',
      details: [`the kinds are ${installKinds.join(', ')}`],
    });
  }
  const namespace = checked(given.namespace ?? '', 'a namespace');
  return { kind, namespace, name: checked(given.name ?? '', 'an install') };
}

export function revisionOf(number: number | undefined): number {
  if (number !== undefined && Number.isSafeInteger(number) && number > 0) return number;
  throw new StrakeError('a revision is a whole number from 1', { code: 'usage' });
}
