import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { carvel, typeMetaOf } from '../api/index.ts';
import { mapConcurrently, objectsAt, StrakeError, stringAt, withPrivateFolder, writeUserFile } from '../base/index.ts';
import { formatImgpkgLock } from '../render/index.ts';
import { parseVersion, pushFiles, resolveImage, type SourceContext } from '../sources/index.ts';
import { renderLocally } from './local-render.ts';
import {
  buildApiVersion,
  documentsOf,
  type ProjectDocument,
  projectFiles,
  pushTarget,
  readDocument,
  writeDocuments,
} from './project-files.ts';
import { lockPath } from './release.ts';

export interface RepositoryBuild {
  name: string;
  /** The repository that its bundles are pushed to. */
  image: string;
}

export interface RepositoryRelease {
  /** By digest. */
  bundle: string;
  packages: number;
  files: string[];
}

const lookupsAtOnce = 8;

/** What `pkgrepo-build.yml` says, if there is one. */
export function readRepositoryBuild(folder: string): Partial<RepositoryBuild> {
  const file = join(folder, projectFiles.repositoryBuild);
  if (!existsSync(file)) return {};
  const { fields } = readDocument(file, 'PackageRepositoryBuild');
  const bundle = fields.child('spec', ['export'])?.child('export', ['imgpkgBundle'])?.child('imgpkgBundle', ['image']);
  return { name: fields.child('metadata')?.text('name'), image: bundle?.text('image') };
}

/** Pushes the folder's `packages/` as a bundle whose lock names every package's bundle, so that one copy takes all. */
export async function releaseRepository(
  folder: string,
  { name, image, version, outputFolder = folder }: RepositoryBuild & { version: string; outputFolder?: string },
  context: SourceContext,
): Promise<RepositoryRelease> {
  const target = pushTarget(image, version);
  const packages = await readPackageFiles(folder, context);
  const bundles = new Set(packages.flatMap((one) => bundlesOf(one, context)));
  const pin = async (id: string) => ({ id, url: (await resolveImage(id, context)).image, origins: [] });
  const images = await mapConcurrently([...bundles].sort(), lookupsAtOnce, pin);

  const { image: bundle } = await withPrivateFolder(async (staged) => {
    cpSync(join(folder, 'packages'), join(staged, 'packages'), { recursive: true, dereference: true });
    await writeUserFile(join(staged, lockPath), formatImgpkgLock({ images, searchRules: [] }));
    return pushFiles(target, { as: 'bundle', paths: [staged] }, context);
  });

  const file = join(outputFolder, projectFiles.repository);
  await writeDocuments(file, {
    ...typeMetaOf(carvel.packageRepository),
    metadata: { name, annotations: { 'kctrl.carvel.dev/repository-version': version } },
    spec: { fetch: { imgpkgBundle: { image: bundle } } },
  });
  const build = join(folder, projectFiles.repositoryBuild);
  if (existsSync(build)) return { bundle, packages: packages.length, files: [file] };
  const spec = { export: { imgpkgBundle: { image } } };
  await writeDocuments(build, {
    apiVersion: buildApiVersion,
    kind: 'PackageRepositoryBuild',
    metadata: { name },
    spec,
  });
  return { bundle, packages: packages.length, files: [file, build] };
}

/** The Packages, as a cluster's sync would come by them. */
async function readPackageFiles(folder: string, context: SourceContext): Promise<ProjectDocument[]> {
  const none = () =>
    new StrakeError('there is no Package here', {
      code: 'not-found',
      at: { file: join(folder, 'packages') },
      waysOn: ['strake package release --repo-output FOLDER puts one into FOLDER/packages'],
    });
  if (!existsSync(join(folder, 'packages'))) throw none();
  const step = { kind: 'ytt' as const, paths: ['packages'], ignoreUnknownComments: true };
  const { output } = await renderLocally(folder, [step], {}, context);
  const packages = documentsOf(output.text, output.name).filter(({ value }) => value.kind === carvel.package.kind);
  if (packages.length === 0) throw none();
  const seen = new Set<string>();
  for (const one of packages) {
    const isValid =
      parseVersion(stringAt(one.value, 'spec', 'version') ?? '') && stringAt(one.value, 'spec', 'refName');
    const problem = seen.has(labelOf(one))
      ? 'is there twice'
      : !isValid && 'needs a refName and a version such as 1.2.3';
    if (problem) throw new StrakeError(`the Package ${labelOf(one)} ${problem}`, { code: 'invalid' });
    seen.add(labelOf(one));
  }
  return packages;
}

function labelOf({ value }: ProjectDocument): string {
  return `${stringAt(value, 'spec', 'refName') ?? stringAt(value, 'metadata', 'name')} ${stringAt(value, 'spec', 'version') ?? ''}`.trim();
}

function bundlesOf(one: ProjectDocument, context: SourceContext): string[] {
  return objectsAt(one.value, 'spec', 'template', 'spec', 'fetch').flatMap((step) => {
    const image = stringAt(step, 'imgpkgBundle', 'image');
    if (image && !stringAt(step, 'imgpkgBundle', 'tagSelection', 'semver', 'constraints')) return image;
    const message = `${labelOf(one)} fetches something other than one bundle, which a copy of the repository leaves behind`;
    if (!step.inline) context.onEvent?.({ type: 'warning', message });
    return [];
  });
}
