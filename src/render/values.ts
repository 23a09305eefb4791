import { refuseEncryptedValues, toYaml } from '../manifest/index.ts';
import { emptyPartsOf } from '../sources/index.ts';
import { downwardValues } from './downward-api.ts';
import { documentFiles, type RenderRun, readObject } from './run.ts';
import type { ValuesSource } from './steps.ts';
import type { NamedFile } from './workspace.ts';

/** The files of values that a step's `valuesFrom` stands for, in the order in which they apply. */
export async function valuesFiles(run: RenderRun, sources: readonly ValuesSource[] = []): Promise<NamedFile[]> {
  const files: NamedFile[] = [];
  for (const source of sources) files.push(...(await filesOf(source, run)));
  for (const { name, bytes } of files) refuseEncryptedValues(bytes, name);
  return files;
}

async function filesOf(source: ValuesSource, run: RenderRun): Promise<NamedFile[]> {
  switch (source.from) {
    case 'Secret':
    case 'ConfigMap': {
      const keys = await readObject(run, source.from, source.name);
      const empty = emptyPartsOf({ kind: source.from, name: source.name }, keys, 'values');
      for (const part of empty) run.context.sources.onEmpty?.(part);
      return keys.map(([key, bytes]) => ({ name: `${source.from}/${source.name}/${key}`, bytes }));
    }
    case 'path':
      return documentFiles(run, [source.path], /\.ya?ml$/);
    case 'file': {
      const { name, content, secret } = source.file;
      if (secret) run.context.sources.mask.addFile(content);
      return [{ name, bytes: Buffer.from(content) }];
    }
    case 'downwardAPI': {
      const documents = await Promise.all(source.items.map((item) => downwardValues(item, run.reads)));
      return documents.map((values, index) => ({ name: `downwardAPI[${index}]`, bytes: Buffer.from(toYaml(values)) }));
    }
  }
}
