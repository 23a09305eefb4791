// What every review has in common, whether of a deploy, an approval, a rollback or a deletion: what it finds, and the
// digest that holds the change to it.
import { hash } from 'node:crypto';
import { canonicalJson, type ErrorCode, StrakeError } from '../../base/index.ts';
import { type DeployEvent, type ObjectDiff, type Proposal, refusesManifest } from '../../deploy/index.ts';
import { type Key, nameOf, parseKey } from '../../manifest/index.ts';

/** What a review relies on, and what to say of each part that has changed since. */
const aspects = {
  install: "the install's spec or values have been changed",
  version: 'another version would be deployed, or this one has been published anew',
  objects: 'its objects would not fare as the review showed',
  rights: 'its service account would get other rights',
};

export type Basis = Partial<Record<keyof typeof aspects, unknown>>;

const aspectNames = Object.keys(aspects) as (keyof Basis)[];

/** It has a part for each aspect, so that a refusal can say what has changed. */
export function reviewDigestOf(basis: Basis): string {
  return aspectNames.map((name) => hash('sha256', canonicalJson([basis[name]])).slice(0, 32)).join('.');
}

/** Throws unless `reviewed`, the digest that the user was given, is that of the review as it is now. */
export function checkReviewed(digest: string, reviewed: string | undefined): void {
  if (digest === reviewed) return;
  if (!reviewed) {
    throw new StrakeError('this has not been reviewed, so nothing was changed', {
      code: 'stale',
      waysOn: ['review it, and send the digest of that review'],
    });
  }
  const [was, is] = [reviewed.split('.'), digest.split('.')];
  throw new StrakeError('this is no longer what was reviewed, so nothing was changed', {
    code: 'stale',
    details: aspectNames.filter((_, index) => was[index] !== is[index]).map((name) => aspects[name]),
    waysOn: ['review it again, as it is now'],
  });
}

/** A failure that is reported beside what did work. A bug, or a canceled request, is thrown on. */
export function expected(error: unknown): StrakeError {
  if (error instanceof StrakeError && error.code !== 'canceled') return error;
  throw error;
}

/** Runs all checks, and gives what they refuse. */
export async function obstaclesOf(...checks: (() => unknown)[]): Promise<StrakeError[]> {
  const refusalOf = async (check: () => unknown) => {
    await check();
    return [];
  };
  return (await Promise.all(checks.map((check) => refusalOf(check).catch(expected)))).flat();
}

/** What the review of a deploy or a rollback finds. */
export interface Findings {
  digest: string;
  diff: ObjectDiff[];
  unchanged: number;
  /** The holders of data that would be lost. The change needs consent to that. */
  dataLoss: Key[];
  /** Why the changes are not known, or not field by field. The controller may still succeed. */
  failure?: StrakeError;
  /** Why the change would be refused. */
  obstacles: StrakeError[];
  warnings: string[];
}

export function changesIn(plan: Proposal | undefined, diff: ObjectDiff[]) {
  return {
    diff,
    unchanged: plan ? plan.unchanged + plan.changes.length - diff.length : 0,
    dataLoss: [...new Set(diff.flatMap(({ data = [] }) => data))],
  };
}

/** An `onEvent` that adds each warning to the list once. */
export function collectWarnings(warnings: string[]): (event: DeployEvent) => void {
  return (event) => {
    if (event.type === 'warning' && !warnings.includes(event.message)) warnings.push(event.message);
  };
}

const refusals: readonly ErrorCode[] = ['invalid', 'exists', 'immutable', 'needs-consent', 'unverified'];

/** Whether a plan that failed with the user's rights would fail in the controller too. */
export function wouldStopController(failure: StrakeError): boolean {
  return refusals.includes(failure.code) || refusesManifest(failure);
}

/** What a user answers to a review. */
export interface Confirmation {
  digest?: string;
  allowDataLoss?: boolean;
}

/** Throws unless nothing stands in the way, and the user has seen these very findings and consents to what they lose. */
export function checkConfirmed(
  { obstacles: [obstacle], digest, dataLoss }: Pick<Findings, 'obstacles' | 'digest' | 'dataLoss'>,
  confirmation: Confirmation,
): void {
  // An obstacle that has come up since the review calls for a new one, which shows it with its ways on.
  if (confirmation.digest || !obstacle) checkReviewed(digest, confirmation.digest);
  if (obstacle) throw obstacle;
  if (dataLoss.length === 0 || confirmation.allowDataLoss) return;
  throw new StrakeError('this would delete data, so nothing was changed', {
    code: 'needs-consent',
    details: dataLoss.map((key) => nameOf(parseKey(key))),
    waysOn: [{ kind: 'allowDataLoss', goal: 'let the data go' }],
  });
}
