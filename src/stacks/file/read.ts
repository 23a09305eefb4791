import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  objectsAt,
  readUserText,
  StrakeError,
  statUserFile,
  stringAt,
} from '../../base/index.ts';
import { yttAnnotationLine } from '../../installs/index.ts';
import { type Origin, parseDocuments } from '../../manifest/index.ts';
import { stackSchema } from './schema.ts';
import { checkShape, Place, type Section } from './shape.ts';
import type { Stack } from './stack.ts';
import { targetsOf } from './targets.ts';

export const defaultStackFile = 'strake.yaml';

export const maxFileBytes = 16 * 2 ** 20;

export interface ReadOptions {
  /** They win over the file's, on every target. */
  vars?: JsonObject;
}

/** Reads a stack file, or the one in a folder. Whatever is wrong with the file itself, on any target, is thrown here. */
export async function readStack(path: string | undefined, { vars = {} }: ReadOptions = {}): Promise<Stack> {
  const file = findFile(path);
  const { value, origin } = await readDocument(file);
  const place = new Place(origin);
  checkShape(value, stackSchema, place);
  const sections = (field: string): Section[] =>
    objectsAt(value, 'spec', field).map((fields, index) => ({ fields, place: place.within('spec', field, index) }));
  return {
    name: stringAt(value, 'metadata', 'name') ?? '',
    file,
    targets: targetsOf({
      file,
      spec: { fields: objectAt(value, 'spec') ?? {}, place: place.within('spec') },
      targets: sections('targets'),
      apps: sections('apps'),
      givenVars: vars,
    }),
  };
}

function findFile(path: string | undefined): string {
  if (path !== undefined && !statUserFile(path).isDirectory()) return path;
  const candidates = [defaultStackFile, 'strake.yml'].map((name) => join(path ?? '', name));
  const found = candidates.find((candidate) => existsSync(candidate));
  if (found) return found;
  throw new StrakeError(`there is no ${defaultStackFile} in ${path ?? 'this folder'}`, {
    code: 'not-found',
    waysOn: ['name the stack file with -f'],
  });
}

async function readDocument(file: string): Promise<{ value: Json; origin: Origin }> {
  if (statUserFile(file).size > maxFileBytes)
    throw new StrakeError(`the file is larger than ${maxFileBytes / 2 ** 20} MiB`, { code: 'limit', at: { file } });
  const text = readUserText(file);
  const [first, second] = yttAnnotationLine(text)
    ? (await import('./template.ts')).renderStackTemplate(file, text)
    : parseDocuments(text, file);
  if (!first) throw new StrakeError('the file holds no stack', { code: 'invalid', at: { file } });
  if (second) throw new Place(second.origin).error('a stack file holds one document', 'give each stack its own file');
  if (isObject(first.value) && first.value.releases && !first.value.kind)
    throw new Place(first.origin).error(
      'this is a helmfile, and not a stack',
      'strake stack import helmfile makes one from it',
    );
  return first;
}
