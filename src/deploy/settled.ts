// Takes an app up from its record alone, for a caller whose watches can tell whether its objects are as recorded.
import { mapConcurrently, StrakeError } from '../base/index.ts';
import { loadHealthRules } from '../health/index.ts';
import { type KubeClient, unlessForbidden } from '../kube/index.ts';
import { Mask } from '../mask/index.ts';
import { isConfigDocument } from './config/config.ts';
import { isRecordOutdated, memberOf } from './deploy-run.ts';
import { LiveFacts } from './inspect/index.ts';
import { isSecret } from './kinds.ts';
import { type DeployOptions, isPartial, placementOf, type WatchTargets } from './options.ts';
import { configOf, digestOf } from './plan/plan-deploy.ts';
import { place } from './prepare/place.ts';
import { Types } from './prepare/types.ts';
import type { Want } from './prepare/want.ts';
import type { StoredRecord } from './record/store.ts';
import { addHistory, addObjects } from './secrets.ts';

const secretsTimeoutMs = 10_000;

/**
 * What to watch, if the record shows that a repair would write nothing unless an object has drifted. It reads no object.
 * Undefined where only a plan can tell, or has a fault to report.
 *
 * No hash covers a Secret's values, so the manifests must be those that are stored with the record's last revision.
 */
export async function findSettled(
  client: KubeClient,
  options: DeployOptions,
  stored: StoredRecord,
): Promise<WatchTargets | undefined> {
  const { input, policy } = options;
  const last = stored.head.revisions.at(-1);
  if (last?.status !== 'succeeded' || isRecordOutdated(stored, input) || isPartial(policy) || input.phases)
    return undefined;
  if (input.attachment !== undefined && input.description !== last.description) return undefined;
  return compare(client, options, stored, last.digest).catch((error) => {
    if (!(error instanceof StrakeError)) throw error;
    return undefined;
  });
}

async function compare(
  client: KubeClient,
  options: DeployOptions,
  stored: StoredRecord,
  digest: string,
): Promise<WatchTargets | undefined> {
  const { mask = new Mask(), evaluators, signal } = options;
  const { head, entries } = stored;
  const manifests = options.input.manifests.filter((manifest) => !isConfigDocument(manifest));
  const [config, discovery] = await Promise.all([configOf(options), client.discover({ signal })]);
  const wants = place(manifests, {
    types: new Types(discovery, manifests),
    config,
    placement: placementOf(options),
    nullLabels: head.nullLabels ?? 'absent',
    appId: head.id,
    warn() {},
  });
  const isRecorded = ({ key, type, hash, directives }: Want) => {
    const entry = entries.get(key);
    const isOwned = entry?.tenure === 'created' || entry?.tenure === 'adopted';
    const isPlain = directives.presence === 'managed' && !entry?.selfDeleting;
    return isOwned && isPlain && entry.hash === hash && discovery.find(type, type.version);
  };
  if (wants.length !== entries.size || !wants.every(isRecorded) || digestOf(wants, config) !== digest) return undefined;

  const resources = wants.map(({ resource }) => resource);
  addObjects(mask, resources, config);
  addHistory(mask, client, stored);
  addLiveSecrets(mask, client, wants);
  const rules = { ...(await loadHealthRules(wants, config.waitRules, evaluators)), cluster: new LiveFacts(client) };
  const record = { head, entries, config: stored.config };
  return { record, rules, blocked: [], members: wants.map((want) => memberOf(want, rules)) };
}

/** Others may have put values into the app's Secrets, and a pod's log can quote those too. */
function addLiveSecrets(mask: Mask, client: KubeClient, wants: readonly Want[]): void {
  const secrets = wants.filter(({ type }) => isSecret(type)).map(({ type, identity }) => ({ type, identity }));
  mask.addLater(async () => {
    const signal = AbortSignal.timeout(secretsTimeoutMs);
    await mapConcurrently(secrets, 4, async ({ type, identity }) => {
      const live = await client.get(type, identity, { signal }).catch(unlessForbidden);
      if (live) mask.addSecret(live);
    });
  });
}
