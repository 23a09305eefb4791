import { asText, objectAt, objectsAt, parseJson, StrakeError, stringAt } from '../../base/index.ts';
import type { TreeWriter } from '../archive/tree-writer.ts';
import { verified } from '../digest.ts';
import { type Headers, readBody, send, statusError } from '../net/http.ts';
import { resumable } from '../net/transfer.ts';
import { basicAuth, isSameServer, parseUrl } from '../net/url.ts';
import type { GitRemote } from './environment.ts';
import { gitRemotely } from './git.ts';

export interface LfsFile {
  name: string;
  mode: number;
  oid: string;
  size: number;
}

export const maxPointerBytes = 1024;
const batchSize = 100;
const skipWay = 'set lfsSkipSmudge: true to keep the pointer files';

export function parsePointer(bytes: Buffer): Pick<LfsFile, 'oid' | 'size'> | undefined {
  const pointer = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([\da-f]{64})\nsize (\d+)\n$/;
  const [, oid, size] = pointer.exec(bytes.toString('latin1')) ?? [];
  return oid ? { oid, size: Number(size) } : undefined;
}

/** Replaces pointers by their content. Strake speaks the protocol itself, so that the guard sees every address. */
export async function addLfsFiles(files: readonly LfsFile[], remote: GitRemote, tree: TreeWriter): Promise<void> {
  const { address, context } = remote;
  if (!address.protocol.startsWith('http')) {
    throw new StrakeError(`${files[0]?.name} of ${address.url} is in Git LFS, which Strake reads only over HTTPS`, {
      code: 'unsupported',
      waysOn: ["use the repository's https:// address", skipWay],
    });
  }
  const url = new URL(`${address.url.replace(/(\.git)?(?<!\/)\/*$/, '.git')}/info/lfs/objects/batch`);
  const credentials = await credentialsFor(remote);
  for (let start = 0; start < files.length; start += batchSize) {
    const batch = files.slice(start, start + batchSize);
    const type = 'application/vnd.git-lfs+json';
    const body = Buffer.from(
      JSON.stringify({
        operation: 'download',
        transfers: ['basic'],
        objects: batch.map(({ oid, size }) => ({ oid, size })),
      }),
    );
    const reply = await send(
      { url, method: 'POST', headers: { accept: type, 'content-type': type }, credentials, body },
      context,
    );
    if (reply.status !== 200) throw statusError(reply, `cannot fetch the LFS files of ${address.url}`, skipWay);
    const answers = objectsAt(parseJson(await readBody(reply, context)), 'objects');
    for (const { name, mode, oid, size } of batch) {
      const what = `the LFS file ${name}`;
      const action = objectAt(
        answers.find((answer) => answer.oid === oid),
        'actions',
        'download',
      );
      if (!action)
        throw new StrakeError(`${address.url} does not have ${what}`, { code: 'not-found', waysOn: [skipWay] });
      const href = parseUrl(stringAt(action, 'href') ?? '', ['https', 'http'], url);
      const given = Object.entries(objectAt(action, 'header') ?? {}).map(([header, value]) => [
        header.toLowerCase(),
        asText(value),
      ]);
      const own = { ...(isSameServer(url, href) && credentials), ...Object.fromEntries(given) };
      const open = async (headers: Headers) => {
        const content = await send({ url: href, headers, credentials: own }, context);
        if (content.status !== 200 && content.status !== 206)
          throw statusError(content, `cannot fetch ${what}`, skipWay);
        return content;
      };
      await tree.addFile(
        name,
        verified(resumable({ what, maxBytes: size, open }, context), `sha256:${oid}`, what),
        mode,
      );
    }
  }
}

async function credentialsFor(remote: GitRemote): Promise<Headers> {
  if (remote.authorization) return { authorization: remote.authorization };
  if (!remote.context.ambientCredentials) return {};
  // This fails where the user's helpers know no login, which a public repository does not need.
  const answer = await gitRemotely(remote, () => ['credential', 'fill'], `url=${remote.address.url}\n\n`).catch(
    () => undefined,
  );
  const field = (name: string) => new RegExp(`^${name}=(.*)$`, 'm').exec(answer?.output ?? '')?.[1] ?? '';
  return field('password') ? { authorization: basicAuth(field('username'), field('password')) } : {};
}
