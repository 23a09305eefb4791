// Holds a run to the plan that was reviewed.
import { canonicalJson, groupBy, StrakeError } from '../base/index.ts';
import { type Key, nameOf, parseKey } from '../manifest/index.ts';
import { baselineOf } from './fields/drift.ts';
import type { Step } from './plan/step.ts';
import type { AppRecord } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import { type RecordSnapshot, recordSnapshotOf, type Snapshot, type Snapshots, type StepSnapshot } from './snapshot.ts';
import { type AppRef, describeApp } from './stamp.ts';

/** The digest of the plan, or its snapshot, which can also tell what has changed. */
export type Expectation =
  | string
  | (Snapshot & {
      /** Steps on these objects may have become needless, as when an earlier app of a stack has made a namespace. */
      optional?: readonly Key[];
    });

/** What the record notes of the plan that a run is held to. */
export function planIdOf(expect: Expectation): string {
  return typeof expect === 'string' ? expect : expect.id;
}

/** How far the last run that wrote has got with a plan. `begun`: it was killed, or it failed. */
export function progressOf(record: AppRecord | undefined, expect: Expectation): 'new' | 'begun' | 'applied' {
  const plan = record?.head.plan;
  if (plan?.id !== planIdOf(expect)) return 'new';
  return plan.applied ? 'applied' : 'begun';
}

/** A saved plan repairs no edit that has been made since, to an object for which it has no step. The next deploy does. */
export function withoutUnplannedRepairs(
  steps: Step[],
  expect: Expectation | undefined,
  { entries }: AppRecord,
  warn: (message: string) => void,
): Step[] {
  if (typeof expect !== 'object') return steps;
  const planned = new Set(expect.steps.map(({ key }) => key));
  return steps.map((step) => {
    const entry = entries.get(step.entry.key);
    if (step.action !== 'update' || !entry || planned.has(entry.key) || entry.hash !== step.want.hash) return step;
    const { want, live } = step;
    const now = baselineOf(live);
    const isEdited =
      now.uid === entry.uid && (now.fingerprint !== entry.fingerprint || now.generation !== entry.generation);
    if (!isEdited) return step;
    warn(`${nameOf(want.identity)} has been edited since the plan was made, and is left as it is`);
    return { action: 'keep', entry, want, live };
  });
}

export interface PresentPlan extends Snapshots {
  app: AppRef;
  stored: StoredRecord | undefined;
  /** The objects that the run would have to leave out, since they are someone else's. */
  foreign: readonly Key[];
  /** Whether it goes on with what the last run has begun: its revision, or its deletion. */
  continues: boolean;
}

/** Throws unless the present plan is the expected one, or what is left of it after an unfinished run. */
export async function checkExpectation(expect: Expectation, present: PresentPlan): Promise<void> {
  const { app, stored, foreign } = present;
  const resumes = progressOf(stored, expect) === 'begun';
  if (typeof expect !== 'string') {
    const { steps } = await present.snapshot();
    const details = [...recordChanges(expect, stored), ...stepChanges(expect, steps, new Set(foreign), resumes)];
    if (details.length > 0) throw staleError(app, details);
  } else if (!(resumes && present.continues) && (await present.digest()) !== expect) {
    throw new StrakeError(`the plan for ${describeApp(app)} is not the expected one, so nothing was changed`, {
      code: 'stale',
      details: [`its digest is ${await present.digest()}, not ${expect}`, ...appliedAlready(expect, stored)],
      waysOn: [
        'review the diff again',
        'if the manifests hold random values or the time, no two plans agree: apply a saved plan instead',
      ],
    });
  }
}

export function staleError(app: AppRef, details: readonly string[]): StrakeError {
  return new StrakeError(`the plan for ${describeApp(app)} is stale, so nothing was changed`, {
    code: 'stale',
    details,
    waysOn: ['make a new plan, and review it'],
  });
}

/** For a plan that could not be made again: a record that has moved is the cause to report. */
export function failureUnder(expect: Expectation, app: AppRef, stored: StoredRecord | undefined, error: StrakeError) {
  const moved = typeof expect === 'string' ? [] : recordChanges(expect, stored);
  return moved.length > 0 ? staleError(app, [...moved, error.message, ...error.details]) : error;
}

function appliedAlready(expect: Expectation, stored: StoredRecord | undefined): string[] {
  return progressOf(stored, expect) === 'applied' ? ['the expected plan has been applied already'] : [];
}

function recordChanges(expected: Snapshot, stored: StoredRecord | undefined): string[] {
  const progress = progressOf(stored, expected);
  if (progress !== 'new') return progress === 'applied' ? ['it has been applied already'] : [];
  const [was, is] = [expected.record, recordSnapshotOf(stored)];
  if (canonicalJson(was) === canonicalJson(is)) return [];
  if (was && is && was.uid !== is.uid) return ["the app's record has been deleted and made anew"];
  return [`the app's record has moved: the plan saw ${describeRecord(was)}, and now there is ${describeRecord(is)}`];
}

function describeRecord(record: RecordSnapshot | undefined): string {
  if (!record) return 'no record';
  return record.deleting ? 'a deletion under way' : `revision ${record.revision} (${record.status})`;
}

const placeOf = ({ key, phase }: StepSnapshot) => `${phase ?? ''} ${key}`;

/** Names each object whose step is not the planned one. */
function stepChanges(
  { steps: planned, optional = [] }: Exclude<Expectation, string>,
  steps: readonly StepSnapshot[],
  foreign: ReadonlySet<Key>,
  resumes: boolean,
): string[] {
  const unmatched = groupBy(planned, placeOf);
  const changes = new Map<Key, string>();
  for (const step of steps) {
    // Only objects with generated names can share a place.
    const namesakes = unmatched.get(placeOf(step)) ?? [];
    const index = namesakes.findIndex(({ desired }) => desired === step.desired);
    const [was] = namesakes.splice(Math.max(0, index), 1);
    const change = was ? changeBetween(was, step, resumes) : unplanned(step);
    if (change) changes.set(step.key, change);
  }
  for (const { key, action } of resumes ? [] : [...unmatched.values()].flat())
    if (!optional.includes(key)) changes.set(key, needless(action));
  for (const key of foreign) changes.set(key, "it exists now, and is not the app's");
  return [...changes].map(([key, change]) => `${nameOf(parseKey(key))}: ${change}`);
}

function changeBetween(was: StepSnapshot, is: StepSnapshot, resumes: boolean): string | undefined {
  if (is.data?.some((key) => !was.data?.includes(key))) return 'data would be lost that the plan does not name';
  if (is.replaces && !was.replaces) return 'it would now have to be replaced';
  const isSameObject = is.desired === was.desired;
  // The unfinished run has written it, or has deleted it to make it anew.
  if (resumes && isSameObject && (is.idle || is.action === 'create')) return undefined;
  if (was.uid !== is.uid) return was.uid ? (is.uid ? 'it has been made anew' : 'it has been deleted') : 'it exists now';
  if (was.state !== is.state) return 'it has been edited';
  const isSameAct = resumes ? !is.desired === !was.desired : is.action === was.action && is.tenure === was.tenure;
  if (!isSameAct || (is.action === 'delete') !== (was.action === 'delete'))
    return 'its owner or its marks have changed';
  return isSameObject ? undefined : 'it would not be written as it was planned';
}

function unplanned({ action }: StepSnapshot): string {
  const now = { create: 'it is missing now', delete: 'it would now be deleted' }[action as string];
  return `${now ?? 'it has been edited'}, and the plan has no step for it`;
}

function needless(action: StepSnapshot['action']): string {
  if (action === 'create') return 'it exists now';
  return action === 'update' || action === 'adopt' ? 'it has been edited' : "it is gone, or is no longer the app's";
}
