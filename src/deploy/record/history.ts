import { type Json, mapConcurrently, StrakeError, stringAt } from '../../base/index.ts';
import { alreadyExists, builtin, type KubeClient, type ObjectName, unlessForbidden } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { describeApp, fieldManager, type Owner } from '../stamp.ts';
import { formatVersion, pack, packAside, recordLabel, recordOfLabel, splitIntoParts, unpack } from './format.ts';
import type { Head, Revision } from './record.ts';
import { isRevisionContent } from './shapes.ts';

/** What a revision asked for. It holds Secrets' values, so it is stored in Secrets. */
export interface RevisionContent {
  /** kapp Config documents and resources, each in its namespace, without Strake's marks. */
  resources: Resource[];
  /** It covered only part of the app, so deploying it again must not prune. */
  partial: boolean;
  attachment?: Json;
  /** The texts in the rest that came from secret inputs. */
  secrets?: string[];
}

/** What is left of a Secret's 1 MiB beside a whole part. */
const maxMemoBytes = 100 * 1024;

export async function packRevision(content: RevisionContent): Promise<string[]> {
  return splitIntoParts(await packAside({ format: formatVersion, ...content }));
}

function secretNames({ id, app }: Owner, { number, parts }: Revision): { namespace: string; name: string }[] {
  return Array.from({ length: parts }, (_, part) => ({
    namespace: app.namespace,
    name: `strake-history.${id}.${number}.${part}`,
  }));
}

/** A record that was restored from a backup uses its later numbers again. This tells their Secrets apart. */
function markOf({ digest, startedAt }: Revision): string {
  return Buffer.from(`${digest} ${startedAt}`).toString('base64');
}

/** Undefined if it is gone, may not be read, or holds another revision of that number. */
async function readPart(client: KubeClient, name: ObjectName, revision: Revision, signal: AbortSignal | undefined) {
  const secret = await client.get(builtin.secret, name, { signal }).catch(unlessForbidden);
  const mark = stringAt(secret, 'data', 'revision');
  return mark === undefined || mark === markOf(revision) ? secret : undefined;
}

interface StoreOptions {
  memo?: object;
  /** Runs the write of one part, perhaps several times. Each part has its own, so that a retry repeats no other. */
  write(send: (signal: AbortSignal) => Promise<unknown>): Promise<unknown>;
}

export async function storeRevision(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  parts: readonly string[],
  { memo, write }: StoreOptions,
): Promise<void> {
  const labels = { [recordLabel]: 'history', [recordOfLabel]: owner.id };
  const create = (secret: Resource) =>
    write((signal) => client.create(builtin.secret, secret, { fieldManager, metadataOnly: true, signal }));
  for (const [index, name] of secretNames(owner, revision).entries()) {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...name, labels },
      type: 'strake.dev/revision',
      data: { content: parts[index], revision: markOf(revision), memo: index === 0 ? encodedMemo(memo) : undefined },
    };
    await create(secret).catch(async (error) => {
      if (!alreadyExists(error)) throw error;
      // Our own create has succeeded and its reply was lost, or the Secret is newer than a record that was restored from a backup.
      await write((signal) => client.delete(builtin.secret, name, { signal }));
      await create(secret);
    });
  }
}

function encodedMemo(memo: object | undefined): string | undefined {
  const bytes = memo === undefined ? undefined : pack(memo);
  return bytes && bytes.length <= maxMemoBytes ? bytes.toString('base64') : undefined;
}

/** One that is damaged counts as none, since the revision is whole without it. */
function decodedMemo(encoded: string | undefined): Json | undefined {
  try {
    return encoded === undefined ? undefined : (unpack([encoded]) as Json);
  } catch {
    return undefined;
  }
}

/** For a revision whose manifests have been made again, from other inputs, and came out the same. */
export async function replaceMemo(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  memo: object,
  signal: AbortSignal,
): Promise<void> {
  const [name] = secretNames(owner, revision);
  const body = { data: { memo: encodedMemo(memo) ?? null } };
  if (name)
    await client.patch(builtin.secret, name, { format: 'merge', body }, { fieldManager, metadataOnly: true, signal });
}

/** Without unpacking the revision. */
export async function loadMemo(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  signal: AbortSignal,
): Promise<Json | undefined> {
  const [name] = secretNames(owner, revision);
  const secret = name && (await readPart(client, name, revision, signal));
  return decodedMemo(stringAt(secret, 'data', 'memo'));
}

/** Undefined if it was never stored, is gone, or may not be read. */
export async function loadRevision(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  signal?: AbortSignal,
): Promise<RevisionContent | undefined> {
  return (await loadRevisionWithMemo(client, owner, revision, signal))?.content;
}

export async function loadRevisionWithMemo(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  signal?: AbortSignal,
): Promise<{ content: RevisionContent; memo: Json | undefined } | undefined> {
  const secrets = await mapConcurrently(secretNames(owner, revision), 4, (name) =>
    readPart(client, name, revision, signal),
  );
  const parts = secrets.map((secret) => stringAt(secret, 'data', 'content') ?? '');
  const memo = decodedMemo(stringAt(secrets[0], 'data', 'memo'));
  if (parts.length === 0 || parts.includes('')) return undefined;
  try {
    const content = unpack(parts);
    const { resources, partial, attachment, secrets } = content as RevisionContent;
    if (isRevisionContent(content)) return { content: { resources, partial, attachment, secrets }, memo };
  } catch {
    // The cause is left out: a parser's message can quote the text, which holds Secrets.
  }
  throw new StrakeError(`revision ${revision.number} of ${describeApp(owner.app)} is damaged`, {
    code: 'invalid',
    waysOn: [`delete the Secrets strake-history.${owner.id}.${revision.number}.*`],
  });
}

/** A random value that only those who may read the app's Secrets know. Undefined if there is none to read. */
export async function historyUidOf(client: KubeClient, head: Head, signal: AbortSignal): Promise<string | undefined> {
  const revision = head.revisions.findLast(({ parts }) => parts > 0);
  const [name] = revision ? secretNames(head, revision) : [];
  const secret =
    name && (await client.get(builtin.secret, name, { metadataOnly: true, signal }).catch(unlessForbidden));
  return secret?.metadata.uid;
}

export async function deleteRevision(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  signal: AbortSignal,
): Promise<void> {
  await mapConcurrently(secretNames(owner, revision), 4, (name) => client.delete(builtin.secret, name, { signal }));
}

/** The revisions beyond the limit. The last that succeeded stays, however many have failed since. */
export function expiredRevisions(revisions: readonly Revision[], keep: number): Revision[] {
  const lastGood = revisions.findLast(({ status }) => status === 'succeeded');
  const candidates = revisions.slice(0, -1).filter((revision) => revision !== lastGood || keep < 2);
  return candidates.slice(0, Math.max(0, revisions.length - keep));
}
