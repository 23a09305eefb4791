import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { StrakeError, statUserFile, sum } from '../../base/index.ts';
import { holdsCiphertext } from '../../manifest/index.ts';
import type { Fingerprint } from '../../render/index.ts';
import { isAddress, isArchiveName, packagingOf, readLocalInput } from './files.ts';
import { type InputOptions, type InputSource, localPath, type ManifestOptions } from './options.ts';
import type { OpenedInput } from './packages.ts';
import { type ParsedInput, type PlainInput, parseInput } from './parse.ts';
import type { Recallable } from './recall.ts';
import { firstYttAnnotation } from './ytt-marks.ts';

export interface LoadedManifests extends Recallable {
  /** One for each reference. A lock keeps these, and gives them back as `pins`. */
  sources: InputSource[];
  /** All of them as one, for the history. */
  source: InputSource;
}

const longParseLength = 128 * 1024;

const packageFileName = /^(?:Chart\.yaml|kustomization\.ya?ml|Kustomization)$/;

// Plain files must not pay for loading the sources and the renderers.
const packages = () => import('./packages.ts');
const recall = () => import('./recall.ts');
const templates = () => import('./templates.ts');

/** Inputs that have been read or fetched, and not yet parsed or rendered. */
export interface OpenedManifests {
  /** Set for large plain files, which alone decide what `load` gives, and need no call of it. */
  textDigest?: string;
  load(): Promise<LoadedManifests>;
}

/** The resources that files, folders, archives and addresses stand for, in the order given. */
export async function loadManifests(references: readonly string[], options: ManifestOptions): Promise<LoadedManifests> {
  return (await openManifests(references, options)).load();
}

export async function openManifests(references: readonly string[], given: ManifestOptions): Promise<OpenedManifests> {
  if (references.filter((reference) => reference === '-').length > 1) {
    throw new StrakeError('standard input can be read only once', { code: 'usage', waysOn: ['give -f - once'] });
  }
  // The engine refuses a lone input that is empty.
  const options = { ...given, allowEmpty: given.allowEmpty || references.length === 1 };
  const cleanUps: (() => void)[] = [];
  const cleanUp = () => {
    for (const remove of cleanUps.splice(0)) remove();
  };
  const inputs: OpenedInput[] = [];
  try {
    for (const [index, reference] of references.entries()) {
      inputs.push(await openInput(reference, options, options.pins?.[index], cleanUps));
    }
  } catch (error) {
    cleanUp();
    throw error;
  }
  const textDigest = digestOfLargeText(inputs);
  if (textDigest) cleanUp();
  return { textDigest, load: () => loadOpened(inputs, options).finally(cleanUp) };
}

async function loadOpened(inputs: readonly OpenedInput[], options: ManifestOptions): Promise<LoadedManifests> {
  const { history } = options;
  const parse = (options: ManifestOptions) => parseInputs(inputs, options);
  const { manifests, emptyFiles, memo, isRecalled }: Recallable =
    history && inputs.some(({ packaged }) => packaged?.needsProgram)
      ? await (await recall()).recallOrRender(inputs, { ...options, history }, parse)
      : await parse(options);
  const sources = inputs.map(({ source }) => source);
  return { manifests, emptyFiles, memo, isRecalled, sources, source: joinSources(sources) };
}

/** None where something is rendered or decrypted, which takes more than the text, and any time. */
function digestOfLargeText(inputs: readonly OpenedInput[]): string | undefined {
  if (inputs.some(({ plain }) => !plain || templateMarkOf(plain))) return undefined;
  const files = inputs.map(({ plain }) => plain?.files ?? []);
  const texts = files.flat().map(({ text }) => text);
  if (sum(texts.map(({ length }) => length)) <= longParseLength || texts.some(holdsCiphertext)) return undefined;
  const digests = files.map((own) => own.map(({ text, piped }) => [hash('sha256', text), piped]));
  return hash('sha256', JSON.stringify(digests));
}

/** What an address stands for now, for a lock. It is fetched, and not rendered. */
export async function resolveAddress(address: string, options: InputOptions): Promise<InputSource> {
  return (await packages()).resolveRemote(address, options);
}

/** Whether a reference names a pipe, or files that are read as they are. */
export function isPlainInput(reference: string, options: InputOptions): boolean {
  const place = localPath(reference, options);
  if (reference === '-') return true;
  if (isAddress(reference) && !existsSync(place)) return false;
  if (statUserFile(place, reference).isDirectory()) return !packagingOf(place);
  return !packageFileName.test(basename(reference)) && !isArchiveName(reference);
}

async function openInput(
  reference: string,
  options: ManifestOptions,
  pin: InputSource | undefined,
  cleanUps: (() => void)[],
): Promise<OpenedInput> {
  const place = localPath(reference, options);
  if (isAddress(reference) && !existsSync(place)) return (await packages()).openRemote(reference, options, pin);
  const stats = reference === '-' ? undefined : statUserFile(place, reference);
  if (stats?.isDirectory() && packagingOf(place)) return (await packages()).openLocalPackage(reference, options);
  if (stats?.isFile() && packageFileName.test(basename(reference)))
    return openInput(dirname(reference), options, pin, cleanUps);
  if (stats?.isFile() && isArchiveName(reference)) return (await packages()).openArchive(reference, options, cleanUps);

  const name = reference === '-' ? 'stdin' : reference;
  const isPipe = !stats?.isFile() && !stats?.isDirectory();
  const plain = { name, place: isPipe ? undefined : place, files: await readLocalInput(reference, options) };
  const at = options.values ? undefined : templateMarkOf(plain);
  if (!at) return { source: { name }, plain };
  throw new StrakeError('this is a ytt template, and would be deployed with its code left out', {
    code: 'invalid',
    at,
    waysOn: [
      `render it first: strake template -f ${reference} | strake deploy -a ${options.appName} -f - -y`,
      'if the line is only a comment, put a space between # and @',
    ],
  });
}

/** What comes down a pipe has been rendered, and a program may have left any comment in it. */
function templateMarkOf({ place, files }: PlainInput) {
  return place ? firstYttAnnotation(files) : undefined;
}

async function parseInputs(
  inputs: readonly OpenedInput[],
  options: ManifestOptions,
): Promise<ParsedInput & { fingerprints: Fingerprint[] }> {
  const plainFiles = inputs.flatMap(({ plain }) => (plain?.place ? [plain] : []));
  const together = options.values && plainFiles.some(templateMarkOf) ? plainFiles : [];
  if (options.values?.length && together.length === 0 && !inputs.some(({ packaged }) => packaged?.takesValues)) {
    throw new StrakeError('values are given, and none of the files is a ytt template or a chart', {
      code: 'usage',
      waysOn: ['leave the values out'],
    });
  }
  const parsed: (ParsedInput & { fingerprint?: Fingerprint })[] = [];
  for (const { plain, packaged } of inputs) {
    if (!plain) parsed.push(await packaged.render(options));
    else if (together.includes(plain)) {
      if (plain === together[0]) parsed.push(await (await templates()).renderTemplates(together, options));
    } else if (templateMarkOf(plain)) {
      options.onNotice?.('notice', `${plain.name} holds ytt templates, which are rendered with their default values`);
      parsed.push(await (await templates()).renderTemplates([plain], options));
    } else parsed.push(await parseInput(plain, options));
  }
  return {
    manifests: parsed.flatMap(({ manifests }) => manifests),
    emptyFiles: parsed.flatMap(({ emptyFiles }) => emptyFiles),
    fingerprints: parsed.flatMap(({ fingerprint }) => fingerprint ?? []),
  };
}

function joinSources(sources: readonly InputSource[]): InputSource {
  const joined = (field: keyof InputSource) =>
    [...new Set(sources.flatMap((source) => source[field] ?? []))].join(', ') || undefined;
  return { name: joined('name') ?? '', version: joined('version'), commit: joined('commit'), digest: joined('digest') };
}
