import { StrakeError } from '../base/index.ts';
import { TreeWriter } from './archive/tree-writer.ts';
import type { SourceContext } from './context.ts';
import { digestOf, idOf } from './digest.ts';
import { emptyPartsOf } from './empty-inputs.ts';
import type { Located } from './located.ts';
import { pathWithin } from './paths.ts';
import { readKeyed } from './secrets.ts';
import type { InlineSource } from './source.ts';

type Entries = Iterable<[key: string, content: Uint8Array]>;

/** An inline source's files by path, each with whether it came from a Secret. */
export async function readInline(
  source: InlineSource,
  read: (kind: 'Secret' | 'ConfigMap', name: string) => Promise<Entries>,
  { onEmpty }: Pick<SourceContext, 'onEmpty'>,
): Promise<Map<string, { content: Uint8Array; secret: boolean }>> {
  const files = new Map<string, { content: Uint8Array; secret: boolean }>();
  const add = (name: string, content: Uint8Array, secret = false) => {
    const path = pathWithin(name);
    if (!path)
      throw new StrakeError(`the inline path '${name}' must name a file inside its folder`, { code: 'invalid' });
    files.set(path, { content, secret });
  };
  for (const [name, text] of Object.entries(source.paths ?? {})) add(name, Buffer.from(text));
  for (const { kind, name, directoryPath = '.' } of source.pathsFrom ?? []) {
    const entries = [...(await read(kind, name))];
    for (const part of emptyPartsOf({ kind, name }, entries, 'files')) onEmpty?.(part);
    for (const [key, content] of entries) add(`${directoryPath}/${key}`, content, kind === 'Secret');
  }
  const names = [...files.keys()];
  const both = names.find((name) =>
    name.split('/').some((_, depth, parts) => files.has(parts.slice(0, depth).join('/'))),
  );
  if (both) throw new StrakeError(`the inline path '${both}' lies under one that is a file`, { code: 'invalid' });
  return files;
}

export async function locateInline(source: InlineSource, context: SourceContext): Promise<Located> {
  const read = async (kind: 'Secret' | 'ConfigMap', name: string) =>
    Object.entries((await readKeyed(kind, name, context)).data);
  const files = await readInline(source, read, context);
  const [stored, secretFiles] = [new Map<string, Uint8Array>(), new Map<string, Uint8Array>()];
  for (const [name, { content, secret }] of files)
    (secret && context.secretsApart ? secretFiles : stored).set(name, content);
  const idOfFiles = (entries: Entries) =>
    idOf('inline', [...entries].map(([name, content]) => `${digestOf(content)} ${name}`).sort());
  const what = 'the inline source';
  return {
    what,
    contentId: idOfFiles([...stored, ...secretFiles]),
    treeId: idOfFiles(stored),
    secretFiles,
    resolved: { kind: 'inline' },
    async fill(folder) {
      const tree = new TreeWriter(folder, { what });
      for (const [name, content] of stored) await tree.addFile(name, [content]);
      return tree.finish();
    },
  };
}
