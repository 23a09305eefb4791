import { StrakeError } from '../../base/index.ts';
import { isDigest } from '../digest.ts';

export interface ImageRef {
  /** `index.docker.io` where the text names none. */
  registry: string;
  repository: string;
  tag?: string;
  digest?: string;
}

export const dockerHub = 'index.docker.io';

export const maxLength = 1024;

export function canonicalRegistry(host: string): string {
  return /^((index|registry-1)\.)?docker\.io$/i.test(host) ? dockerHub : host.toLowerCase();
}

export function isTag(text: string): boolean {
  return /^\w[\w.-]{0,127}$/.test(text);
}

/** Reads `[oci://][registry/]repository[:tag][@digest]`, with Docker's defaults for what is left out. */
export function parseImageRef(text: string): ImageRef {
  if (text.length > maxLength)
    throw new StrakeError(`an image reference may have up to ${maxLength} characters`, { code: 'invalid' });
  const invalid = (problem: string) => {
    const shown = text.replace(/^(\w+:\/\/)?.*@(?!sha\d+:)/s, '$1…@');
    return new StrakeError(`'${shown}' is not an image reference: ${problem}`, { code: 'invalid' });
  };
  const bare = text.replace(/^oci:\/\//, '');
  if (bare.includes('://')) throw invalid('write it without a scheme');
  if (/@.*\//s.test(bare)) throw invalid('it cannot hold a login; give that by docker login or in a Secret');
  const [named = '', digest, ...more] = bare.split('@');
  if (more.length > 0 || (digest !== undefined && !isDigest(digest)))
    throw invalid('@ must be followed by sha256: and 64 hex digits');
  const [, name = named, tag] = /^(.*):([^/:]*)$/.exec(named) ?? [];
  if (tag !== undefined && !isTag(tag))
    throw invalid('a tag has up to 128 letters, digits, dots, dashes and underscores');

  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  if (hasHost && !(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(first) && URL.canParse(`https://${first}`)))
    throw invalid('its host is not valid');
  const registry = hasHost ? canonicalRegistry(first) : dockerHub;
  const path = hasHost ? rest : [first, ...rest];
  if (name.length > 512 || !path.every((part) => /^[a-z\d]([a-z\d._-]*[a-z\d])?$/.test(part))) {
    throw invalid('a repository has lower-case letters, digits and separators');
  }
  const repository = registry === dockerHub && path.length === 1 ? `library/${path[0]}` : path.join('/');
  return { registry, repository, tag, digest };
}

export function formatImageRef({ registry, repository, tag, digest }: ImageRef): string {
  return `${registry}/${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}
