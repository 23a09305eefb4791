// What the server and the pages both know. A `wire.ts` holds types alone, and is all that the pages may import.
import type { ErrorCode, Position } from '../base/index.ts';

/** The body of every reply that is not a success, and the last event of a stream that failed. */
export interface Problem {
  code: ErrorCode | 'internal';
  message: string;
  at?: Position;
  details: readonly string[];
  waysOn: readonly string[];
}

/** Why data is no longer live. */
export interface Outage {
  cause: string;
  /** When it was last known to be live. */
  since: string;
}

export type AuthMode = 'local' | 'token' | 'oidc';

export interface ClusterSummary {
  name: string;
  /** How a user gets to this cluster. */
  login: AuthMode;
  signedIn: boolean;
  /** Set while signed in. It stays the same when a user's login is renewed, and differs between users. */
  identity?: string;
  /** Why its description cannot be used. Nobody can sign in to it then. */
  fault?: Problem;
  /** Where the kubeconfig's context, or the user's own service account, points. */
  namespace?: string;
}

export interface SessionInfo {
  auth: AuthMode;
  signedIn: boolean;
  /** Why the login that was just tried has failed. */
  refusal?: Problem;
  /** Why an OIDC login that has run out cannot be renewed just now. Its clusters still count as signed in. */
  unrenewed?: Problem;
  /** Changes whenever a token of the session does. */
  stamp: string;
  /** The one to start in comes first. */
  clusters: ClusterSummary[];
  carvel: boolean;
  helm: boolean;
  version: string;
}

export interface ClusterFacts {
  /** Who the cluster takes the user for. */
  user: string | undefined;
  version: string | undefined;
  /** `stopped`: its kinds are served, but no replica is at work. `unknown`: the user may not see whether one is. */
  controller: 'running' | 'stopped' | 'absent' | 'unknown';
}

export type ClusterState = { name: string } & ({ facts: ClusterFacts } | { problem: Problem });

export interface NamespaceFacts {
  /** It exists, as far as the user can tell, and they may list some kind of install in it. */
  usable: boolean;
}

export interface NamespaceList {
  names: string[];
  /** False for a user who may not list namespaces. */
  complete: boolean;
  mayCreate: boolean;
}
