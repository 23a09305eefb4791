/** Labels or annotations, less those whose keys match. */
export function without(marks: Record<string, string> = {}, pattern: RegExp): Record<string, string> {
  return Object.fromEntries(Object.entries(marks).filter(([key]) => !pattern.test(key)));
}
