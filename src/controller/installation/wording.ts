// The engine's ways on speak of the command line's flags. A status speaks of fields and annotations.

import { annotations, withWaysOn } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';

export type Rewording = [pattern: RegExp, replacement: string];

const forEveryKind: Rewording[] = [
  [/--dangerous-allow-data-loss/, `the annotation ${annotations.allowDataLoss}: "true"`],
  [/ (and|then) (run the command|delete the app) again.*/, '; it is tried again by itself'],
];

/** Applies a kind's own rewordings, and those that hold for all. */
export function reworded(wayOn: string, own: readonly Rewording[]): string {
  return [...own, ...forEveryKind].reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), wayOn);
}

/** The same failure, without the ways on for which `reword` gives nothing. */
export function inTermsOf(reword: (wayOn: string) => string | undefined, error: unknown): unknown {
  if (!(error instanceof StrakeError)) return error;
  const waysOn = error.waysOn.flatMap((wayOn) => reword(wayOn) ?? []);
  return withWaysOn(error, waysOn);
}
