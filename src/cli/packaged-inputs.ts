import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, join, parse, posix, relative, resolve } from 'node:path';
import { counted, listFiles, StrakeError, statUserFile, withPrivateFolder } from '../base/index.ts';
import { clusterReader } from '../helm/index.ts';
import { clusterFacts } from '../installs/index.ts';
import { identityOf, type Manifest, nameOf } from '../manifest/index.ts';
import { render, type TemplateStep } from '../render/index.ts';
import { type Fetched, fetchSource, pinSource, type Source, type SourceContext, unpackFile } from '../sources/index.ts';
import { firstYttAnnotation, imageLockPath, packagingOf, readInputFile, readManifestFolder } from './input-files.ts';
import { type InputOptions, manifestsOf, manifestsOfInput } from './input-manifests.ts';
import { printNotice } from './output.ts';
import { parseReference } from './references.ts';
import { userSourceContext } from './source-context.ts';
import { showingProgress } from './views/transfers.ts';

/** A file or folder to deploy, inside a root that its templates may read. */
interface Content {
  root: string;
  path: string;
  /** What messages call the root. */
  name: string;
  remote?: boolean;
}

/** The resources at an address: a registry's, a git repository's or a download's. */
export async function loadRemote(address: string, options: InputOptions): Promise<Manifest[]> {
  const { source, subPath, name } = parseReference(address);
  const { folder } = await showingProgress(userSourceContext(options, options.signal), (shown) =>
    fetchAny(source, shown),
  );
  const content = { root: folder, path: subPath, name, remote: true };
  return loadContent(source.kind === 'http' ? unwrapped(content) : content, options);
}

export function loadArchive(file: string, options: InputOptions): Promise<Manifest[]> {
  return withPrivateFolder(async (folder) => {
    for (const warning of await unpackFile(file, folder, options.signal)) printNotice('warning', warning);
    return loadContent(unwrapped({ root: folder, path: '', name: file }), options);
  });
}

/** A chart, a kustomization or a bundle's folder on this machine. The first two may reach into their neighbours. */
export function loadLocalPackage(folder: string, options: InputOptions): Promise<Manifest[]> {
  const real = realpathSync(resolve(folder));
  const root = existsSync(join(real, imageLockPath)) ? real : parse(real).root;
  return loadContent({ root, path: relative(root, real), name: root === real ? folder : root }, options);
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

async function loadContent(content: Content, options: InputOptions): Promise<Manifest[]> {
  const { root, name, remote } = content;
  const isBundle = existsSync(join(root, imageLockPath));
  const path = content.path || (isBundle ? configOfBundle(content) : '');
  const [place, shown] = [join(root, path), path ? `${name.replace(/\/$/, '')}/${path}` : name];
  const isFolder = statUserFile(place, shown).isDirectory();
  const packaging = isFolder ? packagingOf(place) : undefined;

  const steps: TemplateStep[] = [];
  if (packaging === 'chart') {
    const live = options.client && {};
    steps.push({ kind: 'helmTemplate', path, kubernetesVersion: live, kubernetesAPIs: live });
  } else if (packaging === 'kustomization') steps.push({ kind: 'kustomize', path });
  else if (isBundle) steps.push({ kind: 'ytt', paths: [path], ignoreUnknownComments: true });
  else {
    const read = isFolder ? readManifestFolder(place, shown) : [readInputFile(place, shown)];
    const files = read.map((file) => ({ ...file, remote }));
    if (!firstYttAnnotation(files)) return manifestsOfInput(shown, files, options);
    printNotice('notice', `${shown} holds ytt templates, which are rendered with their default values`);
    steps.push({ kind: 'ytt', paths: [path] });
  }
  if (isBundle) steps.push({ kind: 'kbld', paths: ['-', imageLockPath], lockedOnly: true });

  const manifests = await renderSteps(steps, { ...content, name: shown }, options);
  if (manifests.length === 0) options.onEmptyFile?.(shown);
  return packaging === 'chart' ? withoutIdleHooks(manifests) : manifests;
}

/** By convention a bundle's templates are in `config/`. What else it holds is for a Package's spec to name. */
function configOfBundle({ root, name }: Content): string {
  if (packagingOf(root) !== 'bundle' || !existsSync(join(root, 'config'))) return '';
  const others = listFiles(root).filter(({ path }) => /\.ya?ml$/.test(path) && !/^(?:config\/|\.)/.test(path));
  if (others.length > 0) {
    const example = `${counted(others.length, 'other YAML file')}, such as ${others[0]?.path}`;
    printNotice('warning', `only config/ of ${name} is deployed, and not ${example}; to choose, see strake render`);
  }
  return 'config';
}

async function renderSteps(
  steps: TemplateStep[],
  { root: folder, name: shown, remote }: Content,
  options: InputOptions,
): Promise<Manifest[]> {
  const { appName: name, namespace, client, signal } = options;
  const reach = async (need: string) => client ?? Promise.reject(new Error(`no client to ask for ${need}`));
  const context = {
    app: { name, namespace },
    sources: userSourceContext(options, signal),
    cluster: clusterFacts(reach, signal),
    lookups: client && { read: clusterReader(client, signal) },
  };
  const { output, warnings } = await render({ steps, folder, contentId: '' }, context);
  for (const warning of warnings) printNotice('warning', warning);
  return manifestsOf([{ name: `${shown} (rendered)`, text: output.text, remote }], signal);
}

/** A deploy has no release whose events could run hooks. One that is meant for a test or a deletion must not run now. */
function withoutIdleHooks(manifests: Manifest[]): Manifest[] {
  return manifests.filter(({ resource }) => {
    const events = resource.metadata.annotations?.['helm.sh/hook'];
    if (!events) return true;
    const runsNow = /install|upgrade/.test(events);
    const fate = runsNow ? 'is deployed as an ordinary resource' : 'is left out';
    printNotice('notice', `${nameOf(identityOf(resource))} is a Helm hook (${events}), and ${fate}`);
    return runsNow;
  });
}
