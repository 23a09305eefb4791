// Which versions a source has to offer, and which of them it asks for.
import { StrakeError } from '../../base/index.ts';
import type { SourceContext } from '../context.ts';
import { showUrl } from '../net/url.ts';
import { parseImageRef } from '../oci/reference.ts';
import type { BundleSource, ChartRepository, ChartSource, GitSource, ImageSource, Source } from '../source.ts';
import { selectChartVersion } from './helm-range.ts';
import { selectVersion, type VersionSelection } from './selection.ts';
import { parseLooseVersion } from './version.ts';

export interface Published {
  type: 'chart' | 'bundle' | 'image' | 'git';
  /** Without a login or a version. */
  address: string;
  /** The one version, tag or branch that the source names. */
  named?: string;
  /** The range that it names instead. */
  range?: string;
  list(context: SourceContext): Promise<string[]>;
  /** The one among `versions` that a fetch would take. */
  select(versions: readonly string[]): string | undefined;
}

/** Undefined for a source that is one file, such as a download, and so has no other versions. */
export function publishedAt(source: Source): Published | undefined {
  if (source.kind === 'helmChart') return publishedChart(source);
  if (source.kind === 'git') return publishedInGit(source);
  return source.kind === 'image' || source.kind === 'imgpkgBundle' ? publishedImage(source) : undefined;
}

/** `REPOSITORY/NAME`, the same however many slashes the repository's address ends in. */
export function chartAt(repository: string, name: string | undefined): string {
  return `${repository.replace(/(?<!\/)\/+$/, '')}/${name}`;
}

/** Whether a chart's version field names one version. `1.2` is a range to Helm. */
export function isExactVersion(text: string): boolean {
  return /^v?\d+\.\d+\.\d/.test(text) && parseLooseVersion(text) !== undefined;
}

function publishedChart(source: ChartSource): Published | undefined {
  if (source.from === 'repository') return inRepository(source.repository, source.name, source.version);
  if (source.from !== 'url') return undefined;
  const [, url, name = '', tag, digest] = /^(oci:\/\/.*)\/([^/:@]+)(?::([^/@]+))?(?:@([^/]+))?$/.exec(source.url) ?? [];
  return url ? inRepository({ ...source, url }, name, tag?.replaceAll('_', '+') ?? digest) : undefined;
}

function inRepository(repository: ChartRepository, name: string, version = ''): Published {
  const url = chartAt(repository.url, name);
  const isDigest = version.includes(':');
  return {
    type: 'chart',
    address: showUrl(url),
    ...(isExactVersion(version) ? { named: version } : !isDigest && { range: version || '*' }),
    select: (versions) => (isDigest ? undefined : selectChartVersion(versions, version)),
    async list(context) {
      if (url.startsWith('oci://'))
        return (await import('../helm/registry-chart.ts')).listRegistryChartVersions({ ...repository, url }, context);
      const { charts } = await (await import('../helm/repository.ts')).readChartIndex(repository, context);
      const entries = charts.get(name);
      if (!entries) throw new StrakeError(`${showUrl(repository.url)} has no chart ${name}`, { code: 'not-found' });
      return entries.map((entry) => entry.version);
    },
  };
}

function publishedImage(source: ImageSource | BundleSource): Published {
  const ref = parseImageRef(source.image);
  return {
    type: source.kind === 'image' ? 'image' : 'bundle',
    address: `${ref.registry}/${ref.repository}`,
    ...byTag(ref.tag ?? (ref.digest || source.tagSelection ? undefined : 'latest'), source.tagSelection),
    async list(context) {
      const [{ listTags }, { openRepository }] = await Promise.all([
        import('../oci/manifests.ts'),
        import('../oci/repository.ts'),
      ]);
      return listTags(await openRepository(ref, source, context));
    },
  };
}

function publishedInGit(source: GitSource): Published {
  return {
    type: 'git',
    address: showUrl(source.url),
    ...byTag(source.ref ?? (source.refSelection ? undefined : 'HEAD'), source.refSelection),
    list: async (context) => (await import('../git/git-source.ts')).listGitTags(source, context),
  };
}

function byTag(named: string | undefined, selection?: VersionSelection): Pick<Published, 'named' | 'range' | 'select'> {
  if (named || !selection) return { named, select: () => named };
  return { range: selection.constraints || '*', select: (tags) => selectVersion(tags, selection) };
}
