// Whose a Helm release is. Its name proves nothing: two teams can call different things `main`.
import { StrakeError, type WayOn } from '../base/index.ts';
import {
  type AppRef,
  allowsMove,
  areCounterparts,
  asksToAdopt,
  asMoved,
  describeApp,
  effectivePolicy,
  findRecord,
  isSameApp,
  listApps,
  moveHere,
  namesApp,
  type OwnershipRequest,
  readClusterCeiling,
  type StoredRecord,
} from '../deploy/index.ts';
import { type KubeClient, unlessForbidden } from '../kube/index.ts';
import { factsOf } from './observe.ts';
import type { ReleaseOptions } from './options.ts';
import { loadContent, type ReleaseRecords, readRecords } from './records.ts';

export function ownershipOf({ policy: { ownership, takeOwnership } }: ReleaseOptions): OwnershipRequest {
  return { ...ownership, existing: ownership?.existing ?? (takeOwnership ? 'adopt' : undefined) };
}

/** The other app that keeps this release, if there is one and it lives. */
export async function findOtherKeeper(
  client: KubeClient,
  { history, last, movedFrom }: ReleaseRecords,
  options: ReleaseOptions,
): Promise<AppRef | undefined> {
  const { app, signal } = options;
  const keeper = history.living.findLast(({ keptBy }) => keptBy)?.keptBy;
  // An app's record lies in its release's namespace. A keeper from any other has the original of which this is a copy.
  if (!keeper || keeper.namespace !== history.release.namespace) return undefined;
  if (last && [app, movedFrom ?? app].some((own) => isSameApp(keeper, own))) return undefined;
  // Where its record may not be read, it is taken to live.
  const lives = await findRecord(client, keeper, signal).catch((error) => {
    if (error instanceof StrakeError && error.code === 'forbidden') return true;
    throw error;
  });
  const living = lives ? keeper : await findSuccessor(client, keeper, options);
  return living && !isSameApp(living, app) ? living : undefined;
}

/** Helm's records go on naming an app whose record has moved, until a deploy under the new name succeeds. */
async function findSuccessor(
  client: KubeClient,
  keeper: AppRef,
  { signal }: ReleaseOptions,
): Promise<AppRef | undefined> {
  const heads = await listApps(client, { namespace: keeper.namespace, onUnreadable() {}, signal }).catch(
    unlessForbidden,
  );
  return heads?.find(({ movedFrom }) => movedFrom && isSameApp(movedFrom, keeper))?.app;
}

/** For an app without a record: that of its counterpart which keeps this release of this chart, if it may be taken over. */
export async function findRecordToMove(client: KubeClient, options: ReleaseOptions): Promise<StoredRecord | undefined> {
  const { app, signal, chartName } = options;
  const request = ownershipOf(options);
  if (!asksToAdopt(request)) return undefined;
  const otherKeeper = await findOtherKeeper(client, await readRecords(client, undefined, options), options);
  if (!otherKeeper || !areCounterparts(otherKeeper, app) || !(await allowsMove(client, otherKeeper, request, signal)))
    return undefined;
  const record = await findRecord(client, otherKeeper, signal);
  const last = record?.head.revisions.at(-1);
  const content = record && last && (await loadContent(client, record, last, signal));
  const isSameChart = !content || content.rendered.chart.metadata.name === (await chartName?.());
  return record && isSameChart ? asMoved(record, app) : undefined;
}

/** The chart's name, if someone else has installed a different chart under this release's name. */
export async function findOtherChart(
  { history, foreign, last, content }: ReleaseRecords,
  { app, chartName }: ReleaseOptions,
): Promise<string | undefined> {
  // With no chart of its own, the caller means whatever release has that name.
  if (!content && !chartName) return undefined;
  const own = last && history.living.findLast(({ keptBy }) => keptBy && isSameApp(keptBy, app));
  const others = foreign
    .filter(({ version }) => version > (own?.version ?? 0))
    .map((record) => factsOf(record, undefined).name)
    .filter((name) => name !== content?.rendered.chart.metadata.name);
  if (others.length === 0) return undefined;
  const wanted = await chartName?.();
  return others.find((name) => name !== wanted);
}

/** Throws if the release is someone else's, unless the policy, within its ceilings, lets this app take it. */
export async function checkOwnership(
  client: KubeClient,
  records: ReleaseRecords,
  options: ReleaseOptions,
): Promise<void> {
  const otherKeeper = await findOtherKeeper(client, records, options);
  const otherChart = otherKeeper ? undefined : await findOtherChart(records, options);
  if (!otherKeeper && otherChart === undefined) return;

  const request = ownershipOf(options);
  const ceilings = [...(request.ceilings ?? []), ...(await readClusterCeiling(client, options.signal))];
  const policy = effectivePolicy({ ...request, ceilings });
  const { existing, ceiling } = policy;
  const { namespace, name } = otherKeeper ?? options.release;
  if (namesApp(policy, { namespace, name }) || (!otherKeeper && existing === 'adopt')) return;

  const subject = `the Helm release ${options.release.namespace}/${options.release.name}`;
  const mayMove = otherKeeper && !records.last && areCounterparts(otherKeeper, options.app) && existing !== 'adopt';
  const adoption: WayOn = mayMove
    ? moveHere
    : otherKeeper
      ? { kind: 'adoptFrom', goal: 'move it here', value: `${namespace}/${name}` }
      : { kind: 'adopt', goal: 'replace it', caveat: 'that deletes those of its objects that this chart lacks' };
  throw new StrakeError(
    `${subject} ${otherKeeper ? `is kept by ${describeApp(otherKeeper)}` : "exists, and is not this app's"}`,
    {
      code: 'exists',
      details: otherKeeper ? [] : [`${subject} exists: it is of another chart, ${otherChart}`],
      waysOn: [
        'give this release another name',
        ceiling ? `adoption is ruled out: the policy is limited to ${ceiling.policy} by ${ceiling.setBy}` : adoption,
      ],
    },
  );
}
