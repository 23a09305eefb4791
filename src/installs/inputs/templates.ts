import { basename, join } from 'node:path';
import { errorAbout, listFiles, readUserFile, statUserFile } from '../../base/index.ts';
import { renderJobs } from '../../render/index.ts';
import type { YttFile } from '../../ytt/index.ts';
import { decrypted, leadsToFolder } from './files.ts';
import type { ManifestOptions } from './options.ts';
import { type ParsedInput, type PlainInput, parseFiles } from './parse.ts';
import { firstYttAnnotation } from './ytt-marks.ts';

/** Renders the inputs in one run of ytt, so that the schema, overlays and libraries of one serve the others. */
export async function renderTemplates(inputs: readonly PlainInput[], options: ManifestOptions): Promise<ParsedInput> {
  const files: YttFile[] = [];
  for (const input of inputs) files.push(...(await templateFilesOf(input, options)));
  const dataValues = options.values?.map(({ name, content }) => ({ kind: 'file' as const, name, content }));
  for (const { content, secret } of options.values ?? []) if (secret) options.mask.addFile(content);
  const text = await renderJobs.ytt({ files, dataValues }).catch((error) => Promise.reject(errorAbout('ytt', error)));

  const name = inputs.map((input) => input.name).join(', ');
  const rendered = { name: `${name} (rendered)`, text, remote: inputs.some(({ remote }) => remote) };
  // To ytt a JSON file is data. In an input without templates it can only be a manifest.
  const json = inputs.flatMap((input) =>
    firstYttAnnotation(input.files) ? [] : input.files.filter((file) => !/\.ya?ml$/.test(file.name)),
  );
  const manifests = await parseFiles([rendered, ...json], options);
  return { manifests, emptyFiles: manifests.length === 0 ? [name] : [] };
}

/** As with `ytt -f`, a file goes by its own name, and one under a folder by its path from there. */
async function templateFilesOf({ name, place = '', files }: PlainInput, options: ManifestOptions): Promise<YttFile[]> {
  const clear = new Map((await decrypted(files, options)).map((file) => [file.name, file.text]));
  const fileAt = (path: string, location: string, shown: string) => ({
    path,
    get content() {
      return clear.get(shown) ?? readUserFile(location, shown);
    },
  });
  if (!statUserFile(place, name).isDirectory()) return [fileAt(basename(place), place, name)];
  return listFiles(place)
    .filter(({ path, link }) => basename(path) !== '.sops.yaml' && !(link && leadsToFolder(join(place, path))))
    .map(({ path }) => fileAt(path, join(place, path), `${name.replace(/\/$/, '')}/${path}`));
}
