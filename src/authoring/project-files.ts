import { type JsonObject, objectAt, readUserText, StrakeError, writeUserFile } from '../base/index.ts';
import { parseDocuments, toYaml } from '../manifest/index.ts';
import { Fields, type Place, parseImageRef } from '../sources/index.ts';

export const buildApiVersion = 'kctrl.carvel.dev/v1alpha1';

/** A project's files go by kctrl's names. */
export const projectFiles = {
  build: 'package-build.yml',
  resources: 'package-resources.yml',
  vendir: 'vendir.yml',
  repositoryBuild: 'pkgrepo-build.yml',
  repository: 'package-repository.yml',
} as const;

export interface ProjectDocument {
  value: JsonObject;
  fields: Fields;
}

export function documentsOf(text: string, file: string): ProjectDocument[] {
  return parseDocuments(text, file).map(({ value, origin }) => {
    const place: Place = { path: [], locate: (path) => origin.at(path) };
    return { fields: new Fields(value, place), value: objectAt(value) ?? {} };
  });
}

/** The file's one document of that kind. */
export function readDocument(file: string, kind: string): ProjectDocument {
  const documents = documentsOf(readUserText(file), file);
  const [first, second] = documents.filter(({ value }) => value.kind === kind);
  if (second) throw second.fields.invalid(`is a second ${kind}; the file takes one`);
  if (first) return first;
  const details = documents.map(({ value }) => `it has one with kind: ${JSON.stringify(value.kind ?? null)}`);
  throw new StrakeError(`it holds no document with kind: ${kind}`, { code: 'invalid', at: { file }, details });
}

export function writeDocuments(file: string, ...documents: JsonObject[]): Promise<void> {
  return writeUserFile(file, documents.map(toYaml).join('---\n'));
}

export const refNameRule = 'use three or more lower-case parts with dots between, such as shop.example.com';

/** Where a release is pushed. The project names the repository alone, since each release has a tag of its own. */
export function pushTarget(repository: string, tag: string): string {
  if (/@|:[^/]*$/.test(repository)) {
    const waysOn = ['name the repository alone, such as registry.example.com/team/shop'];
    throw new StrakeError(`${repository} has a tag or a digest`, { code: 'invalid', waysOn });
  }
  const target = `${repository}:${tag}`;
  parseImageRef(target);
  return target;
}
