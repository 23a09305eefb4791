import { StrakeError } from '../../base/index.ts';
import {
  comparePrecedence,
  highest,
  holds,
  parseLooseVersion,
  refuseLongRange,
  release,
  releaseAfter,
  type Version,
} from './version.ts';

interface Term {
  test(version: Version): boolean;
  namesPrerelease: boolean;
}

/** Reads a range in Helm's notation. An alternative admits prereleases only if one of its terms names one. */
export function parseHelmRange(range: string): (version: Version) => boolean {
  refuseLongRange(range);
  const alternatives = range.split('||').map((alternative) =>
    (alternative.trim() || '*')
      .split(/\s+/)
      .join(' ')
      .replace(/(?<![^ ,])([^ ,]+) - ([^ ,]+)/g, '>=$1 <=$2')
      .replace(/([<>=~^]) /g, '$1')
      .split(/[ ,]+/)
      .map((term) => parseTerm(term, range)),
  );
  const admits = (terms: Term[], version: Version) =>
    (version.prerelease.length === 0 || terms.some((term) => term.namesPrerelease)) &&
    terms.every((term) => term.test(version));
  return (version) => alternatives.some((terms) => admits(terms, version));
}

function parseTerm(term: string, range: string): Term {
  const [, operator = '', core = '', suffix = ''] =
    /^(!=|>=|=>|<=|=<|~>|[=<>~^])?v?([\dxX*.]+)([-+].*)?$/.exec(term) ?? [];
  const written =
    /^(\d+|[xX*])(\.(\d+|[xX*])){0,2}$/.test(core) && parseLooseVersion(core.replace(/[xX*]/g, '0') + suffix);
  if (!written) {
    throw new StrakeError(`'${range}' is neither a chart version nor a range`, {
      code: 'invalid',
      waysOn: ['write a version such as 1.2.3, or a range such as ^1.2, ~1.2.3, 1.x or ">=1.0.0 <2.0.0"'],
    });
  }
  // The numbers before the first wildcard or gap.
  const given = (/^\d+(\.\d+)*/.exec(core)?.[0].split('.') ?? []).map(BigInt);
  const first = { ...release(given), prerelease: written.prerelease };
  /** Where a version lies against everything from `first` on that starts with `prefix`. */
  const place = (version: Version, prefix: readonly bigint[]) => {
    if (comparePrecedence(version, first) < 0) return -1;
    return Number(prefix.length > 0 && comparePrecedence(release(version.numbers), releaseAfter(prefix)) >= 0);
  };
  const test = (version: Version) => {
    if (operator === '^')
      return place(version, given.slice(0, given.findIndex((number) => number > 0n) + 1 || 3)) === 0;
    // Helm takes a prerelease of 1.0.0 to be in `1.x` here, and any prerelease to be outside `1.2.x`.
    if (operator === '!=' && (given.length === 1 || given.length === 2)) {
      const isOtherPrerelease = given.length === 2 && version.prerelease.join() !== first.prerelease.join();
      return isOtherPrerelease || given.some((number, index) => number !== version.numbers[index]);
    }
    if (operator.startsWith('~')) return place(version, core === '0.0.0' ? [] : given.slice(0, 2)) === 0;
    return holds(operator, given.length === 3 ? comparePrecedence(version, first) : place(version, given));
  };
  return { test, namesPrerelease: written.prerelease.length > 0 };
}

/** The version that is written exactly as `range`, else the highest in it. No range means the latest release. */
export function selectChartVersion(candidates: Iterable<string>, range = ''): string | undefined {
  const versions = [...candidates];
  if (range && versions.includes(range)) return range;
  const matches = parseHelmRange(range);
  return highest(versions, (text) => {
    const version = parseLooseVersion(text);
    return version && matches(version) ? version : undefined;
  });
}
