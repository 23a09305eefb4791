// What becomes of a chart's `crds/`. They are shared between releases: made, moved forward, and never deleted.
import {
  asText,
  groupBy,
  type JsonObject,
  mapConcurrently,
  objectAt,
  objectsAt,
  StrakeError,
  stringAt,
  valueAt,
} from '../../base/index.ts';
import {
  findKeepers,
  isCrd,
  isSameApp,
  kindDefinedBy,
  type Matches,
  type Prerequisite,
  schemaNarrowings,
  sendCrdUpgrade,
  stampedBy,
  withMatches,
  withValue,
} from '../../deploy/index.ts';
import { builtin, hasStatus, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { identityOf, type LiveObject, nameOf, type Resource } from '../../manifest/index.ts';
import type { ChartCrd, ChartName } from '../../render/index.ts';
import { isMarkedFor } from '../objects.ts';
import type { ReleaseOptions } from '../options.ts';
import { ageOf, hasSameSpec, withOrigin } from './age.ts';
import { breakingChanges, droppedVersions, harmTo, readableVersion } from './stranded.ts';

export interface CrdContext extends Pick<ReleaseOptions, 'app' | 'release' | 'evaluators' | 'onEvent'> {
  /** The charts that the release has had, oldest first. */
  earlierCharts(): Promise<ChartName[]>;
  signal: AbortSignal;
}

interface Outcome {
  prerequisite?: Prerequisite;
  /** Why a CRD that differs from the chart's stays as it is. */
  leftBecause?: string;
  /** Why its upgrade cannot go ahead. */
  obstacles?: string[];
}

const mostObstacles = 10;

/** What has to be written before the release's objects. It only reads, and throws if an upgrade would harm stored objects. */
export async function planCrds(
  client: KubeClient,
  files: readonly ChartCrd[],
  context: CrdContext,
): Promise<Prerequisite[]> {
  const definesKind = ({ resource }: ChartCrd) => isCrd(identityOf(resource));
  const outcomes = await mapConcurrently(newestOfEach(files.filter(definesKind)), 4, async (crd) => ({
    name: nameOf(identityOf(crd.resource)),
    ...(await planCrd(client, crd, context)),
  }));
  const details = outcomes.flatMap(({ name, obstacles = [] }) => obstacles.map((obstacle) => `${name}: ${obstacle}`));
  if (details.length > 0) {
    throw new StrakeError("the chart's CRDs cannot be upgraded without harm to what is stored", {
      code: 'invalid',
      details,
      waysOn: [
        "change or migrate those objects first, as the chart's upgrade notes say",
        { kind: 'skipCrds', goal: 'leave all CRDs as they are' },
      ],
    });
  }
  for (const { name, leftBecause } of outcomes)
    if (leftBecause) context.onEvent?.({ type: 'warning', message: `${name} is left as it is: ${leftBecause}` });
  return [...outcomes.flatMap(({ prerequisite }) => prerequisite ?? []), ...files.filter((one) => !definesKind(one))];
}

/** Sub-charts often bring the same CRD, in one version or another. */
function newestOfEach(crds: readonly ChartCrd[]): ChartCrd[] {
  return [...groupBy(crds, ({ resource }) => resource.metadata.name).values()].map((copies) =>
    copies.reduce((best, other) => (ageOf(other, withOrigin(best)) === 'newer' ? other : best)),
  );
}

async function planCrd(client: KubeClient, crd: ChartCrd, context: CrdContext): Promise<Outcome> {
  const { signal } = context;
  const { resource, origin } = crd;
  const create = { prerequisite: { resource: withOrigin(crd), origin } };
  let live: LiveObject | undefined;
  try {
    live = await client.get(builtin.customResourceDefinition, identityOf(resource), { signal });
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const isServed = (await client.discover({ fresh: true, signal })).find(kindDefinedBy(resource));
    return isServed ? { leftBecause: 'this identity may not read it' } : create;
  }
  if (!live || live.metadata.deletionTimestamp) return create;
  const outcome = await planUpgrade(client, crd, live, context);
  // One that was among the release's templates must be named, or it would be pruned.
  return isReleases(live, context) ? { prerequisite: { resource: live, origin }, ...outcome } : outcome;
}

async function planUpgrade(client: KubeClient, crd: ChartCrd, live: LiveObject, context: CrdContext): Promise<Outcome> {
  const { signal } = context;
  const dropped = droppedVersions(live, crd.resource);
  const wanted = withUnserved(withInjectedConversion(withOrigin(crd), live), dropped);
  if (hasSameSpec(wanted, live)) return {};
  const keeper = isReleases(live, context) ? undefined : await keeperOf(client, live, signal);
  if (keeper) return { leftBecause: `it differs from the chart's, and belongs to ${keeper}` };
  const age = wanted.apiVersion === live.apiVersion ? ageOf(crd, live, await context.earlierCharts()) : 'older';
  if (age === 'older') return { leftBecause: "the chart's is older, by its version or by what it lacks" };
  if (age === 'unknown') return { leftBecause: "it differs from the chart's, and nothing shows that to be newer" };

  const breaking = breakingChanges(live, wanted);
  if (breaking.length > 0) return { obstacles: breaking };
  const next = await sendCrdUpgrade(client, live, wanted, { dryRun: true, signal }).catch(unlessForbidden);
  if (!next) return { leftBecause: "the chart's is newer, but this identity may not change it" };
  if (hasSameSpec(next, live)) return {};
  const lost = dropped.filter(({ served }) => served).map(({ name }) => asText(name));
  const obstacles = await harmToStored(client, { live, next, lost }, context).catch(unlessForbidden);
  if (!obstacles && [...lost, ...schemaNarrowings(live, next)].length > 0)
    return {
      leftBecause: "the chart's is newer and stricter, and this identity may not list the objects to check them",
    };
  return { obstacles, prerequisite: { resource: { ...wanted, spec: next.spec }, origin: crd.origin, upgrades: live } };
}

function isReleases(object: LiveObject, { app, release }: CrdContext): boolean {
  const owner = stampedBy(object);
  return owner ? isSameApp(owner.app, app) : isMarkedFor(object, release);
}

/** An operator, or an injector of certificates, sets conversion up after the install. Without it, reads would fail. */
function withInjectedConversion(crd: Resource, live: LiveObject): Resource {
  const path = ['spec', 'conversion', 'webhook', 'clientConfig'];
  const isInjected = live.metadata.managedFields?.some(
    ({ manager = '', fieldsV1 }) =>
      !/helm|^strake$|^kubectl/.test(manager) && valueAt(fieldsV1, 'f:spec', 'f:conversion', 'f:webhook'),
  );
  const [present, own] = [objectAt(live, ...path), objectAt(crd, ...path)];
  if (!present) return crd;
  if (!own) return isInjected ? withValue(crd, ['spec', 'conversion'], valueAt(live, 'spec', 'conversion')) : crd;
  const caBundle = isInjected || !own.caBundle ? present.caBundle : own.caBundle;
  return withValue(crd, [...path, 'caBundle'], caBundle ?? own.caBundle);
}

/** The server lets no version go that has ever been the storage version, so it stays, and is no longer served. */
function withUnserved(crd: Resource, versions: readonly JsonObject[]): Resource {
  const unserved = versions.map((version) => ({ ...version, served: false, storage: false }));
  return withValue(crd, ['spec', 'versions'], [...objectsAt(crd, 'spec', 'versions'), ...unserved]);
}

/** `lost` are the versions that objects may be stored in, and that the chart no longer has. */
async function harmToStored(
  client: KubeClient,
  { live, next, lost }: { live: LiveObject; next: Resource; lost: string[] },
  context: CrdContext,
): Promise<string[]> {
  const version = readableVersion(live);
  const found: string[] = [];
  if (!version) return found;
  const plural = stringAt(live, 'spec', 'names', 'plural') ?? '';
  const namespaced = stringAt(live, 'spec', 'scope') === 'Namespaced';
  const type = { ...kindDefinedBy(live), version, plural, namespaced, verbs: [] };
  for await (const page of client.pages(type, { pageSize: 250, signal: context.signal })) {
    if (lost.length > 0 && page.length > 0)
      return [`${lost.join(', ')} would be removed, and status.storedVersions says that objects may be stored in it`];
    const harmToPage = (matches: Matches) =>
      page.flatMap((object) =>
        harmTo(object, live, next, isReleases(object, context), matches).map(
          (text) => `in ${nameOf(identityOf(object))}, ${text}`,
        ),
      );
    found.push(...(await withMatches(harmToPage, context.evaluators)).slice(0, mostObstacles));
    if (found.length >= mostObstacles) break;
  }
  return found.slice(0, mostObstacles);
}

/** The labels and annotations by which other tools mark what they keep, and would put back. */
const toolMarks = {
  'argocd.argoproj.io/tracking-id': 'an Argo CD application',
  'kustomize.toolkit.fluxcd.io/name': 'a Flux Kustomization',
  'olm.managed': 'the Operator Lifecycle Manager',
  'addonmanager.kubernetes.io/mode': "the cluster's add-on manager",
};

/** The app, release or tool whose own object a CRD is, if any. */
async function keeperOf(client: KubeClient, crd: LiveObject, signal: AbortSignal): Promise<string | undefined> {
  const { labels, annotations, ownerReferences: [owner] = [] } = crd.metadata;
  const [app] = (await findKeepers(client, [crd], signal)).values();
  const tool = Object.entries(toolMarks).find(([mark]) => mark in { ...labels, ...annotations });
  return app?.description ?? (owner ? `${owner.kind} ${owner.name}` : tool?.[1]);
}
