// How a page talks to the server, and knows where it is.

export { type Action, useAction, useFailure } from './action.ts';
export { ApiProblem } from './problem.ts';
export { api, apiUrl, useApi } from './request.ts';
export { useConsent, useReview, useReviewedAction } from './review.ts';
export { type Scope, scopeOf, useScope } from './scope.ts';
export { whenReachable } from './scripts.ts';
export { useSession } from './session.ts';
export { type Stream, useStream } from './stream.ts';
