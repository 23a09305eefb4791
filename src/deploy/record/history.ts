import { type Json, mapConcurrently, StrakeError, stringAt } from '../../base/index.ts';
import { alreadyExists, builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { describeApp, fieldManager, type Owner } from '../stamp.ts';
import { formatVersion, pack, recordLabel, recordOfLabel, splitIntoParts, unpack } from './format.ts';
import type { Revision } from './record.ts';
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

export function packRevision(content: RevisionContent): string[] {
  return splitIntoParts(pack({ format: formatVersion, ...content }));
}

function secretNames({ id, app }: Owner, { number, parts }: Revision): { namespace: string; name: string }[] {
  return Array.from({ length: parts }, (_, part) => ({
    namespace: app.namespace,
    name: `strake-history.${id}.${number}.${part}`,
  }));
}

/** `onSend` is called before each write. */
export async function storeRevision(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  parts: readonly string[],
  { signal, onSend }: { signal: AbortSignal; onSend(): void },
): Promise<void> {
  const labels = { [recordLabel]: 'history', [recordOfLabel]: owner.id };
  const send = (verb: 'create' | 'replace', secret: Resource) => {
    onSend();
    return client[verb](builtin.secret, secret, { fieldManager, metadataOnly: true, signal });
  };
  for (const [index, name] of secretNames(owner, revision).entries()) {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...name, labels },
      type: 'strake.dev/revision',
      data: { content: parts[index] },
    };
    await send('create', secret).catch((error) => {
      if (!alreadyExists(error)) throw error;
      // Ours after a lost reply, or left from before the record was restored to an earlier state.
      return send('replace', secret);
    });
  }
}

/** Undefined if it was never stored, is gone, or may not be read. */
export async function loadRevision(
  client: KubeClient,
  owner: Owner,
  revision: Revision,
  signal?: AbortSignal,
): Promise<RevisionContent | undefined> {
  const parts = await mapConcurrently(secretNames(owner, revision), 4, async (name) => {
    const secret = await client.get(builtin.secret, name, { signal }).catch(unlessForbidden);
    return stringAt(secret, 'data', 'content') ?? '';
  });
  if (parts.length === 0 || parts.includes('')) return undefined;
  try {
    const content = unpack(parts);
    const { resources, partial, attachment, secrets } = content as RevisionContent;
    if (isRevisionContent(content)) return { resources, partial, attachment, secrets };
  } catch {
    // The cause is left out: a parser's message can quote the text, which holds Secrets.
  }
  throw new StrakeError(`revision ${revision.number} of ${describeApp(owner.app)} is damaged`, {
    code: 'invalid',
    waysOn: [`delete the Secrets strake-history.${owner.id}.${revision.number}.*`],
  });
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
