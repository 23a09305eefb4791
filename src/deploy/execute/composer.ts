import { mapConcurrently, numberAt, objectAt, stringAt, valueAt } from '../../base/index.ts';
import { type ApiError, apiVersionOf, builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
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
import { hasDerivedValues } from '../fields/derived.ts';
import { fingerprintOf, isIntact } from '../fields/drift.ts';
import { holds, isOurEntry } from '../fields/field-set.ts';
import { findLeftovers, hasEmptyList, type Leftovers, noLeftovers } from '../fields/leftovers.ts';
import { describeField, keeperOf } from '../fields/live-field.ts';
import { hasOtherManagers, type Provenance } from '../fields/managers.ts';
import { fieldsLeftToOthers, readsLiveValues, rebase, rebaseRulesFor, yieldReplicas } from '../fields/rebase.ts';
import { retainedRefusal, withRetainedReset } from '../fields/retained.ts';
import { isCustomResource } from '../kinds.ts';
import { inAnyVersion } from '../observe.ts';
import { formerManifestsOf, type PredecessorObject } from '../ownership/predecessor.ts';
import { renewalAnnotations } from '../plan/renewal.ts';
import { type ApplyStep, phaseOf, type Step } from '../plan/step.ts';
import { hasRepeatedItems, withoutItemsRepeatedIn } from '../prepare/repeats.ts';
import type { Want } from '../prepare/want.ts';
import type { CarriedLabels, Head } from '../record/record.ts';
import { marksFor, type Owner, stampedBy } from '../stamp.ts';

export interface ComposerOptions {
  client: KubeClient;
  owner: Owner & Pick<Head, 'nullLabels'>;
  config: Config;
  steps: readonly Step[];
  repair: boolean;
  predecessorObjects?: ReadonlyMap<Key, PredecessorObject>;
  /** The resources of the revision that is live, if the history has it. It is called for each object, and must read only once. */
  loadPrevious(): Promise<ReadonlyMap<Key, Resource> | undefined>;
  warn(message: string): void;
}

export interface Update {
  /** It carries the UID and the version of the live object, so it is refused unless that is what it would change. */
  object: Resource;
  /** The live object. It is only its metadata where no other manager or default can have left fields in it. */
  current: LiveObject;
  leftovers: Leftovers;
  /** Set where the server would accept the update, and keep a value that the manifest has dropped. */
  refusal?: ApiError;
}

/** Makes the very object that is sent for a step. The apply and the diff's dry run share it, so they cannot differ. */
export class Composer {
  readonly #options: ComposerOptions;
  readonly #autoscaled = new Map<string, Promise<Set<Key> | undefined>>();
  readonly #bodies = new WeakMap<LiveObject, LiveObject>();
  readonly #now: number;

  constructor(options: ComposerOptions) {
    this.#options = options;
    this.#now = options.client.serverTime();
  }

  forCreate(step: ApplyStep): Resource {
    const { want, entry } = step;
    if (phaseOf(step) === 'prerequisite') return want.resource;
    return this.#marked(withCarried(want.resource, entry.carried), want, undefined);
  }

  async forUpdate(step: ApplyStep, live: LiveObject, signal: AbortSignal): Promise<Update> {
    const { want } = step;
    const adopted = this.#adoptionOf(step, live);
    const isCustom = isCustomResource(want.type);
    const mayHaveLeftovers = adopted === 'now' || isCustom || hasDerivedValues(want.type) || hasOtherManagers(live);
    const { current, intended, toSend } = await this.#rebased(step, live, mayHaveLeftovers, signal);
    const { uid, resourceVersion } = live.metadata;
    const marked = this.#marked(toSend, want, live);
    const object = { ...marked, metadata: { ...marked.metadata, uid, resourceVersion } };
    if (!mayHaveLeftovers) return { object, current, leftovers: noLeftovers };

    const previous = await this.#previousManifests(step, current, adopted === 'now');
    const manifestChanged = step.action === 'update' && !step.reason;
    const provenance = { previous, adopted, manifestChanged };
    const leftovers = findLeftovers(current, this.#marked(intended, want, live), provenance);
    for (const field of leftovers.kept) {
      const { role, entry } = keeperOf(field) ?? {};
      const why = `is no longer in the manifest, and stays because ${entry?.manager} applies it too`;
      if (role === 'applier') this.#options.warn(`${nameOf(want.identity)}: ${describeField(field)} ${why}`);
    }
    const refusal = retainedRefusal(intended, current, leftovers.fields, provenance);
    return { object: withRetainedReset(object, current, leftovers.fields), current, leftovers, refusal };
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

  async #rebased(step: ApplyStep, live: LiveObject, whole: boolean, signal: AbortSignal) {
    const { want, entry } = step;
    const { config } = this.#options;
    const rules = rebaseRulesFor(want.resource, config);
    const ownsReplicas = holdsReplicas(live, this.#adoptionOf(step, live) === 'now');
    const setsReplicas = ownsReplicas || valueAt(want.resource, 'spec', 'replicas') !== undefined;
    const autoscaled = setsReplicas && (await this.#isAutoscaled(want, live, signal));
    const mayYield = rules.some(readsLiveValues) || fieldsLeftToOthers(want.resource, live, config).length > 0;
    const current = whole || autoscaled || mayYield ? await this.#whole(want, live, signal) : live;
    // An autoscaler leaves a workload at zero alone, so our own zero is not its decision.
    const parked = numberAt(current, 'spec', 'replicas') === 0 && ownsReplicas;
    if (autoscaled && !parked) rules.push(yieldReplicas);

    const isOnlyEdited = step.action === 'update' && step.ifHarmless;
    const loadPrevious = isOnlyEdited ? undefined : async () => (await this.#options.loadPrevious())?.get(want.key);
    const { intended, toSend } = await rebase(withCarried(want.resource, entry.carried), current, rules, loadPrevious);
    return { current, intended, toSend: withoutItemsRepeatedIn(current, toSend) };
  }

  /** `live` with its body, which is read once for the dry run and the write. */
  async #whole(want: Want, live: LiveObject, signal: AbortSignal): Promise<LiveObject> {
    const type = await this.readableType(want);
    const hasBody = Object.keys(live).some((key) => !['apiVersion', 'kind', 'metadata'].includes(key));
    if (hasBody && live.apiVersion === apiVersionOf(type)) return live;
    const known = this.#bodies.get(live);
    const whole =
      known?.apiVersion === apiVersionOf(type)
        ? known
        : await this.#options.client.get(type, want.identity, { signal });
    if (whole) this.#bodies.set(live, whole);
    return whole ?? live;
  }

  /** When the object was adopted, if ever. An inherited one never is, so the fields of whoever made it stay. */
  #adoptionOf({ action, entry }: ApplyStep, live: LiveObject): Provenance['adopted'] {
    if (entry.tenure !== 'adopted' && !(entry.tenure === 'created' && action === 'adopt')) return 'never';
    return stampedBy(live)?.id === this.#options.owner.id ? 'earlier' : 'now';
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

  /**
   * The manifests that were applied before, latest last. Ours is read from the history only if our `managedFields` entry
   * cannot stand in for it: after someone's edit, or for fields that apply does not track.
   */
  async #previousManifests(step: ApplyStep, live: LiveObject, isAdoption: boolean): Promise<Resource[]> {
    const { want, entry } = step;
    const nullLabels = this.#options.owner.nullLabels ?? 'absent';
    const others = formerManifestsOf(live, this.#options.predecessorObjects?.get(want.key), { isAdoption, nullLabels });
    if (!entry.fingerprint) return others;
    const isEdited = entry.fingerprint !== fingerprintOf(live);
    const hasUntracked = isCustomResource(want.type)
      ? hasEmptyList({ ...live, status: undefined })
      : hasRepeatedItems(live);
    if (!isEdited && !hasUntracked) return others;
    // This step only undoes an edit, so the wanted manifest is also the one that was applied last.
    if (step.action === 'update' && step.ifHarmless) return [...others, want.resource];
    const history = await this.#options.loadPrevious();
    const { repair, warn } = this.#options;
    if (!history && isEdited && !repair) {
      warn(
        `${nameOf(want.identity)} was edited by others. Without history, a field that they edited and the manifest has dropped stays`,
      );
    }
    const ours = history?.get(want.key) ?? (repair ? want.resource : undefined);
    return ours ? [...others, ours] : others;
  }

  async #isAutoscaled({ key, identity }: Want, live: LiveObject, signal: AbortSignal): Promise<boolean> {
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

/** Whether `spec.replicas` is from a manifest: ours, or at an adoption anyone's. */
function holdsReplicas({ metadata }: LiveObject, isAdoption: boolean): boolean {
  const entries =
    metadata.managedFields?.filter((entry) => (isAdoption ? !entry.subresource : isOurEntry(entry))) ?? [];
  return entries.some(({ fieldsV1 }) => holds(fieldsV1, { spec: { replicas: 0 } }, ['spec', 'replicas']) === 'itself');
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
