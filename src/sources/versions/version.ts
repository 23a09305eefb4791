import { StrakeError } from '../../base/index.ts';

export interface Version {
  /** Major, minor and patch. */
  numbers: readonly bigint[];
  prerelease: readonly string[];
  build: readonly string[];
}

const parts = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const loose = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${parts}))?(?:\+(${parts}))?$`);
const isNumber = (part: string) => /^\d+$/.test(part);

/** As Helm reads a version: `v1.2.3`, `1.2` and `1` pass too. */
export function parseLooseVersion(text: string): Version | undefined {
  const [, major, minor = '0', patch = '0', prerelease, build] = (text.length <= 256 && loose.exec(text)) || [];
  if (major === undefined) return undefined;
  return {
    numbers: [major, minor, patch].map(BigInt),
    prerelease: prerelease?.split('.') ?? [],
    build: build?.split('.') ?? [],
  };
}

/** Strict semver: three numbers, no `v`, no leading zeros. */
export function parseVersion(text: string): Version | undefined {
  const version = /^((0|[1-9]\d*)\.){2}(0|[1-9]\d*)($|[-+])/.test(text) ? parseLooseVersion(text) : undefined;
  return version?.prerelease.some((part) => /^0\d+$/.test(part)) ? undefined : version;
}

/** Semver's own order, in which build metadata does not count. */
export function comparePrecedence(a: Version, b: Version): number {
  for (const [index, number] of a.numbers.entries()) {
    const order = compare(number, b.numbers[index] ?? 0n);
    if (order !== 0) return order;
  }
  if (a.prerelease.length === 0 || b.prerelease.length === 0) return compare(b.prerelease.length, a.prerelease.length);
  return compareParts(a.prerelease, b.prerelease);
}

/** Carvel's order, in which build metadata counts: `1.0.0 < 1.0.0+a.2 < 1.0.0+a.10`. */
export function compareVersions(a: Version, b: Version): number {
  return comparePrecedence(a, b) || compareParts(a.build, b.build);
}

function compareParts(left: readonly string[], right: readonly string[]): number {
  for (const [index, a] of left.entries()) {
    const b = right[index];
    if (b === undefined) return 1;
    const order =
      isNumber(a) && isNumber(b)
        ? compare(BigInt(a), BigInt(b))
        : Number(isNumber(b)) - Number(isNumber(a)) || compare(a, b);
    if (order !== 0) return order;
  }
  return compare(left.length, right.length);
}

function compare<Value extends bigint | number | string>(a: Value, b: Value): number {
  return a < b ? -1 : Number(a > b);
}

/** The candidate with the highest version, among those that `admit` gives one for. */
export function highest(
  candidates: Iterable<string>,
  admit: (text: string) => Version | undefined,
): string | undefined {
  let best: { text: string; version: Version } | undefined;
  for (const text of candidates) {
    const version = admit(text);
    if (version && (!best || compareVersions(version, best.version) > 0)) best = { text, version };
  }
  return best?.text;
}

/** The highest version, as it was written. Nobody is nudged towards a prerelease who has not asked for one. */
export function newestOf(candidates: Iterable<string>, { prereleases = false } = {}): string | undefined {
  return highest(candidates, (text) => {
    const version = parseLooseVersion(text);
    return prereleases || version?.prerelease.length === 0 ? version : undefined;
  });
}

/** False unless both are versions. */
export function isNewer(text: string, than: string): boolean {
  const [a, b] = [parseLooseVersion(text), parseLooseVersion(than)];
  return a !== undefined && b !== undefined && compareVersions(a, b) > 0;
}

export function release(numbers: readonly bigint[]): Version {
  return { numbers: [0, 1, 2].map((index) => numbers[index] ?? 0n), prerelease: [], build: [] };
}

/** The first release after all that start with these numbers: 1.3.0 for 1.2. */
export function releaseAfter(numbers: readonly bigint[]): Version {
  return release(numbers.map((number, index) => (index === numbers.length - 1 ? number + 1n : number)));
}

/** Whether an operator holds for a version that lies below (negative), in (zero) or above (positive) its operand. */
export function holds(operator: string, order: number): boolean {
  if (operator.startsWith('!')) return order !== 0;
  if (order === 0) return operator === '' || operator.includes('=');
  return operator.includes(order < 0 ? '<' : '>');
}

const longestRange = 1024;

/** Refuses a very long range, since each of its terms is tried on each of thousands of versions. */
export function refuseLongRange(range: string): void {
  if (range.length <= longestRange) return;
  throw new StrakeError(`a range of versions may have up to ${longestRange} characters`, { code: 'limit' });
}
