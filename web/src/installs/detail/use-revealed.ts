import { useState } from 'react';
import { useApi } from '../../api/index.ts';
import { unkept } from './parts.tsx';

const checkEveryMs = 3000;

/** Something secret, which is read when it is asked for. It is hidden again once the cluster has something else. */
export function useRevealed<Reply>(path: string) {
  const [state, setState] = useState<'hidden' | 'shown' | 'changed'>('hidden');
  const [first, setFirst] = useState<string>();
  const isShown = state === 'shown';
  const options = { ...unkept, refetchInterval: checkEveryMs, refetchOnWindowFocus: true };
  const { data, error, isLoading } = useApi<Reply>(isShown ? path : undefined, options);
  const now = JSON.stringify(data);
  if (data !== undefined && first === undefined) setFirst(now);
  else if (data !== undefined && now !== first) setState('changed');
  return {
    ...{ error, isLoading, isShown },
    // What cannot be checked may be out of date.
    data: error ? undefined : data,
    hasChanged: state === 'changed',
    toggle() {
      setFirst(undefined);
      setState(isShown ? 'hidden' : 'shown');
    },
  };
}
