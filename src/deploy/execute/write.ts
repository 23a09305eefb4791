// The requests that create or update one object, and their dry runs.
import { type Json, objectAt, omit, setKey, valueAt } from '../../base/index.ts';
import { ApiError, type KubeClient } from '../../kube/index.ts';
import type { LiveObject, ManagedFieldsEntry, Resource } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import { handOver, needsHandover } from '../fields/handover.ts';
import type { LiveField } from '../fields/live-field.ts';
import { mergeLocally } from '../fields/merge.ts';
import { isCustomResource } from '../kinds.ts';
import type { ApplyStep } from '../plan/step.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import { upgradedCrd } from '../prepare/crd-upgrade.ts';
import type { Want } from '../prepare/want.ts';
import { fieldManager } from '../stamp.ts';
import { type Composer, createOnly, type Update } from './composer.ts';
import { mayRefuseCreateOnly } from './refusal.ts';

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
  if (!byPost) return client.apply(want.type, createOnly(object), { ...request, hasFallback: true });
  return sendUpdate(context, step, await client.create(want.type, object, { ...request, strict: true }), options);
}

/** Fails with 409, or a 422 on the UID, unless the object is still `live`. */
export async function sendUpdate(
  context: WriteContext,
  step: ApplyStep,
  seen: LiveObject,
  options: WriteOptions,
): Promise<LiveObject> {
  const { client, composer } = context;
  const { want } = step;
  const request = requestOptions(options);
  const live = await withManagers(client, want, seen, { signal: options.signal });
  const update = await composer.forUpdate(step, live, options.signal);
  const { object, leftovers, refusal } = update;
  if (kappAnnotation(object, 'noop') !== undefined) return live;
  if (refusal) throw refusal;
  const preview = leftovers.suspects.length > 0 ? await rehearse(context, want, update, options.signal) : undefined;
  const removed = preview?.removed ?? leftovers.fields;
  const managers = handOver(leftovers.claims, removed, object.apiVersion);
  let prepared = live;
  if (leftovers.needsPatch) {
    const guard = { op: 'add', path: '/metadata/resourceVersion', value: live.metadata.resourceVersion };
    const body = [guard, ...patchFor(update, removed)];
    prepared = await client.patch(want.type, want.identity, { format: 'json', body }, { ...request, strict: true });
  } else if (managers) {
    prepared = await storeManagers(client, want, live, managers, options.signal);
  }
  object.metadata.resourceVersion = prepared.metadata.resourceVersion;
  return client.apply(want.type, object, request);
}

/** An object without managers gets one for all its fields at the first apply. Only then can any be taken from it. */
async function withManagers(
  client: KubeClient,
  { type, resource: { apiVersion, kind } }: Want,
  live: LiveObject,
  options: { dryRun?: boolean; signal: AbortSignal },
): Promise<LiveObject> {
  if (live.metadata.managedFields) return live;
  const { name, namespace, uid, resourceVersion } = live.metadata;
  const metadata = { name, namespace, uid, resourceVersion: options.dryRun ? undefined : resourceVersion };
  return client.apply(type, { apiVersion, kind, metadata }, { ...options, fieldManager, retryWebhooks: false });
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
  const byPost = (error: unknown) => {
    if (!(error instanceof ApiError) || !mayRefuseCreateOnly(error)) throw error;
    return client.create(want.type, object, { ...request, strict: true });
  };
  try {
    await (nameIsTaken
      ? client.create(want.type, object, request)
      : client.apply(want.type, createOnly(object), { ...request, hasFallback: true }).catch(byPost));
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
  /** The same without the server's defaults and webhooks, and so the same for every identity. */
  merge(before: LiveObject): Resource;
}

export async function dryRunUpdate(
  context: WriteContext,
  step: ApplyStep,
  live: LiveObject,
  signal: AbortSignal,
): Promise<UpdateDryRun> {
  const { composer } = context;
  const { want } = step;
  const certain = (outcome: UpdateDryRun['outcome']) => ({ estimated: false, outcome, merge: outcome });
  // The upgrade of a shared CRD has had its dry run, and holds what the server made of it.
  if (step.phase === 'prerequisite') return certain((before) => upgradedCrd(before, want.resource));
  // If this is refused, the dry run below is too, and reports it.
  const managed = await withManagers(context.client, want, live, { dryRun: true, signal }).catch((error) => {
    if (!(error instanceof ApiError)) throw error;
    return live;
  });
  const update = await composer.forUpdate(step, managed, signal);
  const { object } = update;
  if (kappAnnotation(object, 'noop') !== undefined) return certain((before) => before);
  const merge = (before: LiveObject) => mergeLocally(before, object, update.leftovers.fields);
  const { answer, removed } = update.refusal
    ? { answer: update.refusal, removed: update.leftovers.fields }
    : await rehearse(context, want, update, signal);
  if (!(answer instanceof ApiError)) {
    shareLongTexts(answer, object);
    return { estimated: false, outcome: () => answer, merge };
  }
  // The real write first rewrites the managers, which may remove the cause.
  const mayPass = answer.status === 500 && hasOutdatedManagers(want, live);
  return {
    refusal: mayPass ? undefined : answer,
    estimated: true,
    outcome: (before) => mergeLocally(before, object, removed),
    merge,
  };
}

/** An answer is kept for the diff. It repeats the files of a ConfigMap or Secret, which need be in memory only once. */
function shareLongTexts(answer: Resource, sent: Resource): void {
  for (const field of ['data', 'binaryData']) {
    const files = objectAt(answer, field) ?? {};
    for (const [name, text] of Object.entries(objectAt(sent, field) ?? {}))
      if (typeof text === 'string' && valueAt(files, name) === text) setKey(files, name, text);
  }
}

interface Preview {
  removed: readonly LiveField[];
  answer: LiveObject | ApiError;
}

/** Dry-runs an update. If it is refused, finds out whether that is because of suspects, and which of them must go. */
async function rehearse(context: WriteContext, want: Want, update: Update, signal: AbortSignal): Promise<Preview> {
  const { fields, suspects } = update.leftovers;
  const without = async (removed: readonly LiveField[]) => ({
    removed,
    answer: await dryRunWithout(context, want, update, removed, signal),
  });
  const plain = await without(fields);
  // A webhook refuses with 400 or 403.
  const isRefused = plain.answer instanceof ApiError && [400, 403, 422].includes(plain.answer.status);
  if (!isRefused || suspects.length === 0) return plain;
  let accepted = await without([...fields, ...suspects]);
  if (accepted.answer instanceof ApiError) return plain;
  for (const suspect of suspects) {
    const milder = await without(accepted.removed.filter((field) => field !== suspect));
    if (!(milder.answer instanceof ApiError)) accepted = milder;
  }
  return accepted;
}

/** A handover would be a real write, so an update that needs one is tried as a patch to the same content. */
async function dryRunWithout(
  context: WriteContext,
  want: Want,
  update: Update,
  removed: readonly LiveField[],
  signal: AbortSignal,
): Promise<LiveObject | ApiError> {
  const { client } = context;
  const request = { ...requestOptions({ metadataOnly: false, signal }), dryRun: true };
  // A dry run needs no guard against a newer version: it changes nothing.
  const { object, leftovers } = update;
  const unguarded = { ...object, metadata: omit(object.metadata, ['resourceVersion']) };
  try {
    if (!needsHandover(removed) && !leftovers.needsPatch) return await client.apply(want.type, unguarded, request);
    const body = patchFor(update, removed);
    return await client.patch(want.type, want.identity, { format: 'json', body }, { ...request, strict: true });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error;
  }
}

/** Sets each top-level field, and each part of the metadata that a manifest can have. */
function patchFor({ object, current: before }: Update, removed: readonly LiveField[]): Json[] {
  const after = mergeLocally(before, object, removed);
  const paths = [
    ...['labels', 'annotations', 'finalizers', 'ownerReferences'].map((name) => ['metadata', name]),
    ...Object.keys(omit({ ...before, ...after }, ['apiVersion', 'kind', 'metadata'])).map((name) => [name]),
  ];
  return paths.flatMap((path) => {
    const value = valueAt(after, ...path);
    if (value === undefined && valueAt(before, ...path) === undefined) return [];
    const pointer = path.map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
    return { op: value === undefined ? 'remove' : 'add', path: pointer, value };
  });
}
