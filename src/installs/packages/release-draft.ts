// A Release as a user asks for it: of a chart, with a Secret for its values and an account to run as.

import { type HelmRepository, helmKinds, type Release, releaseNameOf, typeMetaOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { CatalogChart } from '../../catalog/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { desiredStateOfRelease, type UserOptions } from '../desired/as-user.ts';
import { replaceSpec } from '../objects/replace-spec.ts';
import { describeTarget, fieldManager, findTarget, type Target } from '../objects/target.ts';
import type { DesiredChart } from '../plan/desired-state.ts';
import { objectsOf } from '../plan/review.ts';
import { addressOf, followingAnnotations } from '../repositories/following.ts';
import { type AccessPlan, deployAccess, planAccess } from './access.ts';
import { planValues, readEditableValues, type ValuesPlan } from './editable-values.ts';
import { generatedName } from './generated.ts';
import { replacedBy, writeSecret } from './secrets.ts';

/** The part of a Release's spec that says where its chart is. */
export type ChartAddress = Pick<Release['spec']['forProvider'], 'chart' | 'insecureSkipTLSVerify' | 'plainHTTP'> & {
  /** Set for a chart of the catalog. */
  listedBy?: HelmRepository;
  /** Set where it is taken from a Release that exists. */
  namedBy?: Release;
};

/** How a Release in that namespace names a chart of the catalog. */
export function chartAddressOf({ repository, name }: CatalogChart, namespace: string): ChartAddress {
  const { chart, insecureSkipTLSVerify } = addressOf(repository, namespace);
  return { chart: { ...chart, name }, insecureSkipTLSVerify, listedBy: repository };
}

/** What a Release is to be. Whatever is absent stays as it is. */
export interface ReleaseRequest {
  /** A new Release needs one. */
  address?: ChartAddress;
  /** A version or a range. An empty one keeps to the version that is installed. */
  constraint?: string;
  /** The text of a values file. */
  values?: string;
  /** A new Release without one gets an account with the rights that it needs. */
  serviceAccountName?: string;
  takeOwnership?: boolean;
  dependsOn?: Release['spec']['dependsOn'];
}

/** A Release as it would be. Making one writes nothing. */
export interface ReleaseDraft {
  target: Target<'release' | 'clusterRelease'>;
  live?: Release;
  /** A new one lacks the metadata that the server adds. */
  release: Release;
  valuesSecret: ValuesPlan['secret'];
  /** Set by `planReleaseInstall`, if the service account is Strake's to keep. */
  access?: AccessPlan;
  /** Added to the Release's, in the same write as its spec. */
  annotations?: Record<string, string>;
}

export async function draftRelease(
  client: KubeClient,
  target: ReleaseDraft['target'],
  request: ReleaseRequest,
  signal: AbortSignal,
): Promise<ReleaseDraft> {
  const { namespace, name } = target;
  const live = await findTarget(client, target, signal);
  if (live?.metadata.deletionTimestamp) {
    throw new StrakeError(`${describeTarget(target)} is being deleted`, { code: 'conflict' });
  }
  const present = live && { live, values: await readEditableValues(client, live, namespace, signal) };
  const { parameters, secret } = planValues(target, request.values, present);
  if (secret) await replacedBy(client, target, secret.after, signal);

  const before = live?.spec.forProvider;
  const given: ChartAddress | undefined = request.address ?? before;
  if (!given) throw new StrakeError('a new Release needs a chart', { code: 'usage' });
  const { listedBy, namedBy: _, ...address } = given;
  const { constraint = before?.chart.version, takeOwnership } = request;
  const chart = { ...address.chart, version: constraint || undefined };
  const forProvider = { ...before, ...address, ...parameters, chart, ...(takeOwnership && { takeOwnership }) };
  const type = helmKinds[target.kind];
  const serviceAccountName =
    request.serviceAccountName ?? (live ? live.spec.serviceAccountName : generatedName(target, 'sa'));
  const spec = {
    ...live?.spec,
    rollback: undefined,
    forProvider,
    ...(request.dependsOn && { dependsOn: request.dependsOn }),
    ...(type.namespaced && { serviceAccountName }),
  };
  const release = { ...typeMetaOf(type), metadata: { namespace, name }, ...live, spec } as Release;
  // A provider config can reach further than whoever may edit a repository, so such a Release follows only when told to.
  const annotations = listedBy && serviceAccountName ? followingAnnotations(listedBy, release) : undefined;
  return { target, live, release, valuesSecret: secret, annotations };
}

/** With the rights that the Release needs, if its service account is Strake's to keep. */
export async function planReleaseInstall(
  client: KubeClient,
  target: ReleaseDraft['target'],
  request: ReleaseRequest,
  options: UserOptions,
): Promise<ReleaseDraft> {
  const { signal } = options.sources;
  const draft = await draftRelease(client, target, request, signal);
  const owner = { ...target, spec: draft.release.spec, isNew: !draft.live && !request.serviceAccountName };
  const objects = async () => objectsOf(client, await desiredStateOfDraft(client, draft, options), options);
  return { ...draft, access: await planAccess(client, owner, objects, signal) };
}

/** Only for a Release that runs as a service account, and so deploys to the cluster of `client`. */
export function desiredStateOfDraft(
  client: KubeClient,
  { release, valuesSecret }: ReleaseDraft,
  options: UserOptions,
): Promise<DesiredChart> {
  const app = { kind: 'release', namespace: releaseNameOf(release).namespace, name: release.metadata.name } as const;
  const unwritten = valuesSecret && [valuesSecret.after];
  return desiredStateOfRelease(client, release, { client, app }, { ...options, unwritten });
}

/** Writes the rights, the values and the Release, and asks for a run. */
export async function applyRelease(client: KubeClient, draft: ReleaseDraft, signal: AbortSignal): Promise<void> {
  const { target, live, release, valuesSecret, access, annotations } = draft;
  const type = helmKinds[target.kind];
  if (access) await deployAccess(client, access, 'widen', { signal });
  if (valuesSecret) await writeSecret(client, target, valuesSecret.during ?? valuesSecret.after, signal);
  if (live) await replaceSpec(client, type, live, release.spec, signal, annotations);
  else
    await client.create(type, { ...release, metadata: { ...release.metadata, annotations } }, { fieldManager, signal });
  if (valuesSecret?.during) await writeSecret(client, target, valuesSecret.after, signal);
}
