// A Release of either of provider-helm's groups: namespaced, or cluster-scoped.
import {
  annotations,
  configRefOf,
  type ProviderConfig,
  type Release,
  releaseAllows,
  releaseNameOf,
} from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { deleteRelease, describeRollback, planReleaseRollback, type ReleaseName } from '../../helm/index.ts';
import { type ObjectName, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { showUrl } from '../../sources/index.ts';
import { desiredStateOfRelease, type UserOptions } from '../desired/as-user.ts';
import { readManagerSettings } from '../desired/manager-settings.ts';
import { releaseSettingsOf } from '../desired/release.ts';
import { readReleaseValues } from '../desired/release-values.ts';
import { revisionToRestore } from '../history.ts';
import type { Caller, Install, Kind, Location, ValuesSource } from '../install.ts';
import { checkAccess } from '../objects/config-access.ts';
import { asked, holdAt } from '../objects/controls.ts';
import { declaredInLabel, homeOf } from '../objects/namesakes.ts';
import { awaitDeletion, type Deletion, type DeletionRequest, releaseRecord } from '../objects/remove.ts';
import { reachRelease } from '../objects/site.ts';
import { describeTarget, patchTarget, type Target, targetTypes } from '../objects/target.ts';
import { planAccess } from '../packages/access.ts';
import { deleteGenerated } from '../packages/delete-generated.ts';
import { objectsOfRelease } from '../plan/review.ts';
import { repositoryFollowedBy } from '../repositories/following.ts';
import type { Listing } from '../summary.ts';
import {
  controlledInstall,
  dependenciesOf,
  elsewhere,
  findObject,
  lastRunOf,
  objectsOf,
  outOfReach,
  ownDeletions,
  reportOf,
  summaryOf,
  valuesUnderHold,
} from './controlled.ts';
import { helmNotes, helmValues } from './helm-records.ts';
import { locate, withRecord } from './records.ts';

type ReleaseTarget = Target<'release' | 'clusterRelease'>;

export const release = releaseKind('release');
export const clusterRelease = releaseKind('clusterRelease');

function releaseKind(kind: ReleaseTarget['kind']): Kind {
  return {
    noun: 'Release',
    recordKind: 'release',
    equipped: kind,
    source: objectsOf(kind, listingOf),
    desiredStateOf: (caller, object, options) => desiredStateThroughConfig(caller, object as Release, options),
    async find(caller, { namespace, name }) {
      const object = await findObject(caller, { kind, namespace, name });
      return object && targetOf(object).namespace === namespace ? installOf(caller, object) : undefined;
    },
  };
}

/** What a Release is to deploy, and a client for the cluster that its provider config leads to, if it has one. */
export async function desiredStateThroughConfig(caller: Caller, object: Release, options: UserOptions) {
  await checkConfigAccess(caller, object, options.systemNamespace);
  const { record, app } = await locateIn(caller, object);
  const client = record ? caller.client : await reachRelease(caller.client, object, caller);
  return { client, desired: await desiredStateOfRelease(caller.client, object, { client, app }, options) };
}

function targetOf(object: Release): ReleaseTarget {
  const { namespace, name } = object.metadata;
  return namespace
    ? { kind: 'release', namespace, name }
    : { kind: 'clusterRelease', namespace: releaseNameOf(object).namespace, name };
}

/** The release that was written, whatever the spec has come to say. */
function writtenBy(object: Release): ReleaseName {
  return object.status?.release ?? releaseNameOf(object);
}

function listingOf(object: Release): Listing {
  const { metadata, spec, status } = object;
  const { chart } = spec.forProvider;
  const { version = chart.version, revision, state, releaseDescription } = status?.atProvider ?? {};
  const isHeld = state === 'deployed' && releaseDescription === describeRollback(spec.rollback?.revision);
  const summary = {
    ...summaryOf(targetOf(object), object, isHeld),
    source: chart.name ?? (chart.url ? showUrl(chart.url).split('/').at(-1) : undefined) ?? chart.configMapRef?.name,
    version,
  };
  return {
    summary,
    lastRun: lastRunOf(object),
    origin: { chart, listedBy: repositoryFollowedBy(object) },
    release: writtenBy(object),
    withHelm(latest) {
      // It may deploy to another cluster, and have a mere namesake in this one.
      const mayBeHere = Boolean(spec.serviceAccountName) || revision === undefined || revision === latest.version;
      const isOwn = latest.keptBy
        ? latest.keptBy.kind === 'release' && latest.keptBy.name === metadata.name
        : mayBeHere;
      return isOwn ? summary : undefined;
    },
  };
}

async function installOf(caller: Caller, object: Release): Promise<Install> {
  const { client, signal } = caller;
  const { spec } = object;
  const [target, release, location] = [targetOf(object), writtenBy(object), await locateRelease(caller, object)];
  const { chart } = spec.forProvider;
  const policies = spec.managementPolicies?.join(', ');
  const hasOwnName = release.name !== target.name || release.namespace !== target.namespace;
  const common = controlledInstall(caller, target, object);
  const planRollback = (to: number) =>
    planReleaseRollback(location.client, {
      ...releaseSettingsOf(object, { ceilings: [] }),
      ...{ app: location.app, release, to, signal },
    });
  const accessFor = (to: number) => {
    const objects = async () => ({ ...objectsOfRelease(await planRollback(to)), sharingApp: location.app });
    return planAccess(client, { ...target, spec, isNew: false }, objects, signal);
  };
  const install: Install = {
    ...withRecord(listingOf(object), location),
    ...common,
    controlled: {
      ...common.controlled,
      keepsResources: releaseAllows(object, 'Delete') ? undefined : "the Release's policy leaves it standing",
      deploysNothing: releaseAllows(object, 'Update') ? undefined : 'spec.managementPolicies lacks Update',
      outOfReach: location.record ? undefined : outOfReach(describeTarget(target), location.hidden),
      foreseeDeletion: async () => ({ policy: {}, own: ownDeletions(object) }),
      accessFor,
    },
    describe: async () => ({
      ...reportOf(object),
      revision: object.status?.atProvider?.revision,
      facts: {
        'Depends on': dependenciesOf(object),
        Chart: chart.name,
        Repository: showUrl(chart.url ?? chart.repository ?? ''),
        Constraint: chart.version,
        'Helm release': hasOwnName ? `${release.namespace}/${release.name}` : undefined,
        'Service account': spec.serviceAccountName,
        'Provider config': spec.serviceAccountName ? undefined : spec.providerConfigRef?.name,
        'Managed by': policies === '*' ? undefined : policies,
      },
    }),
    values(reveal) {
      const readHeld = async () => (await helmValues({ ...caller, client: location.client }, release, true))[0]?.text;
      const mayRead = reveal && !location.hidden;
      return valuesUnderHold(install.summary, valuesOf(caller, object, reveal), mayRead ? readHeld : undefined);
    },
    notes: () => helmNotes({ ...caller, client: location.client }, location.hidden ? undefined : release),
    rollbackOptions: async (to) => (await planRollback(to)).options,
    async rollBack({ to, resume }) {
      const revision = await revisionToRestore(install, to);
      await holdAt(client, { target, revision, access: await accessFor(revision.number), resume }, signal);
      return asked;
    },
    delete: (request) => remove(caller, object, location, request),
  };
  return install;
}

/** The controller's check. It is left out for a caller who may not read the provider config. */
async function checkConfigAccess({ client, signal }: Caller, object: Release, systemNamespace: string | undefined) {
  const ref = configRefOf(object);
  const config = ref && (await client.get(ref.type, ref, { signal }).catch(unlessForbidden));
  if (!config) return;
  const settings = await readManagerSettings(client, { namespace: systemNamespace, signal });
  checkAccess(config as ProviderConfig, object.metadata.namespace, settings);
}

/** In this cluster if its record is here, and else where its provider config leads, if the caller can follow. */
async function locateRelease(caller: Caller, object: Release): Promise<Location> {
  const { metadata, spec, status } = object;
  const here = await locateIn(caller, object);
  if (here.record || spec.serviceAccountName) return here;
  try {
    const client = caller.followsKubeconfigs ? await reachRelease(caller.client, object, caller) : caller.client;
    if (client !== caller.client) return await locateIn({ ...caller, client }, object);
  } catch (error) {
    if (!(error instanceof StrakeError) || caller.signal.aborted) throw error;
  }
  const hasDeployed = status?.revision !== undefined && !metadata.deletionTimestamp;
  return { ...here, hidden: here.hidden ?? (hasDeployed ? elsewhere : undefined) };
}

/** A record of its name that a namesake has written is not its own. */
async function locateIn(caller: Caller, object: Release): Promise<Location> {
  const app = { kind: 'release', namespace: writtenBy(object).namespace, name: object.metadata.name } as const;
  const { record, ...place } = await locate(caller, app);
  return record?.object.metadata.labels?.[declaredInLabel] === homeOf(object) ? { ...place, record } : place;
}

async function remove(
  caller: Caller,
  object: Release,
  location: Location,
  request: DeletionRequest,
): Promise<Deletion> {
  const { client, signal } = caller;
  const { policy = {}, ownRights, onEvent, mask } = request;
  const [target, release, { uid }] = [targetOf(object), writtenBy(object), object.metadata];
  if (ownRights && !policy.orphan && releaseAllows(object, 'Delete')) {
    if (!location.record) throw outOfReach(describeTarget(target), location.hidden);
    await deleteRelease(location.client, { app: location.app, release, policy, onEvent, mask, signal });
  }

  const letsGo = policy.orphan || ownRights || object.spec.managementPolicies?.length === 0;
  const isPaused = Boolean(object.metadata.annotations?.[annotations.paused]);
  if (letsGo)
    await patchTarget(client, target, { metadata: { uid }, spec: { managementPolicies: ['Observe'] } }, signal);
  await client.delete(targetTypes[target.kind], target, { preconditions: { uid }, signal });
  // A paused Release is never deleted. The pause ends only now, so that nothing is deployed in between.
  if (isPaused) {
    await patchTarget(client, target, { metadata: { uid, annotations: { [annotations.paused]: null } } }, signal).catch(
      (error) => {
        if (!(error instanceof StrakeError && error.code === 'not-found')) throw error;
      },
    );
  }
  if (policy.wait === false && !policy.orphan) return { ...asked, isUnawaited: true };

  // After either change, what the status says of being stuck is out of date.
  const failure = await awaitDeletion(client, target, { ...request, signal, uid, ignoresFailure: letsGo || isPaused });
  if (failure) return { ...asked, stuck: failure };
  await deleteGenerated(client, target, { onEvent, signal });
  if (policy.orphan) await releaseRecord(location, release, { ...request, signal });
  return asked;
}

async function valuesOf({ client, signal }: Caller, object: Release, reveal: boolean): Promise<ValuesSource[]> {
  const { chart, valuesFrom = [], set = [], values } = object.spec.forProvider;
  const read = (type: ResourceType, name: ObjectName) => client.get(type, name, { signal });
  // One at a time, since those that lie in Secrets may have to stay unread.
  const resolve = (part: Partial<Release['spec']['forProvider']>) =>
    readReleaseValues({ ...object, spec: { forProvider: { chart, ...part } } }, { read });
  const files = valuesFrom.map(async (from): Promise<ValuesSource> => {
    const secret = from.secretKeyRef !== undefined;
    const name = secret ? `Secret ${from.secretKeyRef?.name}` : `ConfigMap ${from.configMapKeyRef?.name}`;
    if (secret && !reveal) return { name, secret };
    const [file] = (await resolve({ valuesFrom: [from] })).values;
    return { name, secret, text: String(file?.content ?? '') };
  });
  const assignments = async (): Promise<ValuesSource> => {
    const source = { name: 'spec.forProvider.set', secret: set.some(({ valueFrom }) => valueFrom?.secretKeyRef) };
    if (source.secret && !reveal) return source;
    return { ...source, text: (await resolve({ set })).set.map(({ text }) => `${text}\n`).join('') };
  };
  const inline = values && Object.keys(values).length > 0;
  return Promise.all([
    ...files,
    ...(inline ? [{ name: 'spec.forProvider.values', secret: false, text: toYaml(values) }] : []),
    ...(set.length > 0 ? [assignments()] : []),
  ]);
}
