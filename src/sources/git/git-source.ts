import { TreeWriter } from '../archive/tree-writer.ts';
import type { SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import type { Located } from '../located.ts';
import { basicAuth } from '../net/url.ts';
import { authorizationOf, httpKeys, readAccess } from '../secrets.ts';
import type { GitSource } from '../source.ts';
import { parseGitAddress } from './address.ts';
import { Clone } from './clone.ts';
import type { GitRemote } from './environment.ts';
import { exportCommit } from './export.ts';
import { isCommitId, listTags, type ResolvedRef, resolveRef } from './refs.ts';

const gitKeys = [...httpKeys, 'ssh-privatekey', 'ssh-knownhosts'];

async function openRemote(source: GitSource, outer: SourceContext): Promise<{ remote: GitRemote; identity: string }> {
  const access = await readAccess(source, gitKeys, outer);
  const { values, context } = access;
  const address = parseGitAddress(source.url);
  const { login } = address;
  // A user name alone is left to the user's credential helpers, unless it is a token, which some forges take so.
  const inUrl =
    login && (login.password || login.username.length > 30) ? basicAuth(login.username, login.password) : undefined;
  const credentials = {
    authorization: authorizationOf(access) ?? inUrl,
    privateKey: values['ssh-privatekey'],
    knownHosts: values['ssh-knownhosts'],
  };
  const remote = { address, ...credentials, context };
  const identity = idOf(credentials, context.ambientCredentials, context.tenantGuard);
  return { remote, identity };
}

export async function listGitTags(source: GitSource, context: SourceContext): Promise<string[]> {
  return listTags((await openRemote(source, context)).remote);
}

export async function locateGit(source: GitSource, context: SourceContext): Promise<Located> {
  const { remote, identity } = await openRemote(source, context);
  const what = remote.address.url;
  const { commit, ref, tags } = await settle(source, remote, identity);
  // The id includes the address, because any server can claim to have a commit.
  const contentId = idOf(
    'git',
    what,
    commit,
    source.subPath,
    Boolean(source.skipSubmodules),
    Boolean(source.lfsSkipSmudge),
  );
  return {
    what,
    contentId,
    // Only these credentials have been shown to reach the commit, its submodules and its LFS files.
    treeId: idOf(contentId, identity),
    resolved: { kind: 'git', commit, tags },
    fill: (folder, claimRoom) =>
      Clone.with(remote, commit, async (clone) => {
        await clone.fetchCommit(commit, ref);
        const tree = new TreeWriter(folder, { what, subPath: source.subPath, claimRoom });
        await exportCommit(clone, commit, { source, tree, prefix: '', depth: 0 });
        return {
          ...tree.finish(),
          title: (await clone.text(['log', '-1', '--format=%s', commit])).trim().slice(0, 200),
        };
      }),
  };
}

async function settle(
  source: GitSource,
  remote: GitRemote,
  identity: string,
): Promise<ResolvedRef & { commit: string }> {
  const { cache, signal, network } = remote.context;
  const { ref = '' } = source;
  if (isCommitId(ref)) return { commit: ref.toLowerCase(), tags: [] };
  const key = idOf('refs', remote.address.url, identity, network, ref, source.refSelection);
  return cache.flights.share(key, signal, async () => {
    const target = await resolveRef(remote, source);
    if (target.commit) return { ...target, commit: target.commit };
    const noteKey = ['commit', remote.address.url, identity, ref];
    const noted = await cache.readNote(noteKey);
    const commit = typeof noted === 'string' ? noted : await Clone.with(remote, ref, (clone) => clone.fetchAll(ref));
    if (!noted) await cache.writeNote(noteKey, commit);
    return { ...target, commit };
  });
}
