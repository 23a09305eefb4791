import { StrakeError } from '../base/index.ts';
import { TreeWriter } from './archive/tree-writer.ts';
import { type ArchiveFormat, archiveFormat, unpack } from './archive/unpack.ts';
import { fileChunks } from './chunks.ts';
import type { SourceContext } from './context.ts';
import { hexOf, idOf } from './digest.ts';
import type { Located } from './located.ts';
import { cachedFile, httpFile, refreshFile } from './net/remote-file.ts';
import { parseUrl, showUrl, unescaped } from './net/url.ts';
import { authorizationOf, httpKeys, readAccess } from './secrets.ts';
import type { HttpSource } from './source.ts';

export async function locateHttp(source: HttpSource, outer: SourceContext): Promise<Located> {
  const access = await readAccess(source, httpKeys, outer);
  const { context } = access;
  const remote = httpFile(parseUrl(source.url, ['http', 'https']), authorizationOf(access), context);
  const digest = await refreshFile(remote, { digest: source.sha256 && `sha256:${source.sha256}` }, context);
  const what = showUrl(remote.url);
  const name = fileNameOf(remote.url);
  return {
    what,
    contentId: idOf('http', digest, name, source.subPath, Boolean(source.disableUnpack)),
    resolved: { kind: 'http', sha256: hexOf(digest) },
    async fill(folder, claimRoom) {
      const file = await cachedFile(remote, { digest }, context);
      const tree = new TreeWriter(folder, { what, subPath: source.subPath, claimRoom });
      const format = source.disableUnpack ? undefined : await archiveFormat(file);
      if (!format && !source.disableUnpack && /\.(?:tgz|tar\.gz|tar|zip)$/.test(name)) {
        throw new StrakeError(`${what} is named as an archive, and is none: it may be empty, or cut short`, {
          code: 'invalid',
          waysOn: ['publish it again'],
        });
      }
      await (format ? unpack(file, format, tree, context.signal) : tree.addFile(name, fileChunks(file)));
      return tree.finish();
    },
  };
}

export interface Download {
  /** In the cache: read it, never write to it. */
  file: string;
  /** The URL's last path segment. */
  name: string;
  sha256: string;
  /** By content; undefined for a plain file. */
  archive?: ArchiveFormat;
}

/** The file at a URL, as it is. */
export async function download(url: string, context: SourceContext): Promise<Download> {
  const remote = httpFile(parseUrl(url, ['http', 'https']), undefined, context);
  const digest = await refreshFile(remote, {}, context);
  const file = await cachedFile(remote, { digest }, context);
  return { file, name: fileNameOf(remote.url), sha256: hexOf(digest), archive: await archiveFormat(file) };
}

function fileNameOf(url: URL): string {
  const name = unescaped(url.pathname).split(/[/\\]/).at(-1) ?? '';
  return /^\.{0,2}$/.test(name) ? 'content' : name;
}
