/** Where an app's regular expressions run. */
export interface RegexEvaluator {
  /** The texts in which a pattern in Go's syntax finds a match. Undefined for a pattern that is not valid. */
  matchRegex(pattern: string, texts: string[]): Promise<string[] | undefined>;
}

/** Evaluates on the calling thread. The library is loaded only for an app that needs it. */
export const localRegexEvaluator: RegexEvaluator = {
  async matchRegex(pattern, texts) {
    const { RE2JS, RE2JSException } = await import('re2js');
    try {
      const compiled = RE2JS.compile(pattern);
      return texts.filter((text) => compiled.matcher(text).find());
    } catch (error) {
      if (error instanceof RE2JSException) return undefined;
      throw error;
    }
  },
};

export type Matches = (pattern: string, text: string) => boolean;

/**
 * Lets a pure function use regular expressions that run elsewhere. It is called once to learn what it asks, which must
 * not depend on the answers, and again with them.
 */
export async function withMatches<Result>(
  compute: (matches: Matches) => Result,
  { matchRegex }: RegexEvaluator = localRegexEvaluator,
): Promise<Result> {
  const asked = new Map<string, Set<string>>();
  const result = compute((pattern, text) => {
    asked.set(pattern, (asked.get(pattern) ?? new Set<string>()).add(text));
    return true;
  });
  if (asked.size === 0) return result;
  const matching = new Map<string, Set<string>>();
  for (const [pattern, texts] of asked) matching.set(pattern, new Set(await matchRegex(pattern, [...texts])));
  return compute((pattern, text) => matching.get(pattern)?.has(text) ?? false);
}
