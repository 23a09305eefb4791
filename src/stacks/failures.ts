import { counted, errorAbout, groupBy, messageOf, StrakeError } from '../base/index.ts';
import { combined } from '../deploy/index.ts';

/** What went wrong with one app, or with a target as a whole. */
export interface Failure {
  target: string;
  app?: string;
  error: unknown;
}

/** One error for all. What is wrong on several targets in the same way is said once. `notes` follow its details. */
export function errorOf(failures: readonly Failure[], notes: readonly string[] = []): unknown {
  const unexplained = failures.find(({ error }) => !(error instanceof StrakeError) || error.code === 'canceled');
  if (unexplained) return unexplained.error;
  const alike = groupBy(failures, ({ app, error }) =>
    JSON.stringify([app, messageOf(error), { ...(error as object) }]),
  );
  const errors = [...alike.values()].map((same) => {
    const targets = same.map(({ target }) => target).join(', ');
    const { app, error } = same[0] ?? {};
    return errorAbout(app ? `${app} on ${targets}` : `the target ${targets}`, error) as StrakeError;
  });
  const error = combined(errors, `the stack has ${counted(errors.length, 'failure')}`);
  return new StrakeError(error.message, { ...error, details: [...error.details, ...notes], cause: error.cause });
}
