import { randomBytes } from 'node:crypto';
import { type JsonObject, type JsonPath, StrakeError } from '../../base/index.ts';
import type { Key } from '../../manifest/index.ts';
import type { AppRef, Owner } from '../stamp.ts';
import type { Lease } from './lease.ts';

/** How the app came by an object, which decides what may be done to it. */
export type Tenure =
  | 'created'
  | 'adopted'
  /** Was there before the app: kept up to date, never deleted. */
  | 'inherited'
  /** Used as it is: never changed or deleted. */
  | 'shared';

/** Labels that kapp put at one place in an object. Selectors are immutable and templates restart pods, so they stay. */
export interface CarriedLabels {
  path: JsonPath;
  labels: Record<string, string>;
}

/** The inventory's line on one object. Without a `hash` it is an intent: a write that may or may not have happened. */
export interface Entry {
  key: Key;
  /** The API version and plural that it was last written through. */
  version: string;
  plural: string;
  tenure: Tenure;
  uid?: string;
  /** Of the desired object. A Secret's values are no part of it. */
  hash?: string;
  /** Of the fields that Strake held after that write; it moves when someone edits or removes one. */
  fingerprint?: string;
  generation?: number;
  /** The server's time of that write. An object with a later one has had a deploy that this record does not know of. */
  appliedAt?: string;
  /** A Secret that a webhook gave other values than those that were sent. */
  filledIn?: boolean;
  /** The plain name, if this is one version of a versioned resource. */
  versionOf?: string;
  carried?: CarriedLabels[];
  /** A hook whose run has not ended well. A `passing` one is deleted once it is not wanted; a `lasting` one stays. */
  hook?: 'passing' | 'lasting';
  /** A rollback did not prune it because it holds data. Later deploys leave it too, without asking, until one names it again. */
  spared?: boolean;
  /** For a Job that deletes itself when it has finished: whether a run has seen it complete. */
  selfDeleting?: 'started' | 'completed';
}

/** What a revision was made from. */
export type RevisionSource = {
  /** A chart's or a package's name, an address without credentials, or a path as it was given. */
  name: string;
  version?: string;
  commit?: string;
  digest?: string;
  /** `REPOSITORY/NAME` of a chart that came from a repository or a registry, where its other versions are. */
  address?: string;
};

/** The stack that an app is part of, the stack's target that it was deployed for, and the apps of that stack that it needs. */
export type StackMembership = { name: string; target?: string; needs: string[] };

export interface Revision {
  number: number;
  /** `pending` while it runs, and for good if its run was killed or overtaken. */
  status: 'pending' | 'succeeded' | 'failed';
  startedAt: string;
  description: string;
  source?: RevisionSource;
  /** The user who deployed it, as the API server names them. */
  by?: string;
  /** A digest of its objects' hashes and its kapp Config. Secrets' values are no part of it. */
  digest: string;
  /** How many Secrets hold its manifests; none if they could not be stored. */
  parts: number;
  /** Its manifests hold no secret value, so masking need not read them. */
  secretless?: boolean;
  /** Its manifests hold values from a secret input, outside of their Secrets. */
  secretInputs?: boolean;
}

/** The small part of the record, which is swapped as a whole. */
export interface Head extends Owner {
  /** Oldest first. */
  revisions: Revision[];
  /** The run that wrote last. A run that finds another's token here has been overtaken. */
  run: string;
  lease?: Lease;
  deleting?: boolean;
  stack?: StackMembership;
  /** The reviewed plan that the last writing run was held to, so that the next can finish it. */
  plan?: { id: string; applied?: boolean };
  /** The name that the record had, until a deploy under the new one has succeeded. */
  movedFrom?: AppRef;
  /** Set just before the record is stored under that name. If it is there, this head is a leftover. */
  movedTo?: AppRef;
  /** The kapp app that this one takes over from, until that is complete. */
  takingOver?: string;
  /** `Helm` for a release. Plain manifests may not be deployed over it, since Helm's record would then be wrong. */
  mirroredIn?: string;
  /** Set if a label with a null value is sent as empty, and absent if it is left out. Selectors are immutable, so it never changes. */
  nullLabels?: 'empty';
}

export interface AppRecord {
  head: Head;
  entries: Map<Key, Entry>;
  /** The kapp Config documents of the last deploy: deleting and inspecting follow their rules too. */
  config: JsonObject[];
}

export function randomToken(): string {
  return randomBytes(8).toString('hex');
}

export function newRecord(app: AppRef): AppRecord {
  const head: Head = { id: randomToken(), app, revisions: [], run: '', nullLabels: 'empty' };
  return { head, entries: new Map(), config: [] };
}

export function checkAppName(name: string): void {
  if (name.length <= 253 && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/.test(name)) return;
  throw new StrakeError(`"${name}" cannot be an app's name`, {
    code: 'usage',
    waysOn: ['use lower-case letters, digits, "-" and ".", with a letter or digit at each end'],
  });
}

/** Whether the absence of this object means that it is a Job that has done its work, and deleted itself. */
export function isPresumedDone({ selfDeleting }: Entry, { revisions }: Pick<Head, 'revisions'>): boolean {
  return selfDeleting === 'completed' || (selfDeleting === 'started' && revisions.at(-1)?.status === 'succeeded');
}

export type Status = Revision['status'] | 'interrupted' | 'deleting';

/** How an app stands, or how one of its revisions ended. It says nothing of present health. */
export function statusOf({ revisions, deleting }: Head, revision?: Revision): Status {
  const last = revisions.at(-1);
  if (!revision) return deleting ? 'deleting' : (last?.status ?? 'pending');
  return revision.status === 'pending' && revision !== last ? 'interrupted' : revision.status;
}
