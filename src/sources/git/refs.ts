import { nearest, StrakeError } from '../../base/index.ts';
import type { GitSource } from '../source.ts';
import { selectTag } from '../versions/selection.ts';
import type { GitRemote } from './environment.ts';
import { gitRemotely } from './git.ts';

export interface ResolvedRef {
  /** Undefined for an abbreviated commit, which only the history can settle. */
  commit?: string;
  /** The full name of the ref that led to it. */
  ref?: string;
  tags: string[];
}

export function isCommitId(text: string): boolean {
  return /^([\da-f]{40}|[\da-f]{64})$/i.test(text);
}

/** Asks the remote what a branch, a tag or a range of tags stands for. */
export async function resolveRef(remote: GitRemote, { ref, refSelection }: GitSource): Promise<ResolvedRef> {
  const what = remote.address.url;
  const named = ref?.replace(/^origin\/HEAD$/, 'HEAD') ?? (refSelection ? undefined : 'HEAD');
  // A forge keeps a ref for every pull request; these flags leave them on the server.
  const narrow = named === 'HEAD' || /^refs\/(?!heads\/|tags\/)/.test(named ?? '') ? [] : ['--heads', '--tags'];
  const refs = parseRefs((await gitRemotely(remote, (url) => ['ls-remote', ...narrow, '--', url])).output);
  const under = (prefix: string) =>
    [...refs.keys()].filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const tags = under('refs/tags/');

  const wanted = named ?? `refs/tags/${selectTag(tags, refSelection ?? {}, what)}`;
  const candidates = [wanted.replace(/^origin\//, 'refs/heads/'), `refs/tags/${wanted}`, `refs/heads/${wanted}`];
  const found = candidates.find((name) => refs.has(name));
  if (found) {
    const commit = refs.get(found);
    return { commit, ref: found, tags: tags.filter((tag) => refs.get(`refs/tags/${tag}`) === commit) };
  }
  if (/^[\da-f]{4,39}$/i.test(wanted)) return { tags: [] };
  const meant = nearest(wanted.replace(/^origin\//, ''), [...under('refs/heads/'), ...tags]);
  throw new StrakeError(`${what} has no branch or tag ${wanted}`, {
    code: 'not-found',
    waysOn: meant ? [`did you mean ${meant}?`] : [],
  });
}

export async function listTags(remote: GitRemote): Promise<string[]> {
  const { output } = await gitRemotely(remote, (url) => ['ls-remote', '--tags', '--', url]);
  return [...parseRefs(output).keys()].map((name) => name.slice('refs/tags/'.length));
}

/** Ref to commit. An annotated tag is listed twice, the second time with the commit that it marks. */
function parseRefs(listing: string): Map<string, string> {
  const lines = listing.matchAll(/^([\da-f]{40}|[\da-f]{64})\t(.+?)(?:\^\{\})?$/gm);
  return new Map(Array.from(lines, ([, commit = '', name = '']) => [name, commit]));
}
