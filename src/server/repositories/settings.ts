// Between a repository's spec and the settings that its form shows.

import { carvel, helmKinds } from '../../api/index.ts';
import { type JsonObject, objectAt, parseDuration, StrakeError, stringAt } from '../../base/index.ts';
import { loginNameOf, type Repository, secretNameOf, sourceOf } from '../../installs/index.ts';
import { parseConstraints, parseImageRef, parseSource, parseUrl, showUrl } from '../../sources/index.ts';
import type { PackageKind } from '../catalog/index.ts';
import type { RepositoryForm, RepositoryRow, RepositorySettings, SourceType } from './wire.ts';

export const repositoryTypes = { carvel: carvel.packageRepository, helm: helmKinds.helmRepository };
export const sourceTypes = ['helm', 'imgpkgBundle', 'image', 'git', 'http', 'inline'] as const satisfies SourceType[];

export const kindOf = (type: SourceType): PackageKind => (type === 'helm' ? 'helm' : 'carvel');

const urlKey = (type: SourceType) => (type === 'imgpkgBundle' ? 'image' : 'url');
const selectionKey = (type: SourceType) => (type === 'git' ? 'refSelection' : 'tagSelection');

export function secretOf(repository: Repository): RepositoryRow['secret'] {
  const name = secretNameOf(repository);
  const own = loginNameOf(kindOf(sourceOf(repository).type), repository.metadata.name);
  return name ? { name, own: name === own } : undefined;
}

export function settingsOf(repository: Repository): RepositorySettings {
  const { metadata, spec } = repository;
  const { type, source, url = '' } = sourceOf(repository);
  return {
    name: metadata.name,
    type,
    url: shown(url),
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

/** Throws if the controller could not make sense of it. Of `live`, only the fields that the form has edited change. */
export function specOf(form: RepositoryForm, secretName: string | undefined, live?: Repository): JsonObject {
  const { type, syncPeriod } = form;
  const [stored, present] = [live && settingsOf(live), live && sourceOf(live)];
  const before = present?.type === type ? present.source : undefined;
  // Empty, false and absent are the same to a form.
  const textOf = (value: unknown) => String(value || '');
  const ifEdited = (keys: (keyof RepositorySettings)[], fields: () => JsonObject) =>
    before && keys.every((key) => textOf(form[key]) === textOf(stored?.[key])) ? {} : fields();

  const timing = {
    ...ifEdited(['syncPeriod'], () => ({ syncPeriod: syncPeriod ? checkedPeriod(syncPeriod) : undefined })),
    ...ifEdited(['paused'], () => ({ paused: form.paused || undefined })),
  };
  const access = {
    ...ifEdited(['url'], () => ({ [urlKey(type)]: checkedUrl(form) })),
    ...(secretName !== stringAt(before, 'secretRef', 'name') && {
      secretRef: secretName ? { name: secretName } : undefined,
    }),
  };
  if (type === 'helm') {
    const charts = form.charts?.length ? form.charts : undefined;
    if (form.url.startsWith('oci://') && !charts) throw invalid('a registry has no index, so its charts must be named');
    const trust = ifEdited(['skipTlsVerify'], () => ({ insecureSkipTLSVerify: form.skipTlsVerify || undefined }));
    return { ...before, ...timing, ...access, ...trust, ...ifEdited(['charts'], () => ({ charts })) };
  }
  const choice: (keyof RepositorySettings)[] = type === 'git' ? ['ref', 'constraints'] : ['url', 'constraints'];
  const source =
    type === 'inline'
      ? { ...before, ...(form.files && { paths: form.files }) }
      : {
          ...{ ...before, ...access },
          ...(type !== 'imgpkgBundle' && ifEdited(['subPath'], () => ({ subPath: form.subPath || undefined }))),
          ...(type !== 'http' && ifEdited(choice, () => versionChoiceOf(form, before))),
        };
  const fetch = JSON.parse(JSON.stringify({ [type]: source }));
  parseSource(fetch, { path: [] });
  return { ...live?.spec, ...timing, fetch };
}

function versionChoiceOf({ type, url, ref, constraints }: RepositoryForm, before: JsonObject | undefined): JsonObject {
  if (constraints) parseConstraints(constraints);
  const semver = (constraints: string) => ({
    semver: { ...objectAt(before, selectionKey(type), 'semver'), constraints },
  });
  if (type === 'git') {
    if (!ref === !constraints) throw invalid('give either a ref, such as origin/main, or the tags to follow');
    return { ref: ref || undefined, refSelection: constraints ? semver(constraints) : undefined };
  }
  const { tag, digest } = parseImageRef(url);
  if ((tag || digest) && constraints) throw invalid('an address with a tag or a digest cannot follow other tags');
  return { tagSelection: tag || digest ? undefined : semver(constraints || '>0.0.0') };
}

function checkedPeriod(text: string): string {
  if (!parseDuration(text)) throw invalid('the sync period must be a duration, such as 10m or 1h');
  return text;
}

function checkedUrl({ type, url }: RepositoryForm): string {
  if (type === 'inline') return '';
  if (!url) throw invalid('a repository needs an address');
  if (/^(https?|oci|s3):\/\/[^/]*@/i.test(url)) {
    throw invalid('an address is shown to all who see the repository, so give the login in its own fields');
  }
  if (type === 'helm') parseUrl(url, ['https', 'http', 'oci', 's3']);
  if (type === 'http') parseUrl(url, ['https', 'http']);
  return url;
}

function invalid(message: string): StrakeError {
  return new StrakeError(message, { code: 'invalid' });
}
