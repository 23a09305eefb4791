import { canonicalJson, formatPosition, StrakeError, uniqueBy } from '../base/index.ts';

/** One error for several, so that a user can mend them all before the next try. */
export function combined(errors: readonly StrakeError[], summary: string): StrakeError {
  const [first] = errors;
  if (first && errors.length === 1) return first;
  return new StrakeError(summary, {
    code: first?.code ?? 'invalid',
    details: errors.flatMap(({ at, message, details }) => [
      at ? `${formatPosition(at)}: ${message}` : message,
      ...details.map((detail) => `  ${detail}`),
    ]),
    waysOn: uniqueBy(
      errors.flatMap(({ waysOn }) => waysOn),
      canonicalJson,
    ).slice(0, 6),
    cause: first,
  });
}
