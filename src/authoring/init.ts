import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { carvel, isRefName, typeMetaOf } from '../api/index.ts';
import { type JsonObject, StrakeError } from '../base/index.ts';
import { parseVendirConfig, pathWithin, type SourceContext, syncVendir, vendirApiVersion } from '../sources/index.ts';
import { readProject } from './project.ts';
import {
  buildApiVersion,
  projectFiles,
  pushTarget,
  readDocument,
  refNameRule,
  writeDocuments,
} from './project-files.ts';

/** Where a package's manifests or chart come from. */
export type Content =
  | { from: 'local'; paths: string[] }
  | { from: 'helm'; url: string; name: string; version?: string }
  | { from: 'git'; url: string; ref: string; paths: string[] }
  | { from: 'http'; url: string };

export interface NewProject {
  refName: string;
  content: Content;
  image?: string;
}

const upstream = 'upstream';
const vendirLock = 'vendir.lock.yml';

export function hasProject(folder: string): boolean {
  return existsSync(join(folder, projectFiles.build));
}

/** Writes a project's files, and gives their names. It replaces none, and writes none until the content is there. */
export async function initProject(folder: string, request: NewProject, context: SourceContext): Promise<string[]> {
  const { refName, content, image } = request;
  if (!isRefName(refName)) {
    throw new StrakeError(`${JSON.stringify(refName)} is not a package's name`, {
      code: 'usage',
      waysOn: [refNameRule],
    });
  }
  if (image) pushTarget(image, 'latest');
  const fetches = content.from !== 'local';
  const files = [projectFiles.build, projectFiles.resources, ...(fetches ? [projectFiles.vendir, upstream] : [])];
  const taken = files.find((name) => existsSync(join(folder, name)));
  if (taken) {
    const waysOn = ['move it away', 'to package files that are here already, name them with --path alone'];
    throw new StrakeError('it exists already', { code: 'exists', at: { file: join(folder, taken) }, waysOn });
  }

  const paths = fetches ? await fetchContent(folder, content, context) : content.paths;
  const includePaths = paths.map((path) => requirePath(folder, path));
  const app = { template: templateFor(folder, includePaths), deploy: [{ kapp: {} }] };
  const exported = [{ imgpkgBundle: { image, useKbldImagesLock: true }, includePaths }];
  await writeDocuments(join(folder, projectFiles.build), {
    apiVersion: buildApiVersion,
    kind: 'PackageBuild',
    metadata: { name: refName },
    spec: { template: { spec: { app: { spec: app }, export: exported } }, release: [{ resource: {} }] },
  });
  await writeDocuments(join(folder, projectFiles.resources), ...resourcesOf(refName, app));
  return fetches ? [...files, vendirLock] : files;
}

/** Fetches an existing project's sources again, if it has any, and checks its files. */
export async function refreshProject(folder: string, context: SourceContext): Promise<{ fetched: boolean }> {
  const file = join(folder, projectFiles.vendir);
  const fetched = existsSync(file);
  if (fetched) {
    const { value, fields } = readDocument(file, 'Config');
    await syncVendir(parseVendirConfig(value, fields.placeOf()), syncOptions(folder), context);
  }
  readProject(folder);
  return { fetched };
}

const syncOptions = (folder: string) => ({ base: folder, lockFile: join(folder, vendirLock) });

async function fetchContent(folder: string, content: Exclude<Content, { from: 'local' }>, context: SourceContext) {
  const directories = [{ path: upstream, contents: [{ path: '.', ...vendirSource(content) }] }];
  const config = { apiVersion: vendirApiVersion, kind: 'Config', directories };
  await syncVendir(parseVendirConfig(config, { path: [] }), syncOptions(folder), context);
  await writeDocuments(join(folder, projectFiles.vendir), config);
  const inside = content.from === 'git' ? content.paths : [];
  return inside.length > 0 ? inside.map((path) => posix.join(upstream, path)) : [upstream];
}

function vendirSource(content: Exclude<Content, { from: 'local' }>): JsonObject {
  const { url } = content;
  switch (content.from) {
    case 'helm':
      return {
        helmChart: { name: content.name, ...(content.version && { version: content.version }), repository: { url } },
      };
    case 'git':
      return {
        git: { url, ref: content.ref },
        includePaths: content.paths.flatMap((path) => [posix.normalize(path), posix.join(path, '**/*')]),
      };
    case 'http':
      return { http: { url } };
  }
}

function requirePath(folder: string, written: string): string {
  const path = pathWithin(written);
  if (!path) {
    throw new StrakeError(`${written} is not a file or folder within the project`, {
      code: 'usage',
      waysOn: ["keep the manifests in a folder of their own, such as config/, apart from the project's files"],
    });
  }
  if (existsSync(join(folder, path))) return path;
  throw new StrakeError('there is no such file or folder', { code: 'not-found', at: { file: join(folder, path) } });
}

/** The ytt step after a chart is where an installer's overlays go. */
function templateFor(folder: string, paths: readonly string[]): JsonObject[] {
  const chart = paths.find((path) => existsSync(join(folder, path, 'Chart.yaml')));
  const yttPaths = [...(chart ? ['-'] : []), ...paths.filter((path) => path !== chart)];
  return [...(chart ? [{ helmTemplate: { path: chart } }] : []), { ytt: { paths: yttPaths } }, { kbld: {} }];
}

function resourcesOf(refName: string, app: JsonObject): JsonObject[] {
  const [shortName] = refName.split('.');
  const version = '0.0.0';

  return [
    {
      ...typeMetaOf(carvel.package),
      metadata: { name: `${refName}.${version}` },
      spec: { refName, version, template: { spec: { fetch: [{ git: {} }], ...app } } },
    },
    {
      ...typeMetaOf(carvel.packageMetadata),
      metadata: { name: refName },
      spec: { displayName: shortName, shortDescription: refName, longDescription: refName },
    },
    {
      ...typeMetaOf(carvel.packageInstall),
      metadata: { name: shortName, annotations: { 'kctrl.carvel.dev/local-fetch-0': '.' } },
      spec: {
        serviceAccountName: `${shortName}-sa`,
        packageRef: { refName, versionSelection: { constraints: version } },
      },
    },
  ];
}
