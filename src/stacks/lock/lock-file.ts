// strake.lock lies beside the stack file, and has a document for each stack of that folder.
import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  canonicalJson,
  type Json,
  objectAt,
  objectsAt,
  readUserText,
  StrakeError,
  stringAt,
  writeUserFile,
  writingTo,
} from '../../base/index.ts';
import type { InputSource } from '../../installs/index.ts';
import { parseDocuments, toYaml } from '../../manifest/index.ts';
import { apiVersion, map, type Schema } from '../file/schema.ts';
import { checkShape, Place } from '../file/shape.ts';
import type { Stack } from '../file/stack.ts';

/** What a stack file asks of a source, without any login. */
export type Wanted = { chart: string; repository?: string; version?: string } | { files: string };

export type LockEntry = { wanted: Wanted; locked: InputSource };

/** By `keyOf` what is wanted. */
export type Lock = ReadonlyMap<string, LockEntry>;

export const keyOf = (wanted: Wanted): string => canonicalJson(wanted);

export const lockFileOf = ({ file }: Stack): string => join(dirname(file), 'strake.lock');

const text: Schema = { type: 'string' };
const hex = (pattern: string, what: string): Schema => ({ ...text, pattern, patternErrorMessage: `must be ${what}` });
const locked = map(
  {
    name: text,
    version: text,
    commit: hex('^(?:[0-9a-f]{40}|[0-9a-f]{64})$', "a commit's whole id"),
    digest: hex('^(?:sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$', 'a digest, such as sha256:…'),
  },
  'name',
);
const entry = map(
  { wanted: map({ chart: text, repository: text, version: text, files: text }), locked },
  'wanted',
  'locked',
);
const lockSchema = map(
  {
    apiVersion: { ...text, enum: [apiVersion] },
    kind: { ...text, enum: ['StackLock'] },
    metadata: map({ name: text }, 'name'),
    sources: { type: 'array', items: entry },
  },
  ...['apiVersion', 'kind', 'metadata', 'sources'],
);

/** Undefined if there is no lock file. One that knows nothing of this stack is a lock without entries. */
export function readLock(stack: Stack): Lock | undefined {
  const documents = readDocuments(lockFileOf(stack));
  const entries = objectsAt(documents?.get(stack.name), 'sources') as LockEntry[];
  return documents && new Map(entries.map((one) => [keyOf(one.wanted), one]));
}

/** By the stack's name. */
function readDocuments(file: string): Map<string, Json> | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const documents = parseDocuments(readUserText(file), file).map(({ value, origin }) => {
      const place = new Place(origin);
      checkShape(value, lockSchema, place);
      const loose = objectsAt(value, 'sources').findIndex((one) => {
        const { commit, digest } = objectAt(one, 'locked') ?? {};
        return !commit && !digest;
      });
      if (loose >= 0) throw place.within('sources', loose, 'locked').invalid('has neither a digest nor a commit');
      return [stringAt(value, 'metadata', 'name') ?? '', value] as const;
    });
    return new Map(documents);
  } catch (error) {
    if (!(error instanceof StrakeError)) throw error;
    const waysOn = ['restore the lock from version control, or delete it and run strake stack lock'];
    throw new StrakeError(error.message, { ...error, waysOn });
  }
}

/** The file appears whole or not at all, and its order is fixed, so that a change is a small diff. */
export async function writeLock(stack: Stack, lock: Lock): Promise<void> {
  const file = lockFileOf(stack);
  const sources = [...lock].sort(byKey).map(([, one]) => one);
  const own: Json = JSON.parse(
    JSON.stringify({ apiVersion, kind: 'StackLock', metadata: { name: stack.name }, sources }),
  );
  const documents = [...new Map(readDocuments(file)).set(stack.name, own)].sort(byKey);
  const body = documents.map(([, document]) => toYaml(document)).join('---\n');
  const draft = `${file}.${process.pid}`;
  await writeUserFile(draft, `# Written by strake stack lock. Commit it with the stack file.\n${body}`);
  await writingTo(file, () => renameSync(draft, file));
}

function byKey([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number {
  return a < b ? -1 : 1;
}
