import { isObject, mapConcurrently, StrakeError } from '../base/index.ts';
import {
  type AppRecord,
  type AppRef,
  describeApp,
  isSameApp,
  loadRevision,
  type Revision,
  type StoredRecord,
} from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Resource } from '../manifest/index.ts';
import type { RenderedChart } from '../render/index.ts';
import type { HelmRecord } from './helm-record.ts';
import { HelmHistory, type HelmRevision } from './history.ts';
import type { Inputs } from './inputs.ts';
import { hookNamesIn, manifestForHelm, type Operation } from './objects.ts';
import type { ReleaseName, ReleaseOptions } from './options.ts';

/** The rendered release, which is stored with each of the app's revisions. Helm's record is a copy of it, cut to fit a Secret. */
export type ReleaseContent = {
  rendered: RenderedChart;
  /** The chart and values that it was rendered from. Unknown where Helm rendered it. */
  inputs?: Inputs;
  operation: Operation;
  description: string;
  /** The hooks of the revisions that Helm made, which may have left objects. */
  helmsHooks: string[];
  /** The kapp Config documents that were given beside the chart. */
  kappConfig?: Resource[];
  /** The chart's `crds/` were skipped. The first deploy that stops skipping them installs them, even if nothing else differs. */
  skippedCrds?: boolean;
};

/** What the app's record and Helm's records together say about a release. */
export interface ReleaseRecords {
  history: HelmHistory;
  /** Helm's latest revision, unless the release is not installed. */
  latest: HelmRevision | undefined;
  /** The app's latest revision, and the rendered release that is stored with it. */
  last: Revision | undefined;
  content: ReleaseContent | undefined;
  /** Whether Helm's latest revision is the app's latest, and this app made it or has taken it over. */
  inSync: boolean;
  /** Helm's revisions that may have live objects and that this app did not make. Their objects are taken over. */
  foreign: HelmRecord[];
  helmsHooks: string[];
  /** The app that had the record before, while its move to this one is not complete. */
  movedFrom: AppRef | undefined;
  nextRevision: number;
}

const nameLabel = 'strake.dev/helm-release';
const namespaceLabel = 'strake.dev/helm-namespace';

export function labelsFor({ name, namespace }: ReleaseName): Record<string, string> {
  return { [nameLabel]: name, [namespaceLabel]: namespace };
}

/** The release that an app is, if it is one. */
export function releaseOf(record: Pick<StoredRecord, 'object'> | undefined): ReleaseName | undefined {
  const { [nameLabel]: name, [namespaceLabel]: namespace } = record?.object.metadata.labels ?? {};
  // A record lies in its release's namespace. The label of one that was copied names the original's.
  return name && namespace ? { name, namespace: record?.object.metadata.namespace ?? namespace } : undefined;
}

export async function readRecords(
  client: KubeClient,
  record: StoredRecord | undefined,
  options: Pick<ReleaseOptions, 'app' | 'release' | 'signal'>,
  readHistory = () => HelmHistory.read(client, options.release, options.signal),
): Promise<ReleaseRecords> {
  const { app, signal } = options;
  refuseMove(releaseOf(record), options);
  const last = record?.head.revisions.at(-1);
  const [history, content] = await Promise.all([
    readHistory(),
    record && last && loadContent(client, record, last, signal),
  ]);
  const latest = history.living.at(-1);
  const { movedFrom } = record?.head ?? {};
  const ownNames = record ? [app, movedFrom ?? app] : [];
  const isOurs = ({ keptBy }: HelmRevision) => keptBy !== undefined && ownNames.some((own) => isSameApp(keptBy, own));
  const others = history.inEffect.filter((revision) => !isOurs(revision));
  const loaded = await mapConcurrently(others, 4, ({ version }) => history.load(version, signal));
  const foreign = loaded.filter((one) => one !== undefined);
  // Our own revision can lack our annotation: helm test rewrites the record without it, and a takeover adds it last.
  const isUnsigned =
    !latest?.keptBy && foreign.length === 1 && content && foreign[0]?.manifest === manifestForHelm(content.rendered);
  return {
    history,
    latest,
    last,
    content,
    inSync:
      latest !== undefined &&
      content !== undefined &&
      latest.version === last?.number &&
      (isOurs(latest) || (isUnsigned === true && foreign[0]?.version === latest.version)),
    foreign,
    movedFrom,
    helmsHooks: [...new Set([...(content?.helmsHooks ?? []), ...foreign.flatMap(hookNamesIn)])],
    nextRevision: Math.max(last?.number ?? 0, history.revisions.at(-1)?.version ?? 0) + 1,
  };
}

export async function loadContent(
  client: KubeClient,
  { head }: AppRecord,
  revision: Revision,
  signal: AbortSignal | undefined,
): Promise<ReleaseContent | undefined> {
  const attachment = (await loadRevision(client, head, revision, signal))?.attachment;
  return isObject(attachment) && isObject(attachment.rendered) ? (attachment as ReleaseContent) : undefined;
}

function refuseMove(was: ReleaseName | undefined, { app, release }: Pick<ReleaseOptions, 'app' | 'release'>): void {
  if (!was || (was.name === release.name && was.namespace === release.namespace)) return;
  const message = `${describeApp(app)} is the Helm release ${was.namespace}/${was.name}, and cannot become ${release.namespace}/${release.name}`;
  throw new StrakeError(message, {
    code: 'immutable',
    waysOn: ['restore the old name and namespace, or delete it first'],
  });
}
