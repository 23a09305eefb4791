import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isRefName } from '../api/index.ts';
import { type JsonObject, objectsAt, StrakeError } from '../base/index.ts';
import { parseTemplateSteps, type TemplateStep } from '../render/index.ts';
import { type Fields, pathWithin } from '../sources/index.ts';
import { projectFiles, readDocument, refNameRule } from './project-files.ts';

/** What `package-build.yml` and `package-resources.yml` say. */
export interface Project {
  folder: string;
  refName: string;
  /** As written, for the Package; `steps` is the same, checked. */
  template: JsonObject[];
  steps: TemplateStep[];
  deploy: JsonObject[];
  /** The repository that bundles are pushed to. */
  image?: string;
  locksImages: boolean;
  includePaths: string[];
  /** What a release starts from. */
  package: JsonObject;
  metadata: JsonObject;
}

export function readProject(folder: string): Project {
  const missing = [projectFiles.build, projectFiles.resources].find((name) => !existsSync(join(folder, name)));
  if (missing) {
    const waysOn = ['strake package init makes it', 'name the folder of the project with --chdir'];
    throw new StrakeError('there is no such file', { code: 'not-found', at: { file: join(folder, missing) }, waysOn });
  }
  const { fields: build } = readDocument(join(folder, projectFiles.build), 'PackageBuild');
  const head = build.requiredChild('metadata');
  const refName = head.requiredText('name');
  if (!isRefName(refName)) throw head.invalid("is not a package's name", 'name', refNameRule);

  const spec = build
    .requiredChild('spec', ['template', 'release'])
    .requiredChild('template', ['spec'])
    .requiredChild('spec', ['app', 'export', 'release']);
  const app = spec.requiredChild('app', ['spec']).requiredChild('spec');
  const deploy = objectsAt(app.list('deploy'));
  const resources = join(folder, projectFiles.resources);
  return {
    folder,
    refName,
    template: objectsAt(app.list('template')),
    steps: parseTemplateSteps(app.value('template'), app.placeOf('template')),
    deploy: deploy.length > 0 ? deploy : [{ kapp: {} }],
    ...readExport(spec, folder),
    package: readDocument(resources, 'Package').value,
    metadata: readDocument(resources, 'PackageMetadata').value,
  };
}

function readExport(spec: Fields, folder: string): Pick<Project, 'image' | 'locksImages' | 'includePaths'> {
  const [entry, second] = spec.children('export', ['imgpkgBundle', 'includePaths']);
  if (!entry || second) throw spec.invalid('needs exactly one entry, since a Package fetches one bundle', 'export');
  const includePaths = entry.texts('includePaths').map((written) => {
    const path = pathWithin(written);
    if (path === undefined) throw entry.invalid(`names ${written}, which is outside the project`, 'includePaths');
    if (!existsSync(join(folder, path))) throw entry.invalid(`names ${written}, which does not exist`, 'includePaths');
    return path;
  });
  if (includePaths.length === 0) throw entry.invalid('must name the files of the bundle', 'includePaths');
  const bundle = entry.child('imgpkgBundle', ['image', 'useKbldImagesLock']);
  const locksImages = !bundle || bundle.flag('useKbldImagesLock') === true;
  return { image: bundle?.text('image'), locksImages, includePaths };
}
