// The failures of changes that have no place on the page, as when their dialog was closed before the reply came.
import { useSyncExternalStore } from 'react';
import type { ApiProblem } from './problem.ts';

let failures: readonly ApiProblem[] = [];
const listeners = new Set<() => void>();

function keep(next: readonly ApiProblem[]): void {
  failures = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

const allBut = ({ message }: ApiProblem) => failures.filter((other) => other.message !== message);

export const reportFailure = (failure: ApiProblem) => keep([...allBut(failure), failure]);
export const dismissFailure = (failure: ApiProblem) => keep(allBut(failure));
export const dismissFailures = () => keep([]);
export const useUnshownFailures = () => useSyncExternalStore(subscribe, () => failures);
