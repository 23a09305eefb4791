import { wordWaysOn } from '../../src/base/index.ts';
import { flagWording } from '../../src/cli/wording.ts';

/** The error that a promise rejects with, and all of its text as the command line would word it. */
export async function failure(promise) {
  const error = await promise.then(
    () => Promise.reject(new Error('expected a failure')),
    (thrown) => thrown,
  );
  return Object.assign(error, {
    text: [error.message, ...(error.details ?? []), ...wordWaysOn(error.waysOn ?? [], flagWording)].join('\n'),
  });
}
