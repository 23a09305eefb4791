// How a page talks to the server, and knows where it is.
export { ApiProblem } from './problem.ts';
export { api, apiUrl, useAction, useApi, useReviewedAction } from './request.ts';
export { type Scope, scopeOf, useScope } from './scope.ts';
export { useSession } from './session.ts';
export { type Stream, useStream } from './stream.ts';
