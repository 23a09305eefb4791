// A release that has been rendered for a plan, so that the run deploys the very same objects and starts no process.
import { type Expectation, progressOf, type StoredRecord, staleError } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { originNamed, type Resource } from '../manifest/index.ts';
import type { ChartName } from '../render/index.ts';
import type { Course } from './course.ts';
import { crdsOf } from './decide.ts';
import type { ReleaseOptions } from './options.ts';
import type { Standing } from './standing.ts';

/** Plain JSON. It holds the release's values and Secrets. */
export type RenderedRelease = Omit<Course, 'prerequisites' | 'crds'> & {
  /** The chart's `crds/`. They are shared, so what becomes of them is decided anew for each run. */
  crds: { resource: Resource; charts: ChartName[] }[];
  /** The latest revisions that the render saw, in the app's record and in Helm's. */
  seen: { app: string; helm: string };
};

export function renderedOf({ prerequisites: _, crds = [], ...course }: Course, standing: Standing): RenderedRelease {
  return {
    ...course,
    crds: crds.map(({ resource, charts }) => ({ resource, charts })),
    seen: seenIn(standing),
  };
}

function seenIn({ last, history }: Standing): RenderedRelease['seen'] {
  const describe = (number?: number, status?: string) => (number ? `revision ${number} (${status})` : 'no revision');
  const latest = history.revisions.at(-1);
  return { app: describe(last?.number, last?.status), helm: describe(latest?.version, latest?.status) };
}

export function isCurrent({ seen }: RenderedRelease, standing: Standing): boolean {
  const { app, helm } = seenIn(standing);
  return seen.app === app && seen.helm === helm;
}

export async function courseOf(
  client: KubeClient,
  { crds: files, seen: _, ...course }: RenderedRelease,
  standing: Standing,
  options: ReleaseOptions,
): Promise<Course> {
  const origin = originNamed('the plan');
  const crds = files.map((file) => ({ ...file, origin }));
  return { ...course, crds, prerequisites: await crdsOf(client, crds, standing, options) };
}

/** For a saved plan, which is never rendered again. The engine judges the app's record and objects, and this Helm's record. */
export async function savedCourseOf(
  client: KubeClient,
  rendered: RenderedRelease,
  { standing, record }: { standing: Standing; record: StoredRecord | undefined },
  options: ReleaseOptions & { expect: Expectation },
): Promise<Course> {
  const { last, latest, kept, inStep, nextRevision } = standing;
  const [was, is] = [rendered.seen, seenIn(standing)];
  const resumes = progressOf(record, options.expect) === 'begun' && rendered.operation !== 'none';
  const hasHelmRun = resumes
    ? (latest?.version ?? 0) > (last?.number ?? 0)
    : was.app === is.app && was.helm !== is.helm;
  if (hasHelmRun)
    throw staleError(options.app, [`Helm's record has moved: the plan saw ${was.helm}, and now there is ${is.helm}`]);
  const course = await courseOf(client, rendered, standing, options);
  if (!resumes || !last) return course;
  // A run that was killed before it had stored its revision has left only the number.
  return kept
    ? { ...course, revision: last.number, done: inStep ? latest?.done : course.done }
    : { ...course, revision: nextRevision };
}
