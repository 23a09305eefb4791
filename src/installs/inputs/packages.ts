import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, parse, posix, relative } from 'node:path';
import { counted, listFiles, realPath, StrakeError, statUserFile } from '../../base/index.ts';
import { clusterReader } from '../../helm/index.ts';
import { identityOf, type Manifest, nameOf } from '../../manifest/index.ts';
import {
  type FilesIdentity,
  type Fingerprint,
  identifyFiles,
  type RenderContext,
  render,
  type TemplateStep,
} from '../../render/index.ts';
import {
  type Fetched,
  fetchSource,
  pinSource,
  type Source,
  type SourceContext,
  unpackFile,
} from '../../sources/index.ts';
import { clusterFacts } from '../desired/cluster-facts.ts';
import { imageLockPath, packagingOf, readManifestFiles } from './files.ts';
import { type InputOptions, type InputSource, localPath, type ManifestOptions } from './options.ts';
import { type ParsedInput, type PlainInput, parseFiles } from './parse.ts';
import { parseReference, pinned, refuseOtherThanPinned, sourceOf } from './references.ts';
import { userRepositories } from './repository-logins.ts';
import { fetching, sourceContextOf } from './source-context.ts';

export type OpenedInput = { source: InputSource } & (
  | { plain: PlainInput; packaged?: undefined }
  | { plain?: undefined; packaged: PackagedInput }
);

/** A chart, a kustomization or a bundle. */
interface PackagedInput {
  takesValues: boolean;
  /** Rendering it starts Helm or kustomize. */
  needsProgram: boolean;
  identify(): Promise<FilesIdentity | undefined>;
  render(options: ManifestOptions): Promise<ParsedInput & { fingerprint: Fingerprint }>;
}

/** A file or folder to deploy, inside a root that its templates may read. */
interface Content {
  root: string;
  path: string;
  /** What messages call the root. */
  name: string;
  remote?: boolean;
}

/** What is at an address: a registry's, a git repository's or a download's. */
export async function openRemote(address: string, options: ManifestOptions, pin?: InputSource): Promise<OpenedInput> {
  const reference = parseReference(address);
  const { source, subPath, name } = reference;
  const { folder, resolved } = await fetching(options, (sources) => fetchAny(pinned(source, pin), sources));
  const content = { root: folder, path: subPath, name, remote: true };
  const found = sourceOf(reference, resolved);
  refuseOtherThanPinned(found, pin);
  return openContent(source.kind === 'http' ? unwrapped(content) : content, pin ?? found, options);
}

export async function resolveRemote(address: string, options: InputOptions): Promise<InputSource> {
  const reference = parseReference(address);
  return sourceOf(reference, (await fetching(options, (sources) => fetchAny(reference.source, sources))).resolved);
}

/** The archive stays unpacked until the function that is added to `cleanUps` is called. */
export async function openArchive(
  file: string,
  options: ManifestOptions,
  cleanUps: (() => void)[],
): Promise<OpenedInput> {
  const root = realPath(mkdtempSync(join(tmpdir(), 'strake-')));
  cleanUps.push(() => rmSync(root, { recursive: true, force: true }));
  const warnings = await unpackFile(localPath(file, options), root, options.signal);
  for (const warning of warnings) options.onNotice?.('warning', warning);
  return openContent(unwrapped({ root, path: '', name: file }), { name: file }, options);
}

/** A chart, a kustomization or a bundle's folder on this machine. The first two may reach into their neighbours. */
export function openLocalPackage(folder: string, options: ManifestOptions): Promise<OpenedInput> {
  const real = realPath(localPath(folder, options));
  const root = existsSync(join(real, imageLockPath)) ? real : parse(real).root;
  const content = { root, path: relative(root, real), name: root === real ? folder : root };
  return openContent(content, { name: folder }, options);
}

/** An archive usually holds one folder with a version in its name, and a plain download is one file. */
function unwrapped(content: Content): Content {
  const { root, path, name } = content;
  const [only, other] = readdirSync(root);
  if (!only || other || (path && existsSync(join(root, path)))) return content;
  if (statUserFile(join(root, only)).isDirectory()) return { ...content, root: join(root, only) };
  return path ? content : { ...content, path: only, name: posix.basename(name) === only ? posix.dirname(name) : name };
}

/** An `oci://` address does not say what it holds. A bundle is known by its lock, and only as one is it relocated. */
async function fetchAny(source: Source, context: SourceContext): Promise<Fetched> {
  if (source.kind !== 'image') return fetchSource(source, context);
  const image = await fetchSource(source, context).catch((error) => {
    // Charts have no tag `latest`: to Helm, no version means the highest.
    const isUntagged = !/[:@]/.test(basename(source.image)) && !source.tagSelection;
    if (!isUntagged || !(error instanceof StrakeError) || error.code !== 'not-found') throw error;
    return fetchSource({ ...source, tagSelection: {} }, context);
  });
  if (!existsSync(join(image.folder, imageLockPath))) return image;
  return fetchSource(pinSource({ ...source, kind: 'imgpkgBundle' }, image.resolved), context);
}

async function openContent(content: Content, source: InputSource, options: ManifestOptions): Promise<OpenedInput> {
  const { root, name, remote } = content;
  const isBundle = existsSync(join(root, imageLockPath));
  const path = content.path || (isBundle ? configOfBundle(content, options) : '');
  const [place, shown] = [join(root, path), path ? `${name.replace(/\/$/, '')}/${path}` : name];
  const isFolder = statUserFile(place, shown).isDirectory();
  const packaging = isFolder ? packagingOf(place) : undefined;

  if (!isBundle && !packaging) {
    const files = readManifestFiles(place, shown, options).map((file) => ({ ...file, remote }));
    return { source, plain: { name: shown, place, remote, files } };
  }

  const valuesFrom = options.values?.map((file) => ({ from: 'file' as const, file }));
  const steps: TemplateStep[] = [];
  if (packaging === 'chart') {
    const live = options.client && {};
    steps.push({ kind: 'helmTemplate', path, valuesFrom, kubernetesVersion: live, kubernetesAPIs: live });
  } else if (packaging === 'kustomization') steps.push({ kind: 'kustomize', path });
  else steps.push({ kind: 'ytt', paths: [path], valuesFrom, ignoreUnknownComments: true });
  if (isBundle) steps.push({ kind: 'kbld', paths: ['-', imageLockPath], lockedOnly: true });

  const input = { steps, folder: root, contentId: '' };
  const packaged: PackagedInput = {
    takesValues: packaging !== 'kustomization',
    needsProgram: packaging === 'chart' || packaging === 'kustomization',
    // What there is to warn of, the render says.
    identify: () => identifyFiles(input, renderContextOf({ ...options, onNotice: undefined })),
    async render(options) {
      const { output, warnings, fingerprint } = await render(input, renderContextOf(options));
      for (const warning of warnings) options.onNotice?.('warning', warning);
      const all = await parseFiles([{ name: `${shown} (rendered)`, text: output.text, remote }], options);
      const manifests = packaging === 'chart' ? withoutIdleHooks(all, options) : all;
      return { manifests, emptyFiles: all.length === 0 ? [shown] : [], fingerprint };
    },
  };
  return { source, packaged };
}

/** By convention a bundle's templates are in `config/`. What else it holds is for a Package's spec to name. */
function configOfBundle({ root, name }: Content, { onNotice }: InputOptions): string {
  if (packagingOf(root) !== 'bundle' || !existsSync(join(root, 'config'))) return '';
  const others = listFiles(root).filter(({ path }) => /\.ya?ml$/.test(path) && !/^(?:config\/|\.)/.test(path));
  if (others.length > 0) {
    const example = `${counted(others.length, 'other YAML file')}, such as ${others[0]?.path}`;
    onNotice?.('warning', `only config/ of ${name} is deployed, and not ${example}; to choose, see strake render`);
  }
  return 'config';
}

export function renderContextOf(options: ManifestOptions): RenderContext {
  const { appName: name, namespace, client, signal } = options;
  const reach = async (need: string) => client ?? Promise.reject(new Error(`no client to ask for ${need}`));
  const sources = sourceContextOf(options);
  return {
    app: { name, namespace },
    sources,
    repositories: userRepositories(sources, options),
    cluster: clusterFacts(reach, signal),
    lookups: client && { read: clusterReader(client, signal) },
  };
}

/** A deploy has no release whose events could run hooks. One that is meant for a test or a deletion must not run now. */
function withoutIdleHooks(manifests: Manifest[], { onNotice }: InputOptions): Manifest[] {
  return manifests.filter(({ resource }) => {
    const events = resource.metadata.annotations?.['helm.sh/hook'];
    if (!events) return true;
    const runsNow = /install|upgrade/.test(events);
    const outcome = runsNow ? 'is deployed as an ordinary resource' : 'is left out';
    onNotice?.('notice', `${nameOf(identityOf(resource))} is a Helm hook (${events}), and ${outcome}`);
    return runsNow;
  });
}
