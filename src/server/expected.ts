import type { Failure } from '../api/index.ts';
import { failureOf } from '../api/index.ts';
import { StrakeError } from '../base/index.ts';
import { pageWording } from './http/problem.ts';

/** A failure that a page shows beside what did work. A bug, or the end of the request, is thrown on. */
export function expected(error: unknown): Failure {
  if (error instanceof StrakeError && error.code !== 'canceled') return failureOf(error, pageWording);
  throw error;
}
