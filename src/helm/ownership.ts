// Whose a Helm release is. Its name proves nothing: two teams can call different things `main`.
import { StrakeError, type WayOn } from '../base/index.ts';
import {
  type AppRef,
  describeApp,
  effectivePolicy,
  findRecord,
  isSameApp,
  type OwnershipRequest,
  readClusterCeiling,
} from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { factsOf } from './observe.ts';
import type { ReleaseOptions } from './options.ts';
import type { Standing } from './standing.ts';

export function ownershipOf({ policy: { ownership, takeOwnership } }: ReleaseOptions): OwnershipRequest {
  return { ...ownership, existing: ownership?.existing ?? (takeOwnership ? 'adopt' : undefined) };
}

/** The other app that keeps this release, if there is one and it lives. */
export async function findRival(
  client: KubeClient,
  { history }: Standing,
  { app, signal }: ReleaseOptions,
): Promise<AppRef | undefined> {
  const keeper = history.living.findLast(({ keptBy }) => keptBy)?.keptBy;
  // An app's record lies in its release's namespace. A keeper from any other has the original of which this is a copy.
  if (!keeper || isSameApp(keeper, app) || keeper.namespace !== history.release.namespace) return undefined;
  // Where its record may not be read, it is taken to live.
  const lives = await findRecord(client, keeper, signal).catch((error) => {
    if (error instanceof StrakeError && error.code === 'forbidden') return true;
    throw error;
  });
  return lives ? keeper : undefined;
}

/** The name of another chart than this app's, if the revisions that it has not taken over are of one. */
export async function findOtherChart(
  { history, foreign, last, kept }: Standing,
  { app, chartName }: ReleaseOptions,
): Promise<string | undefined> {
  // With no chart of its own, the caller means whatever release has that name.
  if (!kept && !chartName) return undefined;
  const own = last && history.living.findLast(({ keptBy }) => keptBy && isSameApp(keptBy, app));
  const others = foreign
    .filter(({ version }) => version > (own?.version ?? 0))
    .map((record) => factsOf(record, undefined).name)
    .filter((name) => name !== kept?.rendered.chart.metadata.name);
  if (others.length === 0) return undefined;
  const wanted = await chartName?.();
  return others.find((name) => name !== wanted);
}

/** Throws if the release is someone else's, unless the policy, within its ceilings, lets this app take it. */
export async function checkOwnership(client: KubeClient, standing: Standing, options: ReleaseOptions): Promise<void> {
  const rival = await findRival(client, standing, options);
  const otherChart = rival ? undefined : await findOtherChart(standing, options);
  if (!rival && otherChart === undefined) return;

  const request = ownershipOf(options);
  const ceilings = [...(request.ceilings ?? []), ...(await readClusterCeiling(client, options.signal))];
  const { existing, adoptFrom, ceiling } = effectivePolicy({ ...request, ceilings });
  const { namespace, name } = rival ?? options.release;
  const isNamed = adoptFrom === 'any' || adoptFrom.some((app) => app.name === name && app.namespace === namespace);
  if (isNamed || (!rival && existing === 'adopt')) return;

  const subject = `the Helm release ${options.release.namespace}/${options.release.name}`;
  const adoption: WayOn = rival
    ? { kind: 'adoptFrom', goal: 'move it here', value: `${namespace}/${name}` }
    : { kind: 'adopt', goal: 'replace it', caveat: 'that deletes those of its objects that this chart lacks' };
  throw new StrakeError(`${subject} ${rival ? `is kept by ${describeApp(rival)}` : "exists, and is not this app's"}`, {
    code: 'exists',
    details: rival ? [] : [`${subject} exists: it is of another chart, ${otherChart}`],
    waysOn: [
      'give this release another name',
      ceiling ? `adoption is ruled out: the policy is limited to ${ceiling.policy} by ${ceiling.setBy}` : adoption,
    ],
  });
}
