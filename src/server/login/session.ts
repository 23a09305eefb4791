import { createHash, randomBytes } from 'node:crypto';
import { numberAt, stringAt } from '../../base/index.ts';
import type { Cluster } from '../clusters/directory.ts';

/** All that the server knows of a user. It travels in the user's cookie, sealed. */
export interface Session {
  id: string;
  expiresAt: number;
  /** Pasted tokens, each with the cluster that it was given for, and whom that cluster took it for. */
  tokens: { cluster: string; server: string; token: string; user?: string }[];
  oidc?: OidcTokens;
}

export interface OidcTokens {
  idToken: string;
  refreshToken?: string;
}

const lifetimeMs = 7 * 24 * 3600_000;

export function newSession(): Session {
  return { id: randomBytes(12).toString('base64url'), expiresAt: Date.now() + lifetimeMs, tokens: [] };
}

/** A pasted token goes to the address that it was given for and no other, even if a cluster's name is reused. */
export function tokenFor(session: Session, { name, server, login }: Cluster): string | undefined {
  const token =
    login === 'oidc'
      ? session.oidc?.idToken
      : session.tokens.find((entry) => entry.cluster === name && entry.server === server)?.token;
  return token !== undefined && expiryOf(token) > Date.now() ? token : undefined;
}

export function isSignedIn(session: Session | undefined, cluster: Cluster): boolean {
  return session !== undefined && (cluster.login === 'local' || tokenFor(session, cluster) !== undefined);
}

/** Tells users apart, and names none. A token whose user is not known counts as a user of its own. */
export function identityOf(session: Session, cluster: Cluster): string | undefined {
  if (cluster.login === 'local') return 'local';
  const token = tokenFor(session, cluster);
  if (token === undefined) return undefined;
  const user = session.tokens.find((entry) => entry.token === token)?.user ?? stringAt(claimsOf(token), 'sub');
  return createHash('sha256')
    .update(user ?? token)
    .digest('base64url');
}

export function stampOf(session: Session | undefined): string {
  const tokens = JSON.stringify([session?.id, session?.tokens, session?.oidc?.idToken]);
  return createHash('sha256').update(tokens).digest('base64url').slice(0, 12);
}

/** When a token says that it ends. */
export function expiryOf(token: string): number {
  return (numberAt(claimsOf(token), 'exp') ?? Number.POSITIVE_INFINITY) * 1000;
}

/** The namespace of the service account that a token belongs to, if it does. */
export function namespaceOf(token: string): string | undefined {
  return /^system:serviceaccount:([^:]+):/.exec(stringAt(claimsOf(token), 'sub') ?? '')?.[1];
}

/** Unverified, so only for hints: the cluster decides what a token is worth. */
function claimsOf(token: string): unknown {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  } catch {
    return undefined;
  }
}
