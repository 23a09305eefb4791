import { StrakeError } from '../../base/index.ts';
import {
  compareVersions,
  highest,
  holds,
  parseVersion,
  refuseLongRange,
  release,
  releaseAfter,
  type Version,
} from './version.ts';

export interface VersionSelection {
  constraints?: string;
  /** Absent: no prereleases. Without identifiers: all. With them: those that have one as a dot-separated part. */
  prereleases?: { identifiers?: readonly string[] };
}

type Test = (version: Version) => boolean;

/** Reads constraints in Carvel's notation: a space means and, `||` means or. None admit every version. */
export function parseConstraints(constraints = ''): Test {
  if (constraints.trim() === '') return () => true;
  refuseLongRange(constraints);
  const alternatives = constraints.split('||').map((alternative) => {
    const terms = alternative
      .trim()
      .replace(/([<>=!])\s+/g, '$1')
      .split(/\s+/);
    return terms.map((term) => parseTerm(term, constraints));
  });
  return (version) => alternatives.some((tests) => tests.every((test) => test(version)));
}

function parseTerm(term: string, constraints: string): Test {
  const [, operator = '', operand = ''] = /^(==|!=|>=|<=|[=!<>])?(.*)$/.exec(term) ?? [];
  const exact = parseVersion(operand);
  if (exact) return (version) => holds(operator, compareVersions(version, exact));
  if (!/^\d+\.(x|x\.x|\d+\.x)$/.test(operand)) {
    throw new StrakeError(`'${term}' in the constraints '${constraints}' is not a comparison with a version`, {
      code: 'invalid',
      waysOn: [
        'write whole versions without a v, such as ">=1.2.0 <2.0.0", or a wildcard such as 1.2.x; ^, ~, * and commas do not work here',
      ],
    });
  }
  const numbers = operand
    .split('.')
    .filter((part) => part !== 'x')
    .map(BigInt);
  const [first, next] = [release(numbers), releaseAfter(numbers)];
  return (version) =>
    holds(operator, compareVersions(version, first) < 0 ? -1 : Number(compareVersions(version, next) >= 0));
}

/** The highest of `candidates` by Carvel's rules, as it was written. What is not a version is passed over. */
export function selectVersion(
  candidates: Iterable<string>,
  { constraints, prereleases }: VersionSelection,
): string | undefined {
  const matches = parseConstraints(constraints);
  const identifiers = prereleases?.identifiers ?? [];
  const admitted = ({ prerelease }: Version) =>
    prerelease.length === 0 ||
    (prereleases && (identifiers.length === 0 || prerelease.some((part) => identifiers.includes(part))));
  return highest(candidates, (text) => {
    const version = parseVersion(text.replace(/^v/, ''));
    return version && admitted(version) && matches(version) ? version : undefined;
  });
}

/** As `selectVersion`, with an error that shows what there was to choose from. */
export function selectTag(tags: readonly string[], selection: VersionSelection, what: string): string {
  const tag = selectVersion(tags, selection);
  if (tag !== undefined) return tag;
  const newest = selectVersion(tags, { prereleases: {} });
  const prerelease = selectVersion(tags, { ...selection, prereleases: {} });
  throw new StrakeError(`no tag of ${what} satisfies '${selection.constraints ?? ''}'`, {
    code: 'not-found',
    details: [newest ? `the highest version is ${newest}` : 'no tag is a semantic version'],
    waysOn: prerelease ? [`add "prereleases: {}" to admit ${prerelease}`] : [],
  });
}
