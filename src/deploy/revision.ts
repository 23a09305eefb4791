import { hash } from 'node:crypto';
import { abortable, canonicalJson, messageOf, StrakeError, timestamp } from '../base/index.ts';
import { ApiError, hasStatus, type KubeClient } from '../kube/index.ts';
import { identityOf, type Key, keyOf, type Resource } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import { isConfigDocument } from './config/config.ts';
import { isSecret } from './kinds.ts';
import { type DeployOptions, isPartial } from './options.ts';
import type { DeployPlan } from './plan/plan-deploy.ts';
import { writes } from './plan/step.ts';
import {
  deleteRevision,
  expiredRevisions,
  loadRevision,
  packRevision,
  type RevisionContent,
  replaceMemo,
  storeRevision,
} from './record/history.ts';
import type { Head, Revision } from './record/record.ts';
import type { RecordWriter } from './record/writer.ts';
import { addLoadedRevision, secretsOf } from './secrets.ts';

const defaultRevisionsToKeep = 10;

export interface NewRevision {
  revision: Revision;
  parts: string[];
}

/**
 * The revision that a deploy adds to the history; none if it asks for the same as the last one did.
 * Its manifests are packed only if it `isStored`, as a diff's never is.
 */
export async function draftRevision(
  client: KubeClient,
  head: Head,
  { placed, steps, digest, state }: DeployPlan,
  options: DeployOptions,
  { hasSecretInputs, isStored, signal }: { hasSecretInputs: boolean; isStored: boolean; signal: AbortSignal },
): Promise<NewRevision | undefined> {
  const { mask = new Mask() } = options;
  const { attachment, description = 'deploy', source } = options.input;
  const last = head.revisions.at(-1);
  if (last && options.input.revision === last.number) return undefined;
  const content = contentOf(placed, options);

  const mayRepeat = last !== undefined && options.input.revision === undefined;
  if (mayRepeat && last.digest === digest) {
    // The digest knows nothing of Secrets' values or of the attachment. In doubt, the stored revision decides.
    const writing = steps.filter(writes);
    const mayDiffer =
      writing.some((step) => step.want && isSecret(step.want.type)) ||
      (attachment !== undefined && description !== last.description);
    if (last.status === 'succeeded' && !mayDiffer && !writing.some(({ action }) => action === 'delete'))
      return undefined;
    const stored = await loadRevision(client, head, last, signal);
    if (stored) addLoadedRevision(mask, last, stored);
    if (stored ? isSame(stored, content) : writing.length === 0 && last.parts === 0) return undefined;
  } else if (mayRepeat && content.partial && !steps.some(writes)) {
    return undefined;
  }
  const keepsManifests = isStored && options.policy.keepsManifests !== false;
  // Searching the revision for secret values is slow, and finds nothing unless there are secret inputs or mask rules.
  const mayFind =
    hasSecretInputs || state.config.maskRules.length > 0 || head.revisions.some((one) => one.secretInputs);
  if (mayFind) await abortable(mask.complete(), signal);
  const secrets = keepsManifests && mayFind ? secretsOf(mask, content) : [];
  const parts = keepsManifests ? await packRevision({ ...content, secrets }) : [];
  const startedAt = timestamp(client.serverTime());
  return {
    parts,
    revision: {
      number: options.input.revision ?? (last?.number ?? 0) + 1,
      status: 'pending',
      startedAt,
      description,
      source,
      digest,
      parts: parts.length,
      secretless: (secrets.length === 0 && !placed.some(({ type }) => isSecret(type))) || undefined,
      secretInputs: secrets.length > 0 || undefined,
    },
  };
}

function contentOf(placed: DeployPlan['placed'], { input, policy }: DeployOptions): RevisionContent {
  const resources = [...input.manifests.filter(isConfigDocument), ...placed].map(({ resource }) => resource);
  return { resources, partial: isPartial(policy), attachment: input.attachment };
}

/** For inputs that have changed, and still give the last revision's manifests. A failure only costs another render. */
export async function renewMemo(
  client: KubeClient,
  head: Head,
  { placed }: DeployPlan,
  options: DeployOptions,
  signal: AbortSignal,
): Promise<void> {
  const { memo } = options.input;
  const last = head.revisions.at(-1);
  if (!memo || !last) return;
  try {
    const stored = await loadRevision(client, head, last, signal);
    if (stored && isSame(stored, contentOf(placed, options))) await replaceMemo(client, head, last, memo, signal);
  } catch (error) {
    if (!(error instanceof StrakeError) || error.code === 'canceled') throw error;
  }
}

function isSame(a: RevisionContent, b: RevisionContent): boolean {
  const text = ({ resources, secrets: _, ...rest }: RevisionContent) =>
    canonicalJson([rest, resources.map((resource) => hash('sha256', canonicalJson(resource))).sort()]);
  return text(a) === text(b);
}

/** Stores a revision's manifests and deletes those that it pushes out. A deploy does not fail for want of history. */
export async function keepHistory(
  client: KubeClient,
  writer: RecordWriter,
  { revision, parts }: NewRevision,
  { policy: { revisionsToKeep = defaultRevisionsToKeep }, input: { memo } }: DeployOptions,
  warn: (message: string) => void,
): Promise<void> {
  const { head } = writer.record;
  let sent = 0;
  const write = (send: (signal: AbortSignal) => Promise<unknown>) =>
    writer.write((signal) => {
      sent++;
      return send(signal);
    });
  try {
    await storeRevision(client, head, revision, parts, { memo, write });
  } catch (error) {
    if (!(error instanceof StrakeError) || error.code === 'canceled') return;
    const why =
      hasStatus(error, 403) && !/quota/.test(error.message)
        ? `this identity may not create Secrets in ${head.app.namespace}`
        : messageOf(error);
    warn(`no history is kept of this deploy, so it cannot be rolled back to: ${why}`);
    // The count of parts is cleared only if none can have been stored. Otherwise they are deleted with the revision.
    if (error instanceof ApiError && error.status === 403 && sent === 1 && !error.wasRepeated) revision.parts = 0;
  }
  for (const expired of expiredRevisions(head.revisions, Math.max(1, revisionsToKeep))) {
    try {
      await writer.write((signal) => deleteRevision(client, head, expired, signal));
    } catch (error) {
      // The next revision tries again. Secrets that may not be deleted carry the app's label, and go when it does.
      if (!hasStatus(error, 403)) return;
    }
    head.revisions = head.revisions.filter((kept) => kept !== expired);
  }
}

/** The resources of the last revision that was applied in full, else of the last that was tried. */
export async function loadLiveRevision(
  client: KubeClient,
  head: Head,
  revisions: readonly Revision[],
  signal: AbortSignal,
): Promise<Map<Key, Resource> | undefined> {
  const revision = revisions.findLast(({ status }) => status === 'succeeded') ?? revisions.at(-1);
  const content = revision && (await loadRevision(client, head, revision, signal));
  return content && new Map(content.resources.map((resource) => [keyOf(identityOf(resource)), resource]));
}
