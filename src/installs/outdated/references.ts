// The versions behind what a user names with --chart or -f, asked for with that user's logins.
import { publishedAt } from '../../sources/index.ts';
import { type ChartReference, chartSourceFor, inHelmRepository } from '../inputs/chart.ts';
import { isAddress } from '../inputs/files.ts';
import type { InputOptions } from '../inputs/options.ts';
import { parseReference } from '../inputs/references.ts';
import { withLogin } from '../inputs/repository-logins.ts';
import { sourceContextOf } from '../inputs/source-context.ts';
import { type Versioned, versionedAt } from './compare.ts';

/** For a chart that is not on this machine. Undefined for an archive's own address. */
export function versionedChart(
  given: ChartReference,
  present: string | undefined,
  options: InputOptions,
): Versioned | undefined {
  const wanted = given.repository || isAddress(given.reference) ? given : inHelmRepository(given);
  const { access, sources } = withLogin(wanted, sourceContextOf(options), options);
  const inGit = isAddress(wanted.reference) ? parseReference(wanted.reference).source : undefined;
  // The version of a chart in git is that of its Chart.yaml, which need not be its tag.
  const [published, version] =
    inGit?.kind === 'git'
      ? [publishedAt({ ...inGit, ...access })]
      : [publishedAt(chartSourceFor(wanted, access)), present];
  return published && versionedAt(published, version, sources);
}

/** Undefined for a plain download. */
export function versionedAddress(
  address: string,
  present: string | undefined,
  options: InputOptions,
): Versioned | undefined {
  const published = publishedAt(parseReference(address).source);
  return published && versionedAt(published, present, sourceContextOf(options));
}
