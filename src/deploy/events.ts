import type { Key } from '../manifest/index.ts';
import type { LeaseHolder } from './record/lease.ts';

/** One thing that a run does to one object. `release` leaves it standing, no longer the app's. */
export interface Change {
  key: Key;
  action: 'create' | 'update' | 'adopt' | 'delete' | 'release';
  /** Why, where the manifests alone do not show it. */
  reason?: string;
  /** The object that is there is deleted, and made anew. */
  replaces?: boolean;
  /** The claims, volumes and other holders of data that are lost by it. */
  data?: Key[];
}

/** Facts about a run. The terminal, an App's status and the dashboard each make their own sentences of them. */
export type DeployEvent =
  /** Another run is writing; this one waits its turn. */
  | { type: 'locked'; holder: LeaseHolder; since: number }
  | { type: 'planned'; changes: Change[]; unchanged: number }
  /** Work begins on `total` objects. Each that succeeds ends with a `done`. */
  | { type: 'started'; total: number }
  | { type: 'applied'; key: Key; action: 'create' | 'update' | 'adopt' | 'replace' }
  | { type: 'deleted'; key: Key }
  | { type: 'left'; key: Key; reason: string }
  /** Sent when a wait begins, and again whenever its cause or its details change. */
  | { type: 'waiting'; key: Key; since: number; cause: string; details: string[] }
  | { type: 'ready'; key: Key }
  | { type: 'done'; key: Key }
  | { type: 'warning'; message: string };

export type Emit = (event: DeployEvent) => void;

export type Waiting = Extract<DeployEvent, { type: 'waiting' }>;

/** Where a run stands, from its events. */
export class Progress {
  total = 0;
  done = 0;
  readonly waits = new Map<Key, Waiting>();

  note(event: DeployEvent): void {
    if (event.type === 'started') Object.assign(this, { total: event.total, done: 0 });
    if (event.type === 'done') this.done++;
    if (event.type === 'waiting') this.waits.set(event.key, event);
    else if ('key' in event) this.waits.delete(event.key);
  }
}
