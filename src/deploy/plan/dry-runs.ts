// Asks the server about each create and update before the first write, and settles what only its answers can tell.

import { canonicalJson, type Json, mapConcurrently, StrakeError, sum, valueAt } from '../../base/index.ts';
import type { ApiError } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, nameOf, parseKey, type Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { DataFinder } from '../destruction/data.ts';
import { type Consent, type Destruction, gate, refusalError } from '../destruction/gate.ts';
import { obstacleToReplacing, refusalOfSuccessor, replacementOf } from '../destruction/replacement.ts';
import { deletesClaims } from '../destruction/stateful-sets.ts';
import { differ } from '../diff/index.ts';
import { isInvalid, refusalOf } from '../execute/refusal.ts';
import { dryRunCreate, dryRunUpdate, type UpdateDryRun, type WriteContext } from '../execute/write.ts';
import { baselineOf } from '../fields/drift.ts';
import { holdsData, isCrd, isNamespace, isPod, isStatefulSet } from '../kinds.ts';
import type { UpdateStrategy } from '../prepare/annotations.ts';
import type { Types } from '../prepare/types.ts';
import type { Want } from '../prepare/want.ts';
import { contestedAddresses, freeingQuota, leaving, sharesAddress, withoutAddressesOf } from './exclusive.ts';
import { overdrawnQuotas } from './overdrawn-quotas.ts';
import { isFinal, isMalformed } from './refusals.ts';
import {
  type ApplyStep,
  type Blocked,
  type CreateStep,
  type CurrentState,
  isApply,
  isUpdate,
  type Step,
  type UpdateStep,
} from './step.ts';

export interface DryRunContext extends WriteContext {
  consent: Consent;
  defaultUpdateStrategy?: UpdateStrategy;
  upcoming?: readonly Resource[];
  state: CurrentState;
  types: Types;
  signal: AbortSignal;
  warn(message: string): void;
}

/** In characters. */
const lengthAtOnce = 2 ** 21;

/**
 * Large objects go a few at a time. Each is in memory several times over while it is sent, answered and compared, and the
 * renewal of the lease has to get past them.
 */
export function objectsAtOnce(steps: readonly Step[], most = 16): number {
  const lengths = steps.filter(isApply).map(({ want }) => lengthOf(want.resource));
  return Math.max(2, Math.min(most, Math.floor((lengthAtOnce * lengths.length) / sum(lengths)) || most));
}

function lengthOf(value: Json | undefined): number {
  if (typeof value !== 'object' || value === null) return String(value).length;
  return Object.values(value).reduce<number>((total, member) => total + lengthOf(member), 0);
}

export class DryRuns {
  readonly #context: DryRunContext;
  readonly #steps: readonly Step[];
  readonly #finder: DataFinder;
  readonly #updates = new Map<Key, Promise<UpdateDryRun>>();
  readonly #bodies = new Map<Key, Promise<LiveObject>>();
  /** The namespaces that are not there until the run makes them, or waits for them. */
  readonly #newNamespaces: Set<string>;

  constructor(context: DryRunContext, steps: readonly Step[]) {
    this.#context = context;
    this.#steps = steps;
    this.#finder = new DataFinder(context.client, context.signal);
    const absent = steps.filter((step) => step.action === 'create' || (step.action === 'share' && !step.live));
    this.#newNamespaces = new Set(
      absent.flatMap(({ want }) => (want && isNamespace(want.type) ? want.identity.name : [])),
    );
  }

  /** The steps as they will be carried out, and those that cannot be. */
  async settle(): Promise<{ steps: Step[]; blocked: Blocked[] }> {
    const blocked = new Map<Step, Blocked>();
    const steps = await mapConcurrently(this.#steps, objectsAtOnce(this.#steps), async (step) => {
      if (!isApply(step)) return step;
      const settled = await (step.action === 'create' ? this.#create(step) : this.#update(step));
      if (!(settled instanceof StrakeError)) return settled;
      blocked.set(step, { key: step.entry.key, error: settled });
      return step;
    });
    const refused = [...this.#steps.flatMap((step) => blocked.get(step) ?? []), ...contestedAddresses(steps)];
    return { steps, blocked: refused.length > 0 ? refused : await overdrawnQuotas(this.#context, steps) };
  }

  /** The whole object before and after an update. `merged` is the outcome as it is worked out without the server. */
  async preview(
    step: UpdateStep,
  ): Promise<{ before: LiveObject; after: Resource; estimated: boolean; merged(): Resource }> {
    const [before, { outcome, estimated, merge }] = await Promise.all([this.#bodyOf(step), this.#dryRun(step)]);
    return { before, after: outcome(before), estimated, merged: () => merge(before) };
  }

  async #create(step: CreateStep): Promise<Step | StrakeError> {
    const { composer, types, state, signal } = this.#context;
    const { want } = step;
    if (!types.discovery.find(want.type, want.type.version)) return step;
    const object = composer.forCreate(step);
    const isTaken = (standIn: Resource) => state.observed.objects.has(keyOf(identityOf(standIn)));
    const dryRun = (standIn: Resource) =>
      dryRunCreate(this.#context, want, standIn, { nameIsTaken: isTaken(standIn), signal });

    if (this.#newNamespaces.has(want.identity.namespace)) {
      // Validation is the same in every namespace, but for a pod, which takes its defaults from the one that it is in.
      if (isPod(want.type)) return step;
      const home = state.owner.app.namespace;
      const namespace = this.#newNamespaces.has(home) ? 'default' : home;
      const dryRunElsewhere = (standIn: Resource) => dryRun(withValue(standIn, ['metadata', 'namespace'], namespace));
      const { refusal, ...cleared } = await this.#pastHolders(
        step,
        object,
        await dryRunElsewhere(object),
        dryRunElsewhere,
      );
      return (refusal && isMalformed(refusal) && (await this.#finalError(refusal, want))) || { ...step, ...cleared };
    }
    const first = await dryRun(object);
    if (
      first?.status === 404 &&
      first.subject.kind === 'namespaces' &&
      this.#isUpcoming('Namespace', want.identity.namespace)
    ) {
      this.#newNamespaces.add(want.identity.namespace);
      return this.#create(step);
    }
    const { refusal, ...cleared } = await this.#pastHolders(step, object, first, dryRun);
    // An earlier hook or a terminating object of this name will be gone by then, and with it its port and its share of any quota.
    const isOwnDoing =
      isTaken(object) && refusal && (!isMalformed(refusal) || /already allocated/.test(refusal.serverMessage));
    return (refusal && !isOwnDoing && (await this.#finalError(refusal, want))) || { ...step, ...cleared };
  }

  async #update(planned: UpdateStep): Promise<Step | StrakeError> {
    const { consent, defaultUpdateStrategy, signal } = this.#context;
    const { want } = planned;
    if (planned.phase) return planned;
    const retry = async (resource: Resource) =>
      (await dryRunUpdate(this.#context, { ...planned, want: { ...want, resource } }, planned.live, signal)).refusal;
    const first = (await this.#dryRun(planned)).refusal;
    const { refusal, ...cleared } = await this.#pastHolders(planned, want.resource, first, retry);
    const step = { ...planned, ...cleared };
    const error = refusal && (await this.#finalError(refusal, want));

    const strategy = want.directives.updateStrategy ?? defaultUpdateStrategy;
    if (error && isInvalid(refusal) && strategy?.endsWith('replace')) return this.#replace(step);
    // A claim that the failed upgrade has enlarged cannot shrink again.
    if (error) return consent.rollback && holdsData(want.type) ? this.#spare(step, error.message) : error;
    if (strategy === 'always-replace') {
      const { before, after } = await this.preview(step);
      if (differ(before, after)) return this.#replace(step);
    }
    return isStatefulSet(want.type) ? this.#scale(step) : step;
  }

  async #replace(step: UpdateStep): Promise<Step | StrakeError> {
    const { client, state, consent, signal } = this.#context;
    const old = await this.#bodyOf(step);
    const refusal = await refusalOfSuccessor(this.#context, step, old, signal);
    const error = refusal && !step.displaces && (await this.#finalError(refusal, step.want));
    if (error) return error;
    const destruction = await replacementOf(this.#finder, step, old);
    const ruling = gate(destruction, consent);
    if (ruling.outcome === 'refuse') return refusalError([{ ...destruction, ...ruling }]);
    if (ruling.outcome !== 'destroy') return this.#spare(step, `it would have to be replaced, and ${ruling.reason}`);
    const scope = { client, signal, record: state, doomed: new Set<string>() };
    return (await obstacleToReplacing(scope, step.want, old)) ?? { ...step, replaces: true, data: destruction.data };
  }

  async #scale(step: UpdateStep): Promise<Step | StrakeError> {
    const { want, entry } = step;
    const { before, after } = await this.preview(step);
    if (!deletesClaims(after, 'whenScaled')) return step;
    const data = await this.#finder.ofScaling(before, after);
    const destruction: Destruction = { act: 'scale down', live: before, tenure: entry.tenure, data };
    const ruling = gate(destruction, this.#context.consent);
    if (ruling.outcome === 'destroy') return { ...step, data };
    if (ruling.outcome === 'refuse') return refusalError([{ ...destruction, ...ruling }]);
    this.#context.warn(`${nameOf(want.identity)} is not scaled down: ${ruling.reason}`);
    const resource = ['replicas', 'ordinals'].reduce(
      (result, field) => withValue(result, ['spec', field], valueAt(before, 'spec', field)),
      want.resource,
    );
    this.#updates.delete(want.key);
    return { ...step, want: { ...want, resource } };
  }

  /** Leaves the object as it is, and records it as up to date so that no repair tries the update again. */
  async #spare(step: UpdateStep, why: string): Promise<Step> {
    const { want, entry } = step;
    const live = await this.#bodyOf(step);
    this.#context.warn(`${nameOf(want.identity)} is left as it is: ${why}`);
    return { action: 'keep', want, live, entry: { ...entry, ...baselineOf(live), hash: want.hash } };
  }

  /**
   * A dry run can be refused for a port or a share of a quota that this very run frees. Gives the objects that must go or
   * change first, or else the refusal that would remain.
   */
  async #pastHolders(
    { want }: ApplyStep,
    object: Resource,
    refusal: ApiError | undefined,
    dryRun: (standIn: Resource) => Promise<ApiError | undefined>,
  ): Promise<{ refusal?: ApiError; displaces?: Key[] }> {
    if (!refusal) return {};
    const ofItsKind = this.#steps.filter(
      ({ entry }) => entry.key !== want.key && parseKey(entry.key).kind === want.type.kind,
    );
    const others = await mapConcurrently(ofItsKind, 4, async (step) => {
      if (step.action === 'delete') return { step, ...leaving(step.type, await this.#bodyOf(step)) };
      const canGiveUp =
        step.action === 'update' && sharesAddress(object, object) && !sharesAddress(object, step.want.resource);
      // One that is refused itself may be waiting for this one.
      if (!canGiveUp || (await this.#dryRun(step)).refusal) return [];
      return { step, ...leaving(step.want.type, await this.#bodyOf(step)) };
    });
    const holders = others.flat().filter(({ resource }) => sharesAddress(object, resource));
    const standIn = withoutAddressesOf(
      object,
      holders.map(({ resource }) => resource),
    );
    const remaining = holders.length > 0 ? await dryRun(standIn) : refusal;
    const pruned = others.flat().filter(({ step }) => step.action === 'delete');
    const freeing = remaining ? freeingQuota(object, remaining.serverMessage, pruned) : [];
    if (remaining && freeing.length === 0) return { refusal: remaining };
    return { displaces: [...new Set([...holders, ...freeing].map(({ step }) => step.entry.key))] };
  }

  #isUpcoming(kind: string, name: string): boolean {
    return this.#context.upcoming?.some((one) => one.kind === kind && one.metadata.name === name) ?? false;
  }

  async #finalError(refusal: ApiError, want: Want): Promise<StrakeError | undefined> {
    if (this.#isUpcoming('CustomResourceDefinition', `${want.type.plural}.${want.type.group}`)) return undefined;
    const relabelled = await this.#relabellingOfCrd(want);
    const steps = this.#steps.filter((step) => step !== relabelled);
    const error = isFinal(refusal, want, steps) && refusalOf(refusal, want);
    return error instanceof StrakeError ? error : undefined;
  }

  /** The update of a kind's CRD, if it leaves the spec alone. Many charts label their CRDs with their version. */
  async #relabellingOfCrd({ type }: Want): Promise<Step | undefined> {
    const name = `${type.plural}.${type.group}`;
    const step = this.#steps.filter(isUpdate).find(({ want }) => isCrd(want.type) && want.identity.name === name);
    if (!step) return undefined;
    const { before, after } = await this.preview(step);
    return canonicalJson(before.spec) === canonicalJson(after.spec) ? step : undefined;
  }

  #dryRun(step: UpdateStep): Promise<UpdateDryRun> {
    const { key } = step.entry;
    const running = this.#updates.get(key) ?? dryRunUpdate(this.#context, step, step.live, this.#context.signal);
    this.#updates.set(key, running);
    return running;
  }

  #bodyOf({ entry: { key }, live }: { entry: { key: Key }; live: LiveObject }): Promise<LiveObject> {
    const { client, state, signal } = this.#context;
    const { whole, types } = state.observed;
    const type = types.get(key);
    const read = async () => (type && !whole.has(key) && (await client.get(type, parseKey(key), { signal }))) || live;
    const reading = this.#bodies.get(key) ?? read();
    this.#bodies.set(key, reading);
    return reading;
  }
}
