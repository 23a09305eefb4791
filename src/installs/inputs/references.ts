import { StrakeError } from '../../base/index.ts';
import { parseImageRef, pathWithin, type Resolved, type Source } from '../../sources/index.ts';
import { isArchiveName } from './files.ts';
import type { InputSource } from './options.ts';

/** What an address given to `-f` stands for. */
export interface Reference {
  source: Source;
  /** The file or folder to deploy, within what is fetched. */
  subPath: string;
  /** The address without any login or query, for messages. */
  name: string;
}

const forgeRepository =
  /^https:\/\/(?:[^/]*@)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)\/[^/]+\/[^/]+\/?$/;

/** Reads `ADDRESS[//SUB-PATH][?ref=REF]`, the form that kustomize and Terraform use, and Docker's `#REF:SUB-PATH`. */
export function parseReference(text: string): Reference {
  const [, forced, scheme = '', path = '', query = '', fragment = ''] =
    /^(git::|git\+)?([a-z][a-z\d]*:\/\/\/?)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s.exec(text) ?? [];
  // A plus is part of a version here, not a space.
  const parameters = new URLSearchParams(query.replaceAll('+', '%2B'));
  const [place = '', marked] = path.split(/\/\/(.*)/s);
  const isHttp = scheme.startsWith('http');
  const name = scheme + (isHttp ? place.replace(/^[^/]*@/, '') : place.replace(/^[^/]*:[^/]*@(?=.*\/)/, ''));
  const reference = (source: Source, within = marked ?? '') => {
    const subPath = pathWithin(within.replace(/^\/+/, ''));
    if (subPath === undefined) throw new StrakeError(`${within} leads out of ${name}`, { code: 'usage' });
    return { source, subPath, name };
  };

  if (scheme === 'oci://') {
    const constraints = parameters.get('semver');
    return reference({ kind: 'image', image: place, tagSelection: constraints ? { constraints } : undefined });
  }
  if (scheme === 's3://') return reference({ kind: 'helmChart', from: 'url', url: scheme + place });

  if (!/^(?:(?:https?|ssh|git|file):|$)/.test(scheme)) {
    const waysOn = ['use https://, oci://, s3://, ssh:// or git+https://'];
    throw new StrakeError(`${scheme} is no kind of address that Strake reads`, { code: 'usage', waysOn });
  }

  const [, repository = place, afterGit] = /^(.*?\/.*?\.git)(?:\/(.*))?$/s.exec(place) ?? [];
  const looksLikeGit = repository.endsWith('.git') || forgeRepository.test(scheme + place);
  if (forced || !isHttp || looksLikeGit || (marked !== undefined && parameters.has('ref'))) {
    const [fragmentRef, fragmentPath] = fragment.split(/:(.*)/s);
    const ref = parameters.get('ref') ?? parameters.get('version') ?? (fragmentRef || undefined);
    const constraints = parameters.get('semver');
    const refSelection = constraints ? { constraints } : undefined;
    return reference({ kind: 'git', url: scheme + repository, ref, refSelection }, marked ?? afterGit ?? fragmentPath);
  }

  // Two slashes mark a sub-path only after an archive's name: elsewhere they are the server's business.
  const isArchive = isArchiveName(place);
  const url = scheme + (isArchive ? place : path) + (query && `?${query}`);
  const sha256 = /^sha256[=:](.*)$/s.exec(fragment)?.[1]?.toLowerCase();
  return reference({ kind: 'http', url, sha256 }, isArchive ? marked : '');
}

/** What a reference stood for when it was fetched. */
export function sourceOf({ source, subPath, name: address }: Reference, resolved: Resolved): InputSource {
  const name = subPath ? `${address}//${subPath}` : address;
  switch (resolved.kind) {
    case 'git': {
      const ref = source.kind === 'git' && source.ref !== resolved.commit ? source.ref : undefined;
      return { name, version: ref ?? resolved.tags[0], commit: resolved.commit };
    }
    case 'image':
    case 'imgpkgBundle':
      return { name, version: resolved.tag, digest: resolved.digest };
    case 'helmChart':
      return { name, version: resolved.version, digest: resolved.digest };
    case 'http':
      return { name, digest: `sha256:${resolved.sha256}` };
    case 'inline':
      return { name };
  }
}

/** The source that fetches exactly what `pin` records. */
export function pinned(source: Source, pin: InputSource | undefined): Source {
  const { commit, digest } = pin ?? {};
  if (source.kind === 'git' && commit) return { ...source, ref: commit, refSelection: undefined };
  if (source.kind === 'http' && digest) return { ...source, sha256: digest.replace(/^sha256:/, '') };
  if (source.kind !== 'image' || !digest) return source;
  const { registry, repository } = parseImageRef(source.image);
  return { ...source, image: `${registry}/${repository}@${digest}`, tagSelection: undefined };
}

/** A chart is fetched by its version, under which a repository can come to serve something else. */
export function refuseOtherThanPinned({ name, version, digest }: InputSource, pin: InputSource | undefined): void {
  if (!pin?.digest || !digest || pin.digest === digest) return;
  throw new StrakeError(`${name} ${version} is not the chart that was locked`, {
    code: 'unverified',
    details: [`locked: ${pin.digest}`, `served: ${digest}`],
    waysOn: ['find out why it was published again, and then update the lock'],
  });
}
