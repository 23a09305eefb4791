/** Where the regular expressions of a kapp Config run. */
export interface RegexEvaluator {
  /** The texts in which a pattern in Go's syntax finds a match. Undefined for a pattern that is not valid. */
  matchRegex(pattern: string, texts: string[]): Promise<string[] | undefined>;
}

/** Evaluates on the calling thread. The library is loaded only for a Config that needs it. */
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
