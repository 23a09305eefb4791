// Between a repository's spec and the settings that its form shows.

import { carvel, type HelmRepository, helmKinds, type PackageRepository } from '../../api/index.ts';
import { type JsonObject, objectAt, parseDuration, StrakeError, stringAt } from '../../base/index.ts';
import { parseConstraints, parseImageRef, parseSource, parseUrl, showUrl } from '../../sources/index.ts';
import type { PackageKind } from '../catalog/index.ts';
import type { RepositoryForm, RepositorySettings, SourceType } from './wire.ts';

export type Repository = HelmRepository | PackageRepository;

export const repositoryTypes = { carvel: carvel.packageRepository, helm: helmKinds.helmRepository };
export const sourceTypes = ['helm', 'imgpkgBundle', 'image', 'git', 'http', 'inline'] as const satisfies SourceType[];

export const kindOf = (type: SourceType): PackageKind => (type === 'helm' ? 'helm' : 'carvel');

const urlKey = (type: SourceType) => (type === 'imgpkgBundle' ? 'image' : 'url');
const selectionKey = (type: SourceType) => (type === 'git' ? 'refSelection' : 'tagSelection');

/** The part of a spec that holds the address and the login. */
export function sourceOf({ spec }: Repository): { type: SourceType; source: JsonObject } {
  if (!('fetch' in spec)) return { type: 'helm', source: spec };
  const type = sourceTypes.find((type) => objectAt(spec.fetch, type)) ?? 'inline';
  return { type, source: objectAt(spec.fetch, type) ?? {} };
}

export function secretNameOf(repository: Repository): string | undefined {
  return stringAt(sourceOf(repository).source, 'secretRef', 'name');
}

export function settingsOf(repository: Repository): RepositorySettings {
  const { metadata, spec } = repository;
  const { type, source } = sourceOf(repository);
  return {
    name: metadata.name,
    type,
    url: shown(stringAt(source, urlKey(type)) ?? ''),
    ref: stringAt(source, 'ref'),
    constraints: stringAt(source, selectionKey(type), 'semver', 'constraints'),
    subPath: stringAt(source, 'subPath'),
    charts: 'charts' in spec ? spec.charts : undefined,
    skipTlsVerify: source.insecureSkipTLSVerify === true || undefined,
    syncPeriod: spec.syncPeriod,
    paused: spec.paused,
  };
}

/** The user of `ssh://git@host` is no secret, and an image's address cannot hold one. */
function shown(url: string): string {
  return /^ssh:\/\/[^:@/]*@/.test(url) || !url.includes('://') ? url : showUrl(url);
}

/** Throws if the controller could not make sense of it. What the form has no field for stays as it is in `live`. */
export function specOf(form: RepositoryForm, secretName: string | undefined, live?: Repository): JsonObject {
  const { type, syncPeriod } = form;
  const present = live && sourceOf(live);
  const before = present?.type === type ? present.source : {};
  const written = stringAt(before, urlKey(type));
  const url = written !== undefined && shown(written) === form.url ? written : checkedUrl(form);
  if (syncPeriod && !parseDuration(syncPeriod)) throw invalid('the sync period must be a duration, such as 10m or 1h');
  const timing = { syncPeriod: syncPeriod || undefined, paused: form.paused || undefined };
  const secretRef = secretName ? { name: secretName } : undefined;

  if (type === 'helm') {
    const charts = form.charts?.length ? form.charts : undefined;
    if (url.startsWith('oci://') && !charts) throw invalid('a registry has no index, so its charts must be named');
    return { ...before, ...timing, url, secretRef, charts, insecureSkipTLSVerify: form.skipTlsVerify || undefined };
  }
  const source =
    type === 'inline'
      ? { ...before, ...(form.files && { paths: form.files }) }
      : { ...before, [urlKey(type)]: url, secretRef, ...placeIn(form, before) };
  const fetch = JSON.parse(JSON.stringify({ [type]: source }));
  parseSource(fetch, { path: [] });
  return { ...live?.spec, ...timing, fetch };
}

function placeIn({ type, url, ref, constraints, subPath }: RepositoryForm, before: JsonObject): JsonObject {
  const folder = type === 'imgpkgBundle' ? {} : { subPath: subPath || undefined };
  if (type === 'http') return folder;
  if (constraints) parseConstraints(constraints);
  const semver = (constraints: string) => ({
    semver: { ...objectAt(before, selectionKey(type), 'semver'), constraints },
  });
  if (type === 'git') {
    if (!ref === !constraints) throw invalid('give either a ref, such as origin/main, or the tags to follow');
    return { ...folder, ref: ref || undefined, refSelection: constraints ? semver(constraints) : undefined };
  }
  const { tag, digest } = parseImageRef(url);
  if ((tag || digest) && constraints) throw invalid('an address with a tag or a digest cannot follow other tags');
  return { ...folder, tagSelection: tag || digest ? undefined : semver(constraints || '>0.0.0') };
}

function checkedUrl({ type, url }: RepositoryForm): string {
  if (type === 'inline') return '';
  if (!url) throw invalid('a repository needs an address');
  if (/^https?:\/\/[^/]*@/.test(url)) {
    throw invalid('an address is shown to all who see the repository, so give the login in its own fields');
  }
  if (type === 'helm') parseUrl(url, ['https', 'http', 'oci', 's3']);
  if (type === 'http') parseUrl(url, ['https', 'http']);
  return url;
}

function invalid(message: string): StrakeError {
  return new StrakeError(message, { code: 'invalid' });
}
