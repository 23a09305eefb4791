// Tells from the record and the live objects, without the manifests, that deploying the last revision again would do nothing.
import { assess, loadLiveHealthRules, needsAssessing } from '../health/index.ts';
import type { Discovery, KubeClient } from '../kube/index.ts';
import { type Key, type LiveObject, parseKey } from '../manifest/index.ts';
import { isRecordOutdated } from './deploy-run.ts';
import { fingerprintOf, lastEditor } from './fields/drift.ts';
import { LiveFacts } from './inspect/index.ts';
import type { DeployTerms, RunCallbacks } from './options.ts';
import { digestOf } from './plan/plan-deploy.ts';
import { isWaitedFor, kappAnnotation } from './prepare/annotations.ts';
import type { Entry } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import type { RunResult } from './session.ts';
import { stampAnnotation, stampFor } from './stamp.ts';
import { type Survey, survey } from './survey.ts';

export interface Untouched {
  revision: number;
  objects: number;
  /** The objects that a deploy would wait for. All are ready. */
  awaited: Key[];
}

interface Reads {
  record: StoredRecord;
  discovery: Discovery;
  surveyed: Survey;
}

/**
 * Undefined wherever only a plan can tell: once anyone else has written to an object, and for what depends on more than
 * the manifests, such as a kapp Config's rules, a nonce or a shared Namespace.
 */
export async function findUntouched(
  client: KubeClient,
  { input, policy, evaluators }: DeployTerms,
  { record, discovery, surveyed: { observed } }: Reads,
  signal: AbortSignal,
): Promise<Untouched | undefined> {
  const { head, config } = record;
  const last = head.revisions.at(-1);
  const entries = [...record.entries.values()];
  if (last?.status !== 'succeeded' || config.length > 0 || head.mirroredIn || isRecordOutdated(record, input))
    return undefined;

  const isAsLeft = (entry: Entry) => {
    const live = observed.objects.get(entry.key);
    return (
      live !== undefined &&
      discovery.find(parseKey(entry.key), entry.version) !== undefined &&
      live.metadata.annotations?.[stampAnnotation] === stampFor(head, entry.key) &&
      isUnedited(live, entry)
    );
  };
  // The inventory has the revision's digest only if it holds all of its objects, as they were asked for, and no others.
  if (digestOf(entries, { documents: config }) !== last.digest || !entries.every(isAsLeft)) return undefined;
  const untouched = { revision: last.number, objects: entries.length, awaited: [] };
  if (policy.wait === false) return untouched;

  const liveRules = await loadLiveHealthRules([...observed.objects.values()], [], evaluators);
  const rules = { ...liveRules, cluster: new LiveFacts(client) };
  const isAwaited = ({ key }: Entry) => {
    const live = observed.objects.get(key);
    return live === undefined || (isWaitedFor(live) && needsAssessing(live, rules));
  };
  await survey(client, { record, discovery, earlier: observed, needsBody: isAwaited, signal });
  const awaited = entries.filter(isAwaited).map(({ key }) => key);
  const verdicts = awaited.map(async (key) => {
    const live = observed.whole.has(key) ? observed.objects.get(key) : undefined;
    return live && assess(live, rules);
  });
  const isReady = (await Promise.all(verdicts)).every((verdict) => verdict?.state === 'ready');
  return isReady ? { ...untouched, awaited } : undefined;
}

/** Gives the events and the result that the plan would have come to. */
export function reportUntouched({ revision, objects, awaited }: Untouched, { onEvent }: RunCallbacks): RunResult {
  onEvent?.({ type: 'planned', changes: [], unchanged: objects });
  onEvent?.({ type: 'started', total: awaited.length });
  for (const key of awaited) onEvent?.({ type: 'done', key });
  return { outcome: 'unchanged', changes: [], revision };
}

function isUnedited(live: LiveObject, entry: Entry): boolean {
  const { uid, generation, deletionTimestamp } = live.metadata;
  const changesByItself = ['nonce', 'renew-duration'].some((name) => kappAnnotation(live, name) !== undefined);
  return (
    (entry.tenure === 'created' || entry.tenure === 'adopted') &&
    !(changesByItself || entry.selfDeleting || entry.carried || entry.spared || deletionTimestamp) &&
    uid === entry.uid &&
    generation === entry.generation &&
    lastEditor(live) === undefined &&
    fingerprintOf(live) === entry.fingerprint
  );
}
