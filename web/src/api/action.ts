import { type UseMutationResult, useMutation } from '@tanstack/react-query';
import { useLayoutEffect, useRef, useState } from 'react';
import type { ApiProblem } from './problem.ts';
import { refreshReads } from './query-client.ts';
import { reportFailure } from './unshown-failures.ts';

export interface Action<Input = void, Reply = unknown>
  extends Pick<UseMutationResult<Reply, ApiProblem, Input>, 'data' | 'error' | 'isPending' | 'isSuccess' | 'reset'> {
  /** Does nothing while the call before it is under way. */
  mutate(input: Input): void;
  /** The parts of the page that show its failure just now. */
  outlets: Set<symbol>;
}

/**
 * A change. Once it has succeeded, all that was read with a GET is read again. It is under way until `onSuccess` is done
 * too, so return the promise of a navigation. A failure that no `useFailure` shows goes to the corner of the window.
 */
export function useAction<Input = void, Reply = unknown>(
  act: (input: Input) => Promise<Reply>,
  onSuccess?: (reply: Reply, input: Input) => unknown,
): Action<Input, Reply> {
  const [outlets] = useState(() => new Set<symbol>());
  // `isPending` changes only with the next render, which a second click can come before.
  const isUnderWay = useRef(false);
  const { mutate, data, error, isPending, isSuccess, reset } = useMutation({
    mutationFn: act,
    onSuccess(reply, input) {
      refreshReads();
      return onSuccess?.(reply, input);
    },
    onError(failure) {
      if (outlets.size === 0) reportFailure(failure);
    },
    onSettled() {
      isUnderWay.current = false;
    },
  });
  return {
    ...{ data, error, isPending, isSuccess, reset, outlets },
    mutate(input) {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      mutate(input);
    },
  };
}

/** How an action failed, for a part of the page that shows it in place. */
export function useFailure(action: Pick<Action, 'error' | 'outlets'> | undefined): ApiProblem | undefined {
  const outlets = action?.outlets;
  useLayoutEffect(() => {
    const outlet = Symbol();
    outlets?.add(outlet);
    return () => void outlets?.delete(outlet);
  }, [outlets]);
  return action?.error ?? undefined;
}
