// Tells from the record and the live objects, without the manifests, that deploying the last revision again would do nothing.
import { assess, loadLiveHealthRules, needsAssessing } from '../health/index.ts';
import type { Discovery, KubeClient } from '../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, parseKey, type Resource } from '../manifest/index.ts';
import { isRecordOutdated } from './deploy-run.ts';
import { fingerprintOf, hasSameData, isNewerThanRecord, lastEditor } from './fields/drift.ts';
import { LiveFacts } from './inspect/index.ts';
import { isSecret } from './kinds.ts';
import type { Observation } from './observe.ts';
import { type DeployTerms, placementOf, type RunCallbacks } from './options.ts';
import { digestOf } from './plan/plan-deploy.ts';
import { isWaitedFor, kappAnnotation } from './prepare/annotations.ts';
import { placedNamespace } from './prepare/place.ts';
import { loadRevision } from './record/history.ts';
import type { Entry } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import type { RunResult } from './session.ts';
import { type Owner, stampAnnotation, stampFor } from './stamp.ts';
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
  terms: DeployTerms,
  { record, discovery, surveyed: { observed } }: Reads,
  signal: AbortSignal,
): Promise<Untouched | undefined> {
  const { input, policy, evaluators } = terms;
  const { head, config } = record;
  const last = head.revisions.at(-1);
  const entries = [...record.entries.values()];
  if (last?.status !== 'succeeded' || config.length > 0 || head.mirroredIn || isRecordOutdated(record, input))
    return undefined;

  // The inventory has the revision's digest only if it holds all of its objects, as they were asked for, and no others.
  if (digestOf(entries, { documents: config }) !== last.digest) return undefined;
  const isAsLeft = (entry: Entry) => {
    const type = discovery.find(parseKey(entry.key), entry.version);
    // A CRD may have given up its status subresource since, and a manifest's status then counts.
    return type && !type.plainStatus && isUnedited(observed.objects.get(entry.key), entry, head);
  };
  if (!entries.every(isAsLeft) || mayCreateNamespace(terms, entries)) return undefined;

  const liveRules = await loadLiveHealthRules([...observed.objects.values()], [], evaluators);
  const rules = { ...liveRules, cluster: new LiveFacts(client) };
  const hasHealth = ({ key }: Entry) => {
    const live = policy.wait === false ? undefined : observed.objects.get(key);
    return live !== undefined && needsAssessing(live, rules);
  };
  const secrets = entries.filter(({ key }) => isSecret(parseKey(key)));
  const wanted = new Set([...secrets, ...entries.filter(hasHealth)]);
  const [stored] = await Promise.all([
    secrets.length > 0 ? loadRevision(client, head, last, signal) : { resources: [] },
    survey(client, { record, discovery, earlier: observed, needsBody: (entry) => wanted.has(entry), signal }),
  ]);
  if (![...wanted].every((entry) => observed.whole.has(entry.key) && isAsLeft(entry))) return undefined;
  if (!stored || !holdsSecretValues(observed, stored.resources)) return undefined;

  // Only its body tells whether a Service has an address to wait for.
  const objects = entries.filter(hasHealth).flatMap(({ key }) => observed.objects.get(key) ?? []);
  const verdicts = await Promise.all(objects.map((live) => assess(live, rules)));
  if (verdicts.some(({ state }) => state !== 'ready')) return undefined;
  const awaited = objects.filter(isWaitedFor).map((live) => keyOf(identityOf(live)));
  return { revision: last.number, objects: entries.length, awaited };
}

/** Gives the events and the result that the plan would have come to. */
export function reportUntouched({ revision, objects, awaited }: Untouched, { onEvent }: RunCallbacks): RunResult {
  onEvent?.({ type: 'planned', changes: [], unchanged: objects });
  onEvent?.({ type: 'started', total: awaited.length });
  for (const key of awaited) onEvent?.({ type: 'done', key });
  return { outcome: 'unchanged', changes: [], revision };
}

/** Only the record and the objects show that their namespaces exist. */
function mayCreateNamespace(terms: DeployTerms, entries: readonly Entry[]): boolean {
  const home = terms.policy.createNamespace && placedNamespace(undefined, placementOf(terms));
  return Boolean(home) && home !== terms.app.namespace && !entries.some(({ key }) => parseKey(key).namespace === home);
}

/** No hash covers them. */
function holdsSecretValues({ objects }: Observation, resources: readonly Resource[]): boolean {
  return resources.every((resource) => {
    const identity = identityOf(resource);
    if (!isSecret(identity)) return true;
    const live = objects.get(keyOf(identity));
    return live !== undefined && hasSameData(resource, live);
  });
}

function isUnedited(live: LiveObject | undefined, entry: Entry, owner: Owner): boolean {
  if (!live) return false;
  const { uid, generation, deletionTimestamp, annotations } = live.metadata;
  const changesByItself = ['nonce', 'renew-duration'].some((name) => kappAnnotation(live, name) !== undefined);
  return (
    (entry.tenure === 'created' || entry.tenure === 'adopted') &&
    !(changesByItself || entry.selfDeleting || entry.carried || entry.spared || deletionTimestamp) &&
    annotations?.[stampAnnotation] === stampFor(owner, entry.key) &&
    uid === entry.uid &&
    generation === entry.generation &&
    lastEditor(live) === undefined &&
    !isNewerThanRecord(live, entry) &&
    fingerprintOf(live) === entry.fingerprint
  );
}
