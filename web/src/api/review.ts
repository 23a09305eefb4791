import { useState } from 'react';
import { useAction } from './action.ts';
import { ApiProblem } from './problem.ts';
import { useApi } from './request.ts';

/**
 * The plan of a change. It is read once, and again only when asked: what the user has read must not be replaced unnoticed.
 * It has no `data` while it is being read or has failed, so that nothing is confirmed then.
 */
export function useReview<Plan extends { digest: string }>(path: string | undefined, body?: unknown) {
  const { data, error, isFetching, refetch } = useApi<Plan>(path, { body, gcTime: 0, staleTime: 'static' });
  return { data: error || isFetching ? undefined : data, error: isFetching ? null : error, refetch };
}

/** A change that is sent with the digest of its review. If the server finds that stale, the review is read again. */
export function useReviewedAction<Reply>(
  review: { data?: { digest: string }; refetch(): Promise<unknown> },
  act: (digest: string | undefined) => Promise<Reply>,
  onSuccess: (reply: Reply) => unknown,
) {
  const actOnReview = () =>
    act(review.data?.digest).catch(async (error) => {
      if (error instanceof ApiProblem && error.code === 'stale') await review.refetch();
      throw error;
    });
  return useAction(actOnReview, onSuccess);
}

/** A box to tick. The tick counts only for the plan that was shown when it was made. */
export function useConsent(plan: { digest: string } | undefined) {
  const [given, setGiven] = useState<string>();
  const checked = given !== undefined && given === plan?.digest;
  return { checked, onChange: () => setGiven(checked ? undefined : plan?.digest) };
}
