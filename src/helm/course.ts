// From what is to become of a release, to the engine's options.
import type { DeployOptions, Hook, Journal, Phases, Prerequisite } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Manifest, originNamed } from '../manifest/index.ts';
import type { ChartHook, RenderedChart } from '../render/index.ts';
import type { HelmRecord } from './helm-record.ts';
import { digestOf } from './inputs.ts';
import { eventOf, HelmJournal, handoverJournal } from './journal.ts';
import { hooksFor, isHelmsHook, manifestForHelm, type Operation, objectsOf, predecessorOf } from './objects.ts';
import type { ReleaseOptions } from './options.ts';
import { ownershipOf } from './ownership.ts';
import { type Kept, labelsFor, type Standing } from './standing.ts';

/** What a run does to a release, and why. */
export interface Course {
  /** `none`: the revision stands, and only drift is undone. `takeover`: Helm's revision is adopted as it is. */
  operation: Operation | 'takeover' | 'none';
  revision: number;
  kept: Kept;
  /** It names keys, and never a value. */
  reasons: string[];
  /** The events whose hooks an earlier attempt at this revision has run. */
  done?: readonly string[];
  prerequisites?: readonly Prerequisite[];
}

export function maxHistoryOf({ maxHistory = 10 }: ReleaseOptions): number {
  return maxHistory > 0 ? maxHistory : Number.POSITIVE_INFINITY;
}

export function phasesOf(
  rendered: RenderedChart,
  operation: Operation | undefined,
  done: readonly string[],
  { helmsHooks, foreign, kept }: Standing,
  { skipHooks, helmWait }: ReleaseOptions,
): { phases: Phases; entries: Map<Hook, ChartHook> } {
  const due = (phase: 'before' | 'after') => {
    const event = operation && eventOf(phase, operation);
    return event && !skipHooks && !done.includes(event)
      ? hooksFor(rendered, event, foreign.at(-1) ?? kept?.rendered)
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
      isEarlierHook: (live) => isHelmsHook(live, helmsHooks),
    },
  };
}

export async function deployOptionsFor(
  client: KubeClient,
  course: Course,
  standing: Standing,
  options: ReleaseOptions,
): Promise<DeployOptions> {
  const { operation, revision, kept, done = [], prerequisites } = course;
  const { app, release, helmWait } = options;
  const { history, latest, foreign } = standing;
  const runsHooks = operation !== 'none' && operation !== 'takeover';
  const { phases, entries } = phasesOf(kept.rendered, runsHooks ? operation : undefined, done, standing, options);
  const maxHistory = maxHistoryOf(options);

  let journal: Journal | undefined;
  const isContested = operation === 'none' && history.rivalsOf(revision).length > 0;
  if (isContested || (operation === 'takeover' && latest?.version === revision))
    journal = handoverJournal(history, revision, app);
  else if (operation !== 'none') {
    const record = await recordFor(client, course, standing, options);
    journal = new HelmJournal({ history, app, operation: kept.operation, record, done, entries, maxHistory });
  }
  const { name, version } = kept.rendered.chart.metadata;
  const verb = kept.operation === 'rollback' ? kept.description.toLowerCase() : operation;
  return {
    ...options,
    manifests: [...objectsOf(kept.rendered, release, options.annotations), ...configOf(kept, options)],
    allowEmpty: true,
    placement: { defaultNamespace: release.namespace },
    ownership: ownershipOf(options),
    wait: (runsHooks && helmWait) || options.wait,
    labels: { ...options.labels, ...labelsFor(release) },
    phases: { ...phases, prerequisites },
    predecessor: predecessorOf(foreign, release),
    journal,
    repair: operation === 'none',
    rollback: kept.operation === 'rollback',
    takeover: operation === 'takeover',
    revision,
    revisionsToKeep: maxHistory,
    description: `${verb}: ${name} ${version}`,
    attachment: kept,
  };
}

/** What has just been given is used as it is, for the sake of its positions in errors. */
function configOf({ kappConfig = [] }: Kept, options: ReleaseOptions): Manifest[] {
  const origin = originNamed("the revision's kapp Config");
  return kappConfig.map(
    (resource) => options.kappConfig?.find((one) => one.resource === resource) ?? { resource, origin },
  );
}

async function recordFor(
  client: KubeClient,
  { kept, revision }: Course,
  { history, latest }: Standing,
  { release, signal }: ReleaseOptions,
): Promise<HelmRecord> {
  const now = new Date(client.serverTime()).toISOString();
  const earlier = latest && (await history.load(latest.version, signal));
  const { rendered, description } = kept;
  const times = { first_deployed: earlier?.info.first_deployed ?? now, last_deployed: now };
  return {
    ...rendered,
    ...release,
    manifest: manifestForHelm(rendered),
    version: revision,
    info: { notes: rendered.info.notes, ...times, status: 'deployed', description },
    // Should Helm have the release back, applying server-side would make it trip over every field that Strake holds.
    apply_method: 'csa',
    madeFrom: kept.inputs && digestOf(kept.inputs),
  };
}
