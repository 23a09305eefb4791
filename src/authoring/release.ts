import { cpSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { packageName } from '../api/index.ts';
import {
  errorAbout,
  isUnder,
  type JsonObject,
  objectAt,
  StrakeError,
  stringsAt,
  timestamp,
  withPrivateFolder,
  writeUserFile,
} from '../base/index.ts';
import { parseManifests } from '../manifest/index.ts';
import { formatImgpkgLock, type ImageLock, parseTemplateSteps } from '../render/index.ts';
import { parseVersion, pushFiles, type SourceContext } from '../sources/index.ts';
import { type BuildSettings, renderLocally, valuesSchemaOf } from './local-render.ts';
import type { Project } from './project.ts';
import { pushTarget, writeDocuments } from './project-files.ts';

export interface ReleaseRequest extends BuildSettings {
  version: string;
  /** The repository and tag of the bundle. */
  image: string;
  tag: string;
  withSchema: boolean;
  /** Gets the Package and its metadata, ready to apply. */
  artifactsFolder: string;
  /** Gets them as one more version of a repository. */
  repositoryFolder?: string;
}

export interface Release {
  /** By digest. */
  bundle: string;
  images: ImageLock['images'];
  hasSchema: boolean;
  files: string[];
}

export const lockPath = '.imgpkg/images.yml';

/** Locks a project's images, pushes its bundle and writes its Package. A bundle that would not render is not pushed. */
export async function releasePackage(
  project: Project,
  request: ReleaseRequest,
  context: SourceContext,
): Promise<Release> {
  if (!parseVersion(request.version)) {
    throw new StrakeError(`${request.version} is not a package's version`, {
      code: 'usage',
      waysOn: ['write it as 1.2.3, 1.2.3-rc.1 or 1.2.3+build.4, with no v in front'],
    });
  }
  const target = pushTarget(request.image, request.tag);
  const { imageLock, warnings } = await renderLocally(project.folder, project.steps, request, context);
  const lock = project.locksImages ? imageLock : undefined;
  if (!lock)
    warnings.push('no image is locked or copied with the bundle: that takes a kbld step and useKbldImagesLock');
  for (const message of warnings) context.onEvent?.({ type: 'warning', message });
  const template = lock ? project.template.map((step) => readingLock(step, project)) : project.template;
  const schema = request.withSchema ? await valuesSchemaOf(project.folder, project.steps, context) : undefined;

  const { image: bundle } = await withPrivateFolder(async (folder) => {
    await stage(project, folder, lock);
    await checkBundle(folder, template, request, context);
    return pushFiles(target, { as: 'bundle', paths: [folder] }, context);
  });
  const app = { fetch: [{ imgpkgBundle: { image: bundle } }], template, deploy: project.deploy };
  const files = await writeArtifacts(project, request, {
    template: { spec: app },
    ...(schema && { valuesSchema: { openAPIv3: schema } }),
  });
  return { bundle, images: lock?.images ?? [], hasSchema: schema !== undefined, files };
}

/** A kbld step as the Package has it: with the lock ahead of all else, and without files that only the build had. */
function readingLock(step: JsonObject, { template, includePaths }: Project): JsonObject {
  if (!objectAt(step, 'kbld')) return step;
  const paths = stringsAt(step, 'kbld', 'paths');
  const followsOutput = template.slice(0, template.indexOf(step)).some((earlier) => !earlier.sops);
  // It then reads the whole bundle, and the lock with it.
  if (!followsOutput && paths.length === 0) return step;
  const shipped = paths.filter((path) => path !== '-' && includePaths.some((included) => isUnder(included, path)));
  return { kbld: { paths: [...new Set([...(followsOutput ? ['-'] : []), lockPath, ...shipped])] } };
}

async function stage(
  { folder: from, includePaths }: Project,
  folder: string,
  lock: ImageLock | undefined,
): Promise<void> {
  const filter = (path: string) => basename(path) !== '.git';
  for (const path of includePaths) {
    cpSync(join(from, path), join(folder, path), { recursive: true, dereference: true, filter });
  }
  const file = join(folder, lockPath);
  if (lock || !existsSync(file)) await writeUserFile(file, formatImgpkgLock(lock ?? { images: [], searchRules: [] }));
}

async function checkBundle(folder: string, template: JsonObject[], settings: BuildSettings, context: SourceContext) {
  const { output } = await renderLocally(folder, parseTemplateSteps(template), settings, context).catch((error) =>
    Promise.reject(errorAbout('the project renders, but not from its includePaths alone', error)),
  );
  parseManifests(output.text, output.name, () => {});
}

function writeArtifacts(project: Project, request: ReleaseRequest, built: JsonObject): Promise<string[]> {
  const { refName } = project;
  const { version, artifactsFolder, repositoryFolder } = request;
  const releasedAt = timestamp();
  const spec = { ...objectAt(project.package, 'spec'), refName, version, releasedAt, ...built };
  const write = async (root: string, file: string, document: JsonObject, name: string) => {
    const path = join(root, 'packages', refName, file);
    await writeDocuments(path, {
      ...document,
      metadata: { ...objectAt(document, 'metadata'), name, creationTimestamp: undefined },
    });
    return path;
  };
  const writeBoth = (root: string, file: string, name: string) => [
    write(root, 'metadata.yml', project.metadata, refName),
    write(root, file, { ...project.package, spec }, name),
  ];
  return Promise.all([
    ...writeBoth(artifactsFolder, 'package.yml', packageName(refName, version)),
    // A repository may be read by kapp-controller too, which takes no other name than this.
    ...(repositoryFolder ? writeBoth(repositoryFolder, `${version}.yml`, `${refName}.${version}`) : []),
  ]);
}
