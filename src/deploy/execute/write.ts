// The requests that create or update one object, and their dry runs.
import { isObject, type Json, stringAt, valueAt } from '../../base/index.ts';
import { ApiError, type KubeClient } from '../../kube/index.ts';
import type { LiveObject, ManagedFieldsEntry, Resource } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import { splitDropped } from '../fields/dropped.ts';
import { ourEntry, withoutFields } from '../fields/field-set.ts';
import { isCustomResource } from '../kinds.ts';
import type { ApplyStep } from '../plan/step.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import type { Want } from '../prepare/want.ts';
import { fieldManager } from '../stamp.ts';
import { type Composer, createOnly } from './composer.ts';
import { isImmutable, isInvalid } from './refusal.ts';
import { upgradedCrd } from './upgrade-crd.ts';

export interface WriteContext {
  client: KubeClient;
  composer: Composer;
  config: Config;
}

export interface WriteOptions {
  /** Whether the reply need not hold the whole object. */
  metadataOnly: boolean;
  signal: AbortSignal;
}

function requestOptions(options: WriteOptions) {
  return { ...options, fieldManager, retryWebhooks: false };
}

/** Fails with 409 if the object exists. `byPost` is for a server that refuses the create-only apply. */
export async function sendCreate(
  context: WriteContext,
  step: ApplyStep,
  byPost: boolean,
  options: WriteOptions,
): Promise<LiveObject> {
  const { client, composer } = context;
  const { want } = step;
  const object = composer.forCreate(step);
  const request = requestOptions(options);
  if (!byPost) return client.apply(want.type, createOnly(object), request);
  return sendUpdate(context, step, await client.create(want.type, object, request), options);
}

/** Fails with 409, or a 422 on the UID, unless the object is still `live`. */
export async function sendUpdate(
  context: WriteContext,
  step: ApplyStep,
  live: LiveObject,
  options: WriteOptions,
): Promise<LiveObject> {
  const { client, composer } = context;
  const { want } = step;
  const { object, handover } = await composer.forUpdate(step, live, options.signal);
  if (kappAnnotation(object, 'noop') !== undefined) return live;
  if (handover) {
    const handedOver = await storeManagers(client, want, live, handover.managedFields, options.signal);
    object.metadata.resourceVersion = handedOver.metadata.resourceVersion;
  }
  const applied = await client.apply(want.type, object, requestOptions(options));
  // An object without managers gets one for its old fields at the first apply. Only now can any be taken from it.
  const gainedManagers = !live.metadata.managedFields && applied.metadata.managedFields;
  return gainedManagers ? sendUpdate(context, step, applied, options) : applied;
}

/** The server cannot apply over a manager's entry in a version that the CRD has since dropped. */
export function hasOutdatedManagers({ type, resource }: Want, { metadata }: LiveObject): boolean {
  return (
    isCustomResource(type) && (metadata.managedFields ?? []).some((entry) => entry.apiVersion !== resource.apiVersion)
  );
}

export function rewriteManagerVersions(
  client: KubeClient,
  want: Want,
  live: LiveObject,
  signal: AbortSignal,
): Promise<LiveObject> {
  const { apiVersion } = want.resource;
  const managers = (live.metadata.managedFields ?? []).map((entry) => ({ ...entry, apiVersion }));
  return storeManagers(client, want, live, managers, signal);
}

function storeManagers(
  client: KubeClient,
  { type, identity }: Want,
  { metadata: { uid, resourceVersion } }: LiveObject,
  managedFields: ManagedFieldsEntry[],
  signal: AbortSignal,
): Promise<LiveObject> {
  const patch = { format: 'merge', body: { metadata: { uid, resourceVersion, managedFields } } } as const;
  return client.patch(type, identity, patch, { fieldManager, metadataOnly: true, retryWebhooks: false, signal });
}

/**
 * The server's refusal to create `object`, a stand-in for what `want` asks for, or undefined. If `nameIsTaken`, it goes
 * as a plain create, which the server checks in full before it answers that the name exists.
 */
export async function dryRunCreate(
  context: WriteContext,
  want: Want,
  object: Resource,
  { nameIsTaken, signal }: { nameIsTaken: boolean; signal: AbortSignal },
): Promise<ApiError | undefined> {
  const { client } = context;
  const request = { ...requestOptions({ metadataOnly: true, signal }), dryRun: true };
  try {
    await (nameIsTaken
      ? client.create(want.type, object, request)
      : client.apply(want.type, createOnly(object), request));
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 409 ? undefined : error;
  }
}

export interface UpdateDryRun {
  /** What the real write would fail with, if it were sent now. */
  refusal?: ApiError;
  /** The server did not give the outcome, so defaults and webhooks are not accounted for. */
  estimated: boolean;
  /** What would become of the object, given the whole of it as it is now. */
  outcome(before: LiveObject): Resource;
}

export async function dryRunUpdate(
  context: WriteContext,
  step: ApplyStep,
  live: LiveObject,
  signal: AbortSignal,
): Promise<UpdateDryRun> {
  const { client, composer } = context;
  const { want } = step;
  // The upgrade of a shared CRD has had its dry run, and holds what the server made of it.
  if (step.phase === 'prerequisite')
    return { estimated: false, outcome: (before) => upgradedCrd(before, want.resource) };
  const { object, handover } = await composer.forUpdate(step, live, signal);
  if (kappAnnotation(object, 'noop') !== undefined) return { estimated: false, outcome: (before) => before };
  // A dry run needs no guard against a newer version: it changes nothing.
  object.metadata.resourceVersion = undefined;
  const handedOver = (after: Resource) => (handover ? withoutFields(after, handover.fields) : after);
  try {
    const request = { ...requestOptions({ metadataOnly: false, signal }), dryRun: true };
    const after = await client.apply(want.type, object, request);
    return { estimated: false, outcome: () => handedOver(after) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The real write first takes over the fields that must go, or rewrites the managers, which may remove the cause.
    const mayPass =
      (error.status === 500 && hasOutdatedManagers(want, live)) ||
      (handover && isInvalid(error) && !isImmutable(error));
    return {
      refusal: mayPass ? undefined : error,
      estimated: true,
      outcome: (before) => handedOver(estimate(before, object)),
    };
  }
}

/** What an apply would make of an object, as far as can be told without the server. */
function estimate(live: LiveObject, object: Resource): Resource {
  const ours = ourEntry(live)?.fieldsV1 ?? {};
  return overlaid(withoutFields(live, splitDropped(ours, ours, undefined, object).dropped), object) as Resource;
}

function overlaid(base: Json | undefined, top: Json | undefined): Json | undefined {
  if (isObject(base) && isObject(top)) {
    return {
      ...base,
      ...Object.fromEntries(Object.entries(top).map(([key, value]) => [key, overlaid(valueAt(base, key), value)])),
    };
  }
  if (!Array.isArray(base) || !Array.isArray(top)) return top ?? base;
  const counterpart = (item: Json, index: number) =>
    stringAt(item, 'name') ? base.find((other) => stringAt(other, 'name') === stringAt(item, 'name')) : base[index];
  return top.map((item, index) => overlaid(counterpart(item, index), item) ?? null);
}
