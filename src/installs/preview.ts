// What the next run of an install would change: as it is stored, or with a change that has not been made yet.

import { specOf } from '../api/index.ts';
import { objectAt, objectsAt, omit, StrakeError } from '../base/index.ts';
import { type AppRef, diffApp, type Proposal, recallRevision } from '../deploy/index.ts';
import { planRepair, type ReleaseSummary } from '../helm/index.ts';
import { apiVersionOf, type KubeClient } from '../kube/index.ts';
import type { Manifest, Resource } from '../manifest/index.ts';
import type { UserOptions } from './desired/as-user.ts';
import type { Caller, Install } from './install.ts';
import { installKinds, kinds } from './kinds/table.ts';
import { addNamedSecrets } from './objects/named-secrets.ts';
import { explainUnserved } from './objects/target.ts';
import type { DesiredState, InstallCallbacks } from './plan/desired-state.ts';
import { planInstall } from './plan/plan.ts';
import { planForController, withConsentToDataLoss } from './plan/review.ts';
import type { InstallKind } from './summary.ts';

export type PreviewOptions = UserOptions & Pick<InstallCallbacks, 'evaluators' | 'onEvent'>;

export interface InstallPreview {
  /** For the cluster that it deploys to. */
  client: KubeClient;
  app: AppRef;
  plan: Proposal & { release?: ReleaseSummary };
}

/**
 * For an install that the controller runs, what its spec comes to. For a direct one, what it would take to have its last
 * revision back. It writes nothing.
 */
export async function previewInstall(install: Install, options: PreviewOptions): Promise<InstallPreview> {
  const { caller, controlled, summary, title, client, app, record, release } = install;
  if (controlled) return previewObject(caller, summary.kind, controlled.object, options);
  if (options.folder ?? options.gitRef ?? options.version) {
    throw new StrakeError(`the ${title} has no spec whose source could be replaced`, {
      code: 'usage',
      waysOn: ['name what to compare it with, by -f or --chart'],
    });
  }
  const last = record?.head.revisions.at(-1);
  if (!last) {
    throw new StrakeError(`the ${title} has no revision of Strake's to compare with`, {
      code: 'not-found',
      waysOn: ['name what to compare it with, by -f or --chart'],
    });
  }
  const callbacks = callbacksOf(options);
  if (release) {
    const repair = await planRepair(client, { ...callbacks, app, release, policy: { allowDataLoss: true } });
    return { client, app, plan: await diffApp(client, repair.options) };
  }
  const { input, policy } = await recallRevision(client, app, last.number, caller.signal);
  const desired: DesiredState = { format: 'manifests', app, input: { ...input, mode: 'repair' }, policy };
  return { client, app, plan: await planInstall(client, withConsentToDataLoss(desired), callbacks) };
}

/** The kind of install that a document declares, if it is an App, a PackageInstall or a Release. */
export function declaredKindOf({ apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>): InstallKind | undefined {
  return installKinds.find((name) => {
    const { source, desiredStateOf } = kinds[name];
    return desiredStateOf && source.type.kind === kind && apiVersionOf(source.type) === apiVersion;
  });
}

/** What the controller would change once this document is applied. The object need not exist yet. */
export async function previewDeclared(
  caller: Caller,
  { kind, manifest, namespace }: { kind: InstallKind; manifest: Manifest; namespace: string },
  options: PreviewOptions,
): Promise<InstallPreview> {
  const { resource, origin } = manifest;
  const { type } = kinds[kind].source;
  const { spec, problems, unknown } = specOf(resource);
  const details = [...problems, ...unknown.map((path) => `${path} is not a known field`)];
  if (details.length > 0) {
    throw new StrakeError(`the cluster would refuse this ${type.kind}`, { code: 'invalid', at: origin.at(), details });
  }
  const place = { name: resource.metadata.name ?? '', namespace: type.namespaced ? namespace : undefined };
  const live = await caller.client.get(type, place, { signal: caller.signal }).catch(explainUnserved);
  // The diff's old side can hold values from Secrets that the new spec no longer names.
  if (live) await maskSecretsOf(live, caller, options);
  const metadata = {
    ...live?.metadata,
    ...place,
    labels: { ...keptByOthers(live, 'labels'), ...resource.metadata.labels },
    annotations: { ...keptByOthers(live, 'annotations'), ...resource.metadata.annotations },
  };
  return previewObject(caller, kind, { ...resource, metadata, spec, status: live?.status }, options);
}

/** The labels or annotations that stay when the spec's author applies another document: those that it has not set. */
function keptByOthers(live: Resource | undefined, field: 'labels' | 'annotations'): Record<string, string> {
  const authors = objectsAt(live, 'metadata', 'managedFields').filter((one) => objectAt(one, 'fieldsV1', 'f:spec'));
  const theirs = authors.flatMap((one) => Object.keys(objectAt(one, 'fieldsV1', 'f:metadata', `f:${field}`) ?? {}));
  const names = theirs.map((key) => key.slice('f:'.length));
  return omit(live?.metadata[field] ?? {}, names);
}

/** For an object as the cluster would hold it. */
export async function previewObject(
  caller: Caller,
  kind: InstallKind,
  object: Resource,
  options: PreviewOptions,
): Promise<InstallPreview> {
  const { desiredStateOf } = kinds[kind];
  if (!desiredStateOf) throw new Error(`the kind ${kind} has no spec`);
  if (objectAt(object, 'spec', 'rollback')) {
    options.onEvent?.({
      type: 'warning',
      message: 'a rollback holds it; this is what releasing the hold would change',
    });
  }
  await maskSecretsOf(object, caller, options);
  const { client, desired } = await desiredStateOf(caller, object, options);
  return { client, app: desired.app, plan: await planForController(client, desired, callbacksOf(options)) };
}

/** As the cluster has them, also where the user's files stand in for them. */
function maskSecretsOf(object: Resource, { client, signal }: Caller, { sources }: PreviewOptions): Promise<void> {
  return addNamedSecrets(
    sources.mask,
    client,
    { metadata: object.metadata, spec: objectAt(object, 'spec') ?? {} },
    signal,
  );
}

export function callbacksOf({ sources, limits, evaluators, onEvent }: PreviewOptions): InstallCallbacks {
  return { sources, limits, evaluators, onEvent, signal: sources.signal, mask: sources.mask };
}
