import { canonicalJson, StrakeError, sleep, uniqueBy } from '../../base/index.ts';
import { type HealthRules, loadHealthRules } from '../../health/index.ts';
import type { Discovery, KubeClient } from '../../kube/index.ts';
import {
  identityOf,
  type Key,
  keyOf,
  type LiveObject,
  type Manifest,
  nameOf,
  originNamed,
  parseKey,
  refuseCiphertext,
  splitApiVersion,
} from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { type Config, findConfigDocuments, isConfigDocument, parseConfig } from '../config/config.ts';
import { refusalError } from '../destruction/gate.ts';
import { passThroughGate } from '../destruction/plan.ts';
import { shortDigest } from '../digest.ts';
import { parseFilter } from '../filter.ts';
import { LiveFacts } from '../inspect/index.ts';
import { observe, withDiscovery } from '../observe.ts';
import { consentOf, type DeployOptions, kappNamesOf, placementOf } from '../options.ts';
import { argoWarnings } from '../order/sync-waves.ts';
import { conflictError } from '../ownership/conflict.ts';
import { findKappApp, type KappApp } from '../ownership/kapp.ts';
import { findKeepers } from '../ownership/keepers.ts';
import { refuseWhileReconciled } from '../ownership/move-install.ts';
import { effectivePolicy, readClusterCeiling } from '../ownership/policy.ts';
import { lacksNullLabels } from '../ownership/predecessor.ts';
import { place } from '../prepare/place.ts';
import { Types } from '../prepare/types.ts';
import type { Want } from '../prepare/want.ts';
import type { AppRecord } from '../record/record.ts';
import { checkRights } from '../rights/check.ts';
import { needsOf, recordNeeds, unreadNeeds } from '../rights/needs.ts';
import { addHistory, addObjects, addRepeatedRevision } from '../secrets.ts';
import { describeApp } from '../stamp.ts';
import { knowsAll, survey } from '../survey.ts';
import { findFilledSecrets } from './filled-secrets.ts';
import { withoutFormerRules } from './former-rules.ts';
import { refuseEmpty, refuseMirrored, refusePruneBesideEmptyFiles } from './input-checks.ts';
import { manifestsOf, type PhasedWant, placePhases, planPhases } from './phases.ts';
import { missingNamespaces, type PrerequisiteWant, placePrerequisites, planPrerequisites } from './prerequisites.ts';
import { awaitedAmong, lookupOf, needsContent, readChangedBodies, startSurveyEarly } from './reading.ts';
import { type Blocked, type DeployState, isOurs, type Step } from './step.ts';
import { planUnwanted } from './unwanted.ts';
import { assignVersions, hasPlainName } from './versions.ts';
import { planWanted } from './wanted.ts';

export interface DeployPlan {
  steps: Step[];
  state: DeployState;
  /** The resources before they were given versions: what the history keeps. */
  placed: Want[];
  types: Types;
  rules: HealthRules;
  /** Whether the run waits for a resource. */
  awaits(want: Want): boolean;
  /** The kapp app that this run takes over. */
  kapp: KappApp | undefined;
  /** Of the wanted objects and the kapp Config. An equal digest makes no new revision. */
  digest: string;
  /** The objects that a repair cannot put right. It repairs the others, and then fails with these. */
  blocked: Blocked[];
  /** The claims of pruned StatefulSets that outlive them. */
  survivors: Key[];
}

export interface PlanContext {
  client: KubeClient;
  record: AppRecord;
  /** The record has never been stored. */
  isNew: boolean;
  options: DeployOptions;
  loadPrevious: DeployState['loadPrevious'];
  signal: AbortSignal;
  warn(message: string): void;
}

/** Reads the cluster and decides every step. It writes nothing, and throws if the plan cannot be carried out. */
export async function planDeploy(context: PlanContext): Promise<DeployPlan> {
  const { client, record, options, signal } = context;
  const manifests = options.input.manifests.filter((manifest) => !isConfigDocument(manifest));
  if (manifests.length === 0) refuseEmpty(options);
  if (!options.input.predecessor) refuseMirrored(record);
  const config = await configOf(options);
  const ceilings = readClusterCeiling(client, signal);
  ceilings.catch(() => {});
  const [kapp, namespaces] = await Promise.all([findPredecessor(context), missingNamespaces(context)]);
  const { mask = new Mask() } = options;
  const { predecessor } = options.input;
  const phases = {
    ...options.input.phases,
    prerequisites: [...namespaces, ...(options.input.phases?.prerequisites ?? [])],
  };
  const filter = parseFilter(options.policy.filter);
  const everything = [...manifestsOf(phases), ...manifests];
  for (const manifest of everything) refuseCiphertext(manifest);
  const given = everything.map(({ resource }) => resource);
  addObjects(mask, given, config);
  addHistory(mask, client, record);

  const isEnough = (discovery: Discovery) => {
    const isServed = ({ resource }: Manifest) =>
      discovery.find(identityOf(resource), splitApiVersion(resource.apiVersion).version);
    return !kapp && !predecessor?.resources.length && knowsAll(discovery, record) && everything.every(isServed);
  };
  const look = async (discovery: Discovery): Promise<DeployPlan> => {
    const begun = options.headStart?.takeSurvey(record, discovery);
    const early = begun ?? startSurveyEarly(client, options, { record, discovery, signal });
    // Preparing the manifests blocks the event loop, so the survey's requests get a turn to leave first.
    if (early && !begun) await sleep(1, signal);
    const types = new Types(discovery, everything, options.upcoming);
    const placement = placementOf(options);
    const nullLabels = record.head.nullLabels ?? 'absent';
    const placeAll = (some: readonly Manifest[]) =>
      place(some, { types, config, placement, nullLabels, appId: record.head.id, warn: context.warn });
    const all = placeAll(manifests);
    const phased = placePhases(placeAll, phases);
    const prerequisites = placePrerequisites(placeAll, phases.prerequisites);
    const besides = [...prerequisites, ...phased.map(({ want }) => want)];
    const placed = all.filter(({ resource }) => filter?.(resource) ?? true);
    for (const warning of argoWarnings(placed)) context.warn(warning);
    const digest = digestOf(placed, config);
    addRepeatedRevision(mask, client, record.head, digest);
    const appRules = await loadHealthRules(placed, config.waitRules, options.evaluators);
    const rules = { ...appRules, cluster: new LiveFacts(client) };
    const awaits = awaitedAmong([...besides, ...placed], rules, options.policy.wait !== false);
    const lookupsOf = (wants: readonly Want[]) =>
      wants.flatMap((want) => lookupOf(want, discovery, awaits(want) || needsContent(want, config, options)));

    const wanted = [
      ...besides.flatMap((want) => lookupOf(want, discovery, false)),
      ...lookupsOf(placed.filter(hasPlainName)),
    ];
    const found = await survey(client, {
      record,
      discovery,
      kapp,
      predecessor,
      wanted,
      earlier: (await early)?.observed,
      needsBody: ({ versionOf }) => Boolean(versionOf),
      signal,
    });
    if (context.isNew && nullLabels === 'empty' && [...found.observed.objects.values()].some(lacksNullLabels)) {
      record.head.nullLabels = undefined;
      return look(discovery);
    }
    const filledSecrets = await findFilledSecrets(client, placed, { ...found, owner: record.head }, signal);
    const known = { ...found, owner: record.head, config, filledSecrets, loadPrevious: context.loadPrevious };
    const now = client.serverTime();
    const { wants, retained } = assignVersions(placed, known, options.input.mode === 'repair' ? undefined : now);
    const unseen = lookupsOf(wants).filter(({ key }) => !found.observed.types.has(key));
    await observe(
      client,
      record.head.id,
      unseen.map((lookup) => ({ ...lookup, labelled: false })),
      found.observed,
      signal,
    );

    addObjects(mask, found.observed.objects.values(), config);
    const managed = wants.filter(({ directives }) => directives.presence !== 'noop');
    const foreign = await readChangedBodies(client, managed, known, signal);
    const policy = effectivePolicy({
      ...options.policy.ownership,
      ceilings: [...(options.policy.ownership?.ceilings ?? []), ...(await ceilings)],
    });
    const state = { ...known, keepers: await findKeepers(client, foreign, signal, predecessor), policy, now };
    // Objects that a filter leaves out, and those annotated `noop`, are not written, but must not be pruned either.
    const named = new Set([...retained, ...all.filter(hasPlainName).map(({ key }) => key)]);
    const lasting = (phases.lasting ?? []).flatMap((hook) => (types.find(hook.resource) ? placeAll([hook]) : []));
    const decided = await decide(context, { wants: managed, prerequisites, phased, lasting, named, digest }, state);
    return { ...decided, state, placed, digest, types, rules, awaits, kapp };
  };
  return withDiscovery(client, isEnough, look, signal);
}

interface Wanted {
  wants: readonly Want[];
  prerequisites: readonly PrerequisiteWant[];
  phased: readonly PhasedWant[];
  lasting: readonly Want[];
  named: ReadonlySet<Key>;
  digest: string;
}

async function decide(
  context: PlanContext,
  { wants, prerequisites, phased, lasting, named, digest }: Wanted,
  state: DeployState,
): Promise<Pick<DeployPlan, 'steps' | 'blocked' | 'survivors'>> {
  const { client, options, signal } = context;
  const { steps: planned, conflicts } = await planWanted(wants, state, options);
  const blocked = conflicts.map((one) => ({
    key: keyOf(identityOf(one.live)),
    error: conflictError([one], state.policy),
  }));
  // Under a saved plan, a conflict is reported together with all else that has changed.
  const setAside = typeof options.expect === 'object' ? [] : setAsideInRepair(blocked, { digest, state }, options);
  if (!setAside) throw conflictError(conflicts, state.policy, context.isNew ? options.app : undefined);
  if (options.app.kind === 'cli') {
    const taken = planned.flatMap(
      ({ action, entry }) => (action !== 'share' && state.keepers.get(entry.key)?.ref) || [],
    );
    for (const holder of uniqueBy(taken, describeApp))
      await refuseWhileReconciled(client, holder, state.policy, signal);
  }
  const own = await withoutFormerRules(planned, context.record.config, state.config, options);
  const wanted = [
    ...planPrerequisites(prerequisites, state, named),
    ...planPhases(phased, state, options.input.phases),
    ...own,
    ...setAside,
  ];
  const filter = parseFilter(options.policy.filter);
  const kept = new Set(options.policy.keep);
  const stays = (key: Key, live: LiveObject) =>
    options.policy.prune === false ||
    named.has(key) ||
    (kept.has(key) && isOurs(key, live, state)) ||
    filter?.(live) === false;
  const hooks = new Set(lasting.map(({ key }) => key));
  const unwanted = planUnwanted(
    state,
    wanted.map(({ entry }) => entry),
    stays,
  ).map(
    (step): Step =>
      step.action === 'delete' && hooks.has(step.entry.key) && !step.entry.hook
        ? { action: 'forget', entry: step.entry, reason: 'it has become a hook' }
        : step,
  );
  const steps = [...wanted, ...unwanted];

  const { observed } = state;
  if (observed.forbidden.size > 0) {
    const wantedKeys = new Set([...wants, ...prerequisites, ...phased.map(({ want }) => want)].map(({ key }) => key));
    const unread = unreadNeeds(observed, (key) => (wantedKeys.has(key) ? [] : ['delete']));
    await checkRights(
      client,
      [
        ...unread,
        ...steps.flatMap((step) => needsOf(step)),
        ...recordNeeds(options.app, context.isNew ? ['create', 'update'] : ['update']),
      ],
      [],
      signal,
    );
    throw new StrakeError(
      `this identity may not read ${[...observed.forbidden].map((key) => nameOf(parseKey(key))).join(', ')}`,
      { code: 'forbidden' },
    );
  }
  refusePruneBesideEmptyFiles(steps, options);
  const gated = await passThroughGate(steps, { client, state, consent: consentOf(options), signal });
  if (gated.refused.length > 0) throw refusalError(gated.refused);
  for (const [key, reason] of observed.unreachable)
    context.warn(`${nameOf(parseKey(key))} stays in the app for now: ${reason}`);
  return { steps: gated.steps, blocked, survivors: gated.survivors };
}

/**
 * Steps that leave the blocked objects alone, so that they do not keep the others from being repaired. Undefined unless
 * the run only puts back what the last revision has already rolled out in full: any other plan fails as a whole.
 */
export function setAsideInRepair(
  blocked: readonly Blocked[],
  { digest, state: { owner, entries } }: Pick<DeployPlan, 'digest' | 'state'>,
  { input }: DeployOptions,
): Step[] | undefined {
  const last = owner.revisions.at(-1);
  const isRepair = input.mode === 'repair' && last?.status === 'succeeded' && last.digest === digest;
  const known = isRepair ? blocked.flatMap(({ key }) => entries.get(key) ?? []) : [];
  return known.length === blocked.length ? known.map((entry) => ({ action: 'retain', entry })) : undefined;
}

export function configOf({ input, policy: { yieldRules }, evaluators }: DeployOptions): Promise<Config> {
  const given = yieldRules ? [{ resource: { yieldRules }, origin: originNamed("the install's yield rules") }] : [];
  return parseConfig([...findConfigDocuments(input.manifests), ...given], evaluators);
}

function findPredecessor({ client, record, isNew, options, signal }: PlanContext): Promise<KappApp | undefined> {
  const names = isNew
    ? [...kappNamesOf(options.app, options.input), options.input.previousName]
    : [record.head.takingOver];
  return findKappApp(client, options.app.namespace, names, signal);
}

export function digestOf(placed: readonly { hash?: string }[], { documents }: Pick<Config, 'documents'>): string {
  return shortDigest(canonicalJson([placed.map(({ hash }) => hash).sort(), documents]));
}
