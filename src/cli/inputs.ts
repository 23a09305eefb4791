import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { StrakeError, statUserFile } from '../base/index.ts';
import type { Manifest } from '../manifest/index.ts';
import { firstYttAnnotation, packagingOf, readLocalInput } from './input-files.ts';
import { type InputOptions, manifestsOfInput } from './input-manifests.ts';

const address = /^(?:git::|git\+)?[a-z][a-z\d]*:\/\/|^git::|^[\w.-]+@[\w.-]+:/;
const archiveName = /\.(?:tgz|tar\.gz|tar|zip)$/;
const packageFileName = /^(?:Chart\.yaml|kustomization\.ya?ml|Kustomization)$/;

/** The resources that the `-f` flags of a deploy stand for, in the order given. */
export async function loadInputs(references: readonly string[], options: InputOptions): Promise<Manifest[]> {
  if (references.filter((reference) => reference === '-').length > 1) {
    throw new StrakeError('standard input can be read only once', { code: 'usage', waysOn: ['give -f - once'] });
  }
  // The engine refuses a lone input that is empty.
  const allowEmpty = options.allowEmpty || references.length === 1;
  const loaded: Manifest[][] = [];
  for (const reference of references) loaded.push(await loadInput(reference, { ...options, allowEmpty }));
  return loaded.flat();
}

async function loadInput(reference: string, options: InputOptions): Promise<Manifest[]> {
  // Plain files must not pay for loading the sources and the renderers.
  const packaged = () => import('./packaged-inputs.ts');
  if (address.test(reference) && !existsSync(reference)) return (await packaged()).loadRemote(reference, options);
  const stats = reference === '-' ? undefined : statUserFile(reference);
  if (stats?.isDirectory() && packagingOf(reference)) return (await packaged()).loadLocalPackage(reference, options);
  if (stats?.isFile() && packageFileName.test(basename(reference))) return loadInput(dirname(reference), options);
  if (stats?.isFile() && archiveName.test(reference)) return (await packaged()).loadArchive(reference, options);

  const files = await readLocalInput(reference, options.signal);
  // What comes down a pipe has been rendered, and a program may have left any comment in it.
  const at = stats?.isFile() || stats?.isDirectory() ? firstYttAnnotation(files) : undefined;
  if (!at) return manifestsOfInput(reference === '-' ? 'stdin' : reference, files, options);
  throw new StrakeError('this is a ytt template, and would be deployed with its code left out', {
    code: 'invalid',
    at,
    waysOn: [
      `render it first: strake template -f ${reference} | strake deploy -a ${options.appName} -f - -y`,
      'if the line is only a comment, put a space between # and @',
    ],
  });
}
