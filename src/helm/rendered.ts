// A release that has been rendered for a plan, so that the run deploys the very same objects and starts no process.
import { type Expectation, progressOf, type StoredRecord, staleError } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { originNamed, type Resource } from '../manifest/index.ts';
import type { ChartName } from '../render/index.ts';
import type { ReleaseAction } from './action.ts';
import { crdsOf } from './decide.ts';
import type { ReleaseOptions } from './options.ts';
import type { ReleaseRecords } from './records.ts';

/** Plain JSON. It holds the release's values and Secrets. */
export type RenderedRelease = Omit<ReleaseAction, 'prerequisites' | 'crds'> & {
  /** The chart's `crds/`. They are shared, so what becomes of them is decided anew for each run. */
  crds: { resource: Resource; charts: ChartName[] }[];
  /** The latest revisions that the render saw, in the app's record and in Helm's. */
  seen: { app: string; helm: string };
};

export function renderedOf(
  { prerequisites: _, crds = [], ...action }: ReleaseAction,
  records: ReleaseRecords,
): RenderedRelease {
  return {
    ...action,
    crds: crds.map(({ resource, charts }) => ({ resource, charts })),
    seen: seenIn(records),
  };
}

function seenIn({ last, history }: ReleaseRecords): RenderedRelease['seen'] {
  const describe = (number?: number, status?: string) => (number ? `revision ${number} (${status})` : 'no revision');
  const latest = history.revisions.at(-1);
  return { app: describe(last?.number, last?.status), helm: describe(latest?.version, latest?.status) };
}

export function isCurrent({ seen }: RenderedRelease, records: ReleaseRecords): boolean {
  const { app, helm } = seenIn(records);
  return seen.app === app && seen.helm === helm;
}

export async function actionOf(
  client: KubeClient,
  { crds: files, seen: _, ...action }: RenderedRelease,
  records: ReleaseRecords,
  options: ReleaseOptions,
): Promise<ReleaseAction> {
  const origin = originNamed('the plan');
  const crds = files.map((file) => ({ ...file, origin }));
  return { ...action, crds, prerequisites: await crdsOf(client, crds, records, options) };
}

/** For a saved plan, which is never rendered again. The engine judges the app's record and objects, and this Helm's record. */
export async function savedActionOf(
  client: KubeClient,
  rendered: RenderedRelease,
  { records, record }: { records: ReleaseRecords; record: StoredRecord | undefined },
  options: ReleaseOptions & { expect: Expectation },
): Promise<ReleaseAction> {
  const { last, latest, content, inSync, nextRevision } = records;
  const [was, is] = [rendered.seen, seenIn(records)];
  const resumes = progressOf(record, options.expect) === 'begun' && rendered.operation !== 'none';
  const hasHelmRun = resumes
    ? (latest?.version ?? 0) > (last?.number ?? 0)
    : was.app === is.app && was.helm !== is.helm;
  if (hasHelmRun)
    throw staleError(options.app, [`Helm's record has moved: the plan saw ${was.helm}, and now there is ${is.helm}`]);
  const action = await actionOf(client, rendered, records, options);
  if (!resumes || !last) return action;
  // A run that was killed before it had stored its revision has left only the number.
  return content
    ? { ...action, revision: last.number, done: inSync ? latest?.done : action.done }
    : { ...action, revision: nextRevision };
}
