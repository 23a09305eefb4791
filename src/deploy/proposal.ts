import { mapConcurrently } from '../base/index.ts';
import type { Key } from '../manifest/index.ts';
import type { Config } from './config/config.ts';
import { describeLoss } from './destruction/gate.ts';
import { diffObjects, type FieldChange } from './diff/index.ts';
import type { Change } from './events.ts';
import { type DryRuns, objectsAtOnce } from './plan/dry-runs.ts';
import { isUpdate, type Step, type UpdateStep } from './plan/step.ts';
import { maskedPaths } from './secrets.ts';
import type { Snapshots } from './snapshot.ts';

/** What a run is about to do. */
export type Proposal = ProposedChanges & Snapshots;

export interface ProposedChanges {
  changes: Change[];
  unchanged: number;
  /** The changes field by field, from server dry runs. An update that would change nothing is left out. */
  diff(): Promise<ObjectDiff[]>;
}

export interface ObjectDiff extends Change {
  /** With Secrets' values masked. None for a deletion. */
  fields: FieldChange[];
  /** The server could not be asked, so defaults and webhooks are not accounted for. */
  estimated?: boolean;
}

export interface Previewer {
  config: Config;
  /** Throws if the server would refuse a step. */
  dryRuns(): Promise<DryRuns>;
}

/** `standing` is what a deletion leaves that no step writes to. Without a previewer, the diff has no fields. */
export function propose(steps: readonly Step[], standing: readonly Change[], previewer?: Previewer): ProposedChanges {
  const changing = steps.flatMap((step) => {
    const change = changeOf(step);
    return change ? { step, change } : [];
  });
  const isUnchanged = (step: Step) =>
    step.action === 'keep' || step.action === 'share' || (step.action === 'retain' && step.ifUpgraded !== undefined);
  const diff = async () => {
    const dryRuns = await previewer?.dryRuns();
    const diffs = await mapConcurrently(
      changing,
      objectsAtOnce(steps),
      async ({ step, change }): Promise<ObjectDiff> => {
        if (!previewer || !dryRuns) return { ...change, fields: [] };
        if (step.action === 'create' && !step.hook?.unchanged) {
          const { resource } = step.want;
          return { ...change, fields: diffObjects(undefined, resource, maskedPaths(resource, previewer.config)) };
        }
        if (!isUpdate(step)) return { ...change, fields: [] };
        const { before, after, estimated } = await dryRuns.preview(step);
        const masked = [before, after].flatMap((side) => maskedPaths(side, previewer.config));
        return { ...change, fields: diffObjects(before, after, masked), ...(estimated && { estimated }) };
      },
    );
    return [
      ...diffs.filter(({ action, replaces, fields }) => action !== 'update' || replaces || fields.length > 0),
      ...standing.map((change) => ({ ...change, fields: [] })),
    ];
  };
  const changes = [...changing.map(({ change }) => change), ...standing];
  return { changes, unchanged: steps.filter(isUnchanged).length, diff };
}

/** The claims that outlive their StatefulSet, but for those that are the app's own. */
export function claimsLeft(survivors: readonly Key[], steps: readonly Step[]): Change[] {
  if (survivors.length === 0) return [];
  const own = new Set(steps.map(({ entry }) => entry.key));
  const reason = 'it holds data, and a StatefulSet made it';
  return survivors.filter((key) => !own.has(key)).map((key) => ({ key, action: 'release', reason }));
}

/** What a step writes, if anything. */
function changeOf(step: Step): Change | undefined {
  const { key } = step.entry;
  switch (step.action) {
    case 'create':
      return withLoss({ key, action: 'create', ...(step.hook && { reason: step.hook.role }) }, step);
    case 'update':
    case 'adopt':
      return withLoss({ key, action: step.action, reason: step.reason }, step);
    case 'delete':
      if (step.occupant)
        return { key, action: 'release', reason: `${step.occupant}; it goes only if it is empty by then` };
      return withLoss({ key, action: 'delete' }, step);
    case 'release':
      return { key, action: 'release', reason: step.reason };
    case 'stamp':
      return { key, action: 'adopt', reason: 'its content is left as it is' };
    default:
      return undefined;
  }
}

function withLoss(change: Change, { data = [], replaces }: Pick<UpdateStep, 'data' | 'replaces'>): Change {
  const loss = data.length > 0 && {
    reason: [change.reason, describeLoss(change.key, data, 'is')].filter(Boolean).join('; '),
    data: data.map(({ key }) => key),
  };
  return { ...change, ...(replaces && { replaces }), ...loss };
}
