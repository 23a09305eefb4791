// What a move remembers, to go on after an interruption and to go back. It lies in Secrets, since the notes hold values.
import { mapConcurrently, StrakeError, stringAt } from '../../base/index.ts';
import { type KappNotes, pack, splitIntoParts, unpack } from '../../deploy/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { systemNamespace } from '../install/resources.ts';
import { migrationManager, type Work } from '../install/work.ts';
import type { Peer } from './peers.ts';

const formatVersion = 1;
const journalName = 'strake-migration';
const secretType = 'strake.dev/migration';

export interface Journal {
  stage: 'moving' | 'moved' | 'returning';
  peers: Peer[];
  /** How many Secrets hold the notes, once all are written. */
  noteParts?: number;
  /** The catalog that counts is in Strake's CRDs, not in kapp-controller's. */
  holdsCatalog?: boolean;
}

/** What the old controllers compare with, to tell that nothing is to be done. Strake's takeover drops or replaces it. */
export interface Notes {
  kapp: KappNotes;
  /** A Release's `status.patchesSha`, by its UID. */
  patches: Record<string, string | undefined>;
}

const placeOf = (part?: number) => ({
  namespace: systemNamespace,
  name: part === undefined ? journalName : `${journalName}.${part}`,
});

export async function readJournal(client: KubeClient, signal: AbortSignal): Promise<Journal | undefined> {
  const secret = await client.get(builtin.secret, placeOf(), { signal });
  if (!secret) return undefined;
  const { format, ...journal } = unpacked<Journal & { format: number }>([stringAt(secret, 'data', 'content')]);
  if (format === formatVersion) return journal;
  throw new StrakeError(`the cluster was moved by a newer Strake, whose journal has the format ${format}`, {
    code: 'unsupported',
    waysOn: ['upgrade Strake: this one has changed nothing'],
  });
}

export function writeJournal(work: Work, journal: Journal): Promise<void> {
  return store(work, undefined, pack({ format: formatVersion, ...journal }).toString('base64'));
}

/** Gives the number of parts. */
export async function writeNotes(work: Work, notes: Notes): Promise<number> {
  return (await mapConcurrently(splitIntoParts(pack(notes)), 4, (content, part) => store(work, part, content))).length;
}

export async function readNotes({ client, signal }: Work, { noteParts }: Journal): Promise<Notes> {
  if (!noteParts) return { kapp: {}, patches: {} };
  const places = Array.from({ length: noteParts }, (_, part) => placeOf(part));
  const secrets = await mapConcurrently(places, 4, (place) => client.get(builtin.secret, place, { signal }));
  return unpacked(secrets.map((secret) => stringAt(secret, 'data', 'content')));
}

export async function deleteJournal(work: Work, journal: Journal): Promise<void> {
  const { client, signal } = work;
  await writeJournal(work, { ...journal, noteParts: undefined });
  const parts = await client.list(builtin.secret, {
    namespace: systemNamespace,
    fieldSelector: `type=${secretType}`,
    metadataOnly: true,
    signal,
  });
  for (const { metadata } of parts)
    if (metadata.name !== journalName) await client.delete(builtin.secret, metadata, { signal });
  await client.delete(builtin.secret, placeOf(), { signal });
}

async function store({ client, signal }: Work, part: number | undefined, content: string): Promise<void> {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: placeOf(part), type: secretType, data: { content } };
  await client.apply(builtin.secret, secret, { fieldManager: migrationManager, metadataOnly: true, signal });
}

function unpacked<Content>(parts: readonly (string | undefined)[]): Content {
  try {
    return unpack(parts.map((part) => part ?? '')) as Content;
  } catch {
    // The cause is left out: a parser's message can quote the text.
    throw new StrakeError(`the Secrets ${systemNamespace}/${journalName}*, which the move wrote, are damaged`, {
      code: 'invalid',
      waysOn: ['restore them from a backup', `delete ${journalName}, which gives up the way back`],
    });
  }
}
