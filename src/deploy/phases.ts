import type { LiveObject, Manifest } from '../manifest/index.ts';

/** An object that is made for what it does at one point of a run. It is no part of the app, and is never repaired. */
export interface Hook extends Manifest {
  /** What messages call it: `pre-install hook`. */
  role: string;
  /** One that an earlier run left is deleted first. Otherwise it is updated, unless it is a Job or a Pod. */
  recreate: boolean;
  /** Once every hook of its phase has run. */
  deleteOnSuccess: boolean;
  deleteOnFailure: boolean;
  /** The present revision has the same, so a diff only names it. */
  unchanged?: boolean;
}

export interface Prerequisite extends Manifest {
  /** For a CRD: the live one, which the caller has found safe to upgrade to this. */
  upgrades?: LiveObject;
}

export type HookPhase = 'before' | 'after';

/** What a run does besides its work on the app's own objects. All of it is planned, and can fail, before any write. */
export interface Phases {
  /** Made first, where they are absent. They belong to nobody: they are never recorded or deleted. */
  prerequisites?: readonly Prerequisite[];
  /** Hooks run one at a time, in this order. A Job or a Pod must finish. */
  before?: readonly Hook[];
  /** These follow the writing of the app's objects, and come before any prune. */
  after?: readonly Hook[];
  /** The hooks that a fresh install would leave standing, whether or not this run runs them. None of them is pruned. */
  lasting?: readonly Manifest[];
  /** Holds `after` back until the objects are healthy. */
  afterHealthy?: boolean;
  /** The hooks that Helm ran for this app before it was taken over, as `Kind/name`. They may have left objects. */
  helmHooks?: readonly string[];
}

export interface HookRun {
  hook: Hook;
  startedAt: number;
  endedAt: number;
  succeeded: boolean;
}

/** Another tool's account of a run. Each call is made under the app's lease, and may be made twice. */
export interface Journal {
  /** After the intent is stored, and before any object is written. */
  begin(signal: AbortSignal): Promise<void>;
  /** After the last hook of a phase, or the one that failed. */
  noteHooks(phase: HookPhase, runs: readonly HookRun[], signal: AbortSignal): Promise<void>;
  succeed(signal: AbortSignal): Promise<void>;
  fail(error: unknown, signal: AbortSignal): Promise<void>;
}
