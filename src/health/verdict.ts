/** Whether an object is usable. */
export type Verdict =
  | { state: 'ready' }
  /**
   * `faulty`: something has gone wrong, and may pass.
   * `unblocks`: later changes may start although this one is still waited for.
   */
  | { state: 'waiting'; cause: string; faulty?: boolean; unblocks?: boolean }
  /** Nothing works on it, by intent: it is paused, or its operator is simulated. A wait ends with a warning. */
  | { state: 'idle'; cause: string }
  /** A failure that cannot heal. It ends a wait at once. */
  | { state: 'failed'; cause: string };

export const ready: Verdict = { state: 'ready' };

export function waiting(cause: string): Verdict {
  return { state: 'waiting', cause };
}

export function faulty(cause: string): Verdict {
  return { state: 'waiting', cause, faulty: true };
}

export function idle(cause: string): Verdict {
  return { state: 'idle', cause };
}

export function failed(cause: string): Verdict {
  return { state: 'failed', cause };
}

export function isFaulty(verdict: Verdict): boolean {
  return verdict.state === 'failed' || (verdict.state === 'waiting' && verdict.faulty === true);
}

/** The verdict that tells most of what is amiss, and among equals the first. */
export function worstOf(verdicts: readonly Verdict[]): Verdict {
  return (
    verdicts.find(({ state }) => state === 'failed' || state === 'idle') ??
    verdicts.find(isFaulty) ??
    verdicts.find(({ state }) => state === 'waiting') ??
    ready
  );
}

/** `error`: it could not be worked out, most often because a field is not there yet. `broken`: it never will be. */
export type CheckResult = { holds: boolean; error?: string } | { broken: string; tooSlow?: boolean };
