import { mapConcurrently, numberAt, objectAt, stringAt, valueAt } from '../../base/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import {
  identityOf,
  type Key,
  keyOf,
  type LiveObject,
  nameOf,
  type Resource,
  splitApiVersion,
} from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import { withValue } from '../config/path-pattern.ts';
import { fingerprintOf, isIntact } from '../fields/drift.ts';
import {
  type Handover,
  handoverNeedsBody,
  hasOtherManagers,
  planHandover,
  predecessorManifest,
} from '../fields/dropped.ts';
import { holds, ourEntry } from '../fields/field-set.ts';
import { rebase, rebaseRulesFor, yieldReplicas } from '../fields/rebase.ts';
import { inAnyVersion } from '../observe.ts';
import type { Legacy } from '../ownership/predecessor.ts';
import { renewalAnnotations } from '../plan/renewal.ts';
import { type ApplyStep, phaseOf, type Step } from '../plan/step.ts';
import { normalize } from '../prepare/normalize.ts';
import type { Want } from '../prepare/want.ts';
import type { CarriedLabels } from '../record/record.ts';
import { marksFor, type Owner } from '../stamp.ts';

export interface ComposerOptions {
  client: KubeClient;
  owner: Owner;
  config: Config;
  steps: readonly Step[];
  repair: boolean;
  legacy?: ReadonlyMap<Key, Legacy>;
  /** The resources of the revision that is live, if the history has it. */
  loadPrevious(): Promise<ReadonlyMap<Key, Resource> | undefined>;
  warn(message: string): void;
}

export interface Update {
  object: Resource;
  handover: Handover | undefined;
}

/** Makes the very object that is sent for a step. The apply and the diff's dry run share it, so they cannot differ. */
export class Composer {
  readonly #options: ComposerOptions;
  readonly #autoscaled = new Map<string, Promise<Set<Key> | undefined>>();
  readonly #now: number;
  #previous: ReturnType<ComposerOptions['loadPrevious']> | undefined;

  constructor(options: ComposerOptions) {
    this.#options = options;
    this.#now = options.client.serverTime();
  }

  forCreate(step: ApplyStep): Resource {
    const { want, entry } = step;
    if (phaseOf(step) === 'prerequisite') return want.resource;
    return this.#marked(withCarried(want.resource, entry.carried), want, undefined);
  }

  /** The object carries the UID and the version of `live`, so it is refused unless that is what it would change. */
  async forUpdate(step: ApplyStep, live: LiveObject, signal: AbortSignal): Promise<Update> {
    const { warn } = this.#options;
    const { want } = step;
    const { current, intended, toSend } = await this.#rebased(step, live, false, signal);
    const previous = hasOtherManagers(live) ? await this.#previousManifest(step, live) : undefined;
    const handover = planHandover(current, previous, this.#marked(intended, want, live), (manager, field) =>
      warn(
        `${nameOf(want.identity)}: ${field} is no longer in the manifest, and stays because ${manager} applies it too`,
      ),
    );
    const object = this.#marked(toSend, want, live);
    const { uid, resourceVersion } = live.metadata;
    return { object: { ...object, metadata: { ...object.metadata, uid, resourceVersion } }, handover };
  }

  /** The plan's steps without the repairs of edits that only touched what yields, such as an autoscaler's replicas. */
  async withoutNeedlessRepairs(signal: AbortSignal): Promise<Step[]> {
    const { steps } = this.#options;
    const needless = new Map<Step, Step>();
    const repairs = steps.filter((step) => step.action === 'update' && step.ifHarmless);
    await mapConcurrently(repairs, 16, async (step) => {
      if (step.action !== 'update' || !step.ifHarmless) return;
      const { current, toSend } = await this.#rebased(step, step.live, true, signal);
      if (isIntact(this.#marked(toSend, step.want, current), current)) needless.set(step, step.ifHarmless);
    });
    return steps.map((step) => needless.get(step) ?? step);
  }

  /** Before the run, a version that its own CRD adds is not served yet. */
  async readableType({ type }: Want): Promise<Want['type']> {
    const discovery = await this.#options.client.discover();
    return inAnyVersion(discovery, type, type.version) ?? type;
  }

  async #rebased({ want, entry }: ApplyStep, live: LiveObject, whole: boolean, signal: AbortSignal) {
    const { client, config } = this.#options;
    const rules = rebaseRulesFor(want.resource, config);
    const autoscaled = await this.#isAutoscaled(want, live, signal);
    const needsBody = whole || autoscaled || rules.length > 0 || handoverNeedsBody(want.resource);
    const current = needsBody
      ? ((await client.get(await this.readableType(want), want.identity, { signal })) ?? live)
      : live;
    // An autoscaler leaves a workload at zero alone, so our own zero is not its decision.
    const parked = numberAt(current, 'spec', 'replicas') === 0 && ownsReplicas(live);
    if (autoscaled && !parked) rules.push(yieldReplicas);

    return { current, ...(await rebase(withCarried(want.resource, entry.carried), current, rules)) };
  }

  #marked(resource: Resource, want: Want, live: LiveObject | undefined): Resource {
    const { owner, repair } = this.#options;
    const { metadata } = resource;
    const marks = marksFor(owner, want.key);
    const annotations = {
      ...metadata.annotations,
      ...renewalAnnotations(want, live, this.#now, repair),
      ...marks.annotations,
    };
    return { ...resource, metadata: { ...metadata, labels: { ...metadata.labels, ...marks.labels }, annotations } };
  }

  /** Our own `managedFields` entry tells what the last manifest had, unless someone has taken fields out of it. */
  async #previousManifest({ want, entry }: ApplyStep, live: LiveObject): Promise<Resource | undefined> {
    const left = this.#options.legacy?.get(want.key)?.resource;
    const predecessors = left
      ? normalize({ resource: left, origin: want.origin }, () => {})
      : predecessorManifest(live);
    if (!entry.fingerprint || entry.fingerprint === fingerprintOf(live)) return predecessors;
    this.#previous ??= this.#options.loadPrevious();
    const previous = await this.#previous;
    if (!previous && !this.#options.repair) {
      this.#options.warn(
        `${nameOf(want.identity)} was edited by others. Without history, a field that they edited and the manifest has dropped stays`,
      );
    }
    return previous?.get(want.key) ?? predecessors;
  }

  async #isAutoscaled({ key, identity, resource }: Want, live: LiveObject, signal: AbortSignal): Promise<boolean> {
    if (valueAt(resource, 'spec', 'replicas') === undefined && !ownsReplicas(live)) return false;
    const { namespace } = identity;
    if (!this.#autoscaled.has(namespace)) {
      const loading = this.#autoscalerTargets(namespace, signal);
      this.#autoscaled.set(namespace, loading);
      loading.catch(() => this.#autoscaled.delete(namespace));
    }
    const targets = await this.#autoscaled.get(namespace);
    const scaledByControlPlane = ({ subresource, manager }: { subresource?: string; manager?: string }) =>
      subresource === 'scale' && manager === 'kube-controller-manager';
    return targets?.has(key) ?? live.metadata.managedFields?.some(scaledByControlPlane) ?? false;
  }

  /** The targets of the autoscalers that there will be after this run; undefined if they may not be listed. */
  async #autoscalerTargets(namespace: string, signal: AbortSignal): Promise<Set<Key> | undefined> {
    const { client, steps } = this.#options;
    const own = steps.filter(({ entry }) => entry.key.startsWith(`autoscaling/HorizontalPodAutoscaler/${namespace}/`));
    const wanted = own.flatMap((step) => (step.want ? step.want.resource : []));
    const superseded = new Set(
      own.filter((step) => step.action === 'delete' || step.want).map(({ entry }) => entry.key),
    );
    const present = await client.list(builtin.horizontalPodAutoscaler, { namespace, signal }).catch(unlessForbidden);
    if (!present && wanted.length === 0) return undefined;
    const staying = present?.filter((autoscaler) => !superseded.has(keyOf(identityOf(autoscaler)))) ?? [];
    const targetOf = (autoscaler: Resource) => {
      const field = (name: string) => stringAt(autoscaler, 'spec', 'scaleTargetRef', name) ?? '';
      return keyOf({
        group: splitApiVersion(field('apiVersion')).group,
        kind: field('kind'),
        namespace,
        name: field('name'),
      });
    };
    return new Set([...wanted, ...staying].map(targetOf));
  }
}

/** No stored object has version 1, so applying this creates, or is refused: it can never change someone else's. */
export function createOnly(object: Resource): Resource {
  return withValue(object, ['metadata', 'resourceVersion'], '1');
}

function ownsReplicas(live: LiveObject): boolean {
  return holds(ourEntry(live)?.fieldsV1, { spec: { replicas: 0 } }, ['spec', 'replicas']) === 'itself';
}

/** A selector gets the labels only where the manifest still has one; a template gets them in any case. */
function withCarried(resource: Resource, carried: readonly CarriedLabels[] = []): Resource {
  return carried.reduce((result, { path, labels }) => {
    const anchor = path.slice(0, { labels: -2, matchLabels: -1 }[String(path.at(-1))] ?? path.length);
    return valueAt(result, ...anchor) === undefined
      ? result
      : withValue(result, path, { ...objectAt(result, ...path), ...labels });
  }, resource);
}
