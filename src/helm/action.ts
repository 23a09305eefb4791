// Turns the decision about a release (install, upgrade, roll back, …) into the engine's options.
import type { DeployOptions, Hook, Journal, Phases, Prerequisite, RevisionSource } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Manifest, originNamed } from '../manifest/index.ts';
import type { ChartCrd, ChartHook, RenderedChart } from '../render/index.ts';
import type { HelmRecord } from './helm-record.ts';
import { digestOf } from './inputs.ts';
import { eventOf, HelmJournal, signingJournal } from './journal.ts';
import { hooksFor, manifestForHelm, type Operation, objectsOf, predecessorOf } from './objects.ts';
import { factsOf } from './observe.ts';
import type { ReleaseInput, ReleaseOptions } from './options.ts';
import { ownershipOf } from './ownership.ts';
import { labelsFor, type ReleaseContent, type ReleaseRecords } from './records.ts';

/** What a run does to a release, and why. */
export interface ReleaseAction {
  /** `none`: the revision stands, and only drift is undone. `takeover`: Helm's revision is adopted as it is. */
  operation: Operation | 'takeover' | 'none';
  revision: number;
  content: ReleaseContent;
  /** Why the run is needed, for messages. These name the keys that differ, and never a value. */
  reasons: string[];
  /** The events whose hooks an earlier attempt at this revision has run. */
  done?: readonly string[];
  prerequisites?: readonly Prerequisite[];
  /** The chart's `crds/`, from which the prerequisites were worked out. */
  crds?: readonly ChartCrd[];
  /** For a rollback: the source of the revision that it restores. */
  source?: RevisionSource;
}

export function maxHistoryOf({ policy: { maxHistory = 10 } }: ReleaseOptions): number {
  return maxHistory > 0 ? maxHistory : Number.POSITIVE_INFINITY;
}

export function phasesOf(
  rendered: RenderedChart,
  operation: Operation | undefined,
  done: readonly string[],
  { helmsHooks, foreign, content }: ReleaseRecords,
  { policy: { skipHooks, helmWait } }: ReleaseOptions,
): { phases: Phases; entries: Map<Hook, ChartHook> } {
  const due = (phase: 'before' | 'after') => {
    const event = operation && eventOf(phase, operation);
    return event && !skipHooks && !done.includes(event)
      ? hooksFor(rendered, event, foreign.at(-1) ?? content?.rendered)
      : new Map<Hook, ChartHook>();
  };
  const [before, after] = [due('before'), due('after')];
  return {
    entries: new Map([...before, ...after]),
    phases: {
      before: [...before.keys()],
      after: [...after.keys()],
      lasting: (['pre-install', 'post-install'] as const)
        .flatMap((event) => (operation && operation !== 'delete' ? [...hooksFor(rendered, event).keys()] : []))
        .filter(({ deleteOnSuccess }) => !deleteOnSuccess),
      afterHealthy: helmWait,
      helmHooks: helmsHooks,
    },
  };
}

export async function deployOptionsFor(
  client: KubeClient,
  action: ReleaseAction,
  records: ReleaseRecords,
  options: ReleaseOptions,
): Promise<DeployOptions> {
  const { operation, revision, content, done = [], prerequisites } = action;
  const { app, release, input = {}, policy } = options;
  const { history, latest, foreign, movedFrom } = records;
  const runsHooks = operation !== 'none' && operation !== 'takeover';
  const { phases, entries } = phasesOf(content.rendered, runsHooks ? operation : undefined, done, records, options);
  const maxHistory = maxHistoryOf(options);

  let journal: Journal | undefined;
  const isContested = operation === 'none' && history.activeBesides(revision).length > 0;
  const changesHands = operation === 'none' && movedFrom !== undefined;
  if (isContested || changesHands || (operation === 'takeover' && latest?.version === revision))
    journal = signingJournal(history, revision, app);
  else if (operation !== 'none') {
    const record = await recordFor(client, action, records, options);
    journal = new HelmJournal({ history, app, operation: content.operation, record, done, entries, maxHistory });
  }
  const { name, version, digest } = factsOf(content.rendered, content.inputs);
  const verb = content.operation === 'rollback' ? content.description.toLowerCase() : operation;
  const { labels, stack, by, memo, annotations } = input;
  const { helmWait, skipHooks, skipCRDs, maxHistory: _, takeOwnership, force, orphan, ...shared } = policy;
  const given = content.operation === 'rollback' ? action.source : input.source;
  return {
    ...options,
    journal,
    input: {
      manifests: [...objectsOf(content.rendered, release, annotations), ...configOf(content, input)],
      placement: { defaultNamespace: release.namespace },
      phases: { ...phases, prerequisites },
      predecessor: predecessorOf(foreign, release),
      movesFrom: movedFrom,
      mode: operation === 'none' ? 'repair' : operation === 'takeover' ? 'takeover' : undefined,
      rollback: content.operation === 'rollback',
      labels: { ...labels, ...labelsFor(release) },
      description: `${verb}: ${name} ${version}`,
      source: { name, version, digest, ...given },
      attachment: content,
      ...{ revision, stack, by, memo },
    },
    policy: {
      ...shared,
      allowEmpty: true,
      // Helm labels it so.
      createNamespace:
        policy.createNamespace === true ? { labels: { name: release.namespace } } : policy.createNamespace,
      ownership: ownershipOf(options),
      wait: (runsHooks && helmWait) || policy.wait,
      revisionsToKeep: maxHistory,
    },
  };
}

/** A Config that this run was given keeps its origin, so that an error in it names the file and the line. */
function configOf({ kappConfig = [] }: ReleaseContent, input: ReleaseInput): Manifest[] {
  const origin = originNamed("the revision's kapp Config");
  return kappConfig.map(
    (resource) => input.kappConfig?.find((one) => one.resource === resource) ?? { resource, origin },
  );
}

async function recordFor(
  client: KubeClient,
  { content, revision }: ReleaseAction,
  { history, latest }: ReleaseRecords,
  { release, signal }: ReleaseOptions,
): Promise<HelmRecord> {
  const now = new Date(client.serverTime()).toISOString();
  const earlier = latest && (await history.load(latest.version, signal));
  const { rendered, description } = content;
  const times = { first_deployed: earlier?.info.first_deployed ?? now, last_deployed: now };
  return {
    ...rendered,
    ...release,
    manifest: manifestForHelm(rendered),
    version: revision,
    info: { notes: rendered.info.notes, ...times, status: 'deployed', description },
    // Should Helm have the release back, applying server-side would make it trip over every field that Strake holds.
    apply_method: 'csa',
    madeFrom: content.inputs && digestOf(content.inputs),
  };
}
