// Advice that depends on who reads it. The engine says "adopt"; each front end words that as its flag, annotation or field.

export type RemedyKind =
  | 'adopt'
  /** `value` is the app that holds the objects, as `namespace/name`. */
  | 'adoptFrom'
  | 'allowDataLoss'
  | 'allowEmpty'
  | 'createNamespace'
  /** `value` is the namespace that is not mapped. */
  | 'mapNamespace'
  | 'dropUnknownFields'
  | 'skipCrds'
  | 'waitLonger'
  | 'retry'
  | 'clusterLogin'
  | 'chartLogin'
  /** `value` is the source's Secret, which lacks the login. */
  | 'sourceLogin';

/** A way on that reads "GOAL HOW; CAVEAT", where only the front end knows HOW. */
export type Remedy = { kind: RemedyKind; goal: string; value?: string; caveat?: string };

/** Text is advice that reads the same everywhere. */
export type WayOn = string | Remedy;

/** How one front end offers each remedy, such as `with --existing adopt`. Undefined leaves out one that it lacks. */
export type Wording = Record<RemedyKind, string | ((value: string) => string) | undefined>;

export function wordWaysOn(waysOn: readonly WayOn[], wording: Wording): string[] {
  return waysOn.flatMap((wayOn) => {
    if (typeof wayOn === 'string') return wayOn;
    const { kind, goal, value = '', caveat } = wayOn;
    const how = wording[kind];
    if (how === undefined) return [];
    return `${goal} ${typeof how === 'string' ? how : how(value)}${caveat ? `; ${caveat}` : ''}`;
  });
}
