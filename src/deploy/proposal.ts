import { mapConcurrently } from '../base/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Config } from './config/config.ts';
import { diffObjects, type FieldChange } from './diff/index.ts';
import type { Change } from './events.ts';
import type { Composer } from './execute/composer.ts';
import { isInvalid, refusalOf } from './execute/refusal.ts';
import { dryRunUpdate } from './execute/write.ts';
import { changeOf, type Step, type UpdateStep } from './plan/step.ts';
import type { UpdateStrategy } from './prepare/annotations.ts';
import type { Types } from './prepare/types.ts';
import { maskedPaths } from './redact.ts';

/** What a run is about to do. */
export interface Proposal {
  changes: Change[];
  unchanged: number;
  /** The changes field by field, from server dry runs. An update that would change nothing is left out. */
  diff(): Promise<ObjectDiff[]>;
}

export interface ObjectDiff extends Change {
  /** With Secrets' values masked. None for a deletion. */
  fields: FieldChange[];
  /** It will be deleted and made anew. */
  replaces?: boolean;
  /** The server could not be asked, so defaults and webhooks are not accounted for. */
  estimated?: boolean;
}

export interface Previewer {
  client: KubeClient;
  composer: Composer;
  config: Config;
  types: Types;
  defaultUpdateStrategy: UpdateStrategy | undefined;
  signal: AbortSignal;
}

/** Without a previewer, the steps must all be removals. */
export function propose(steps: readonly Step[], previewer?: Previewer): Proposal {
  const changing = steps.flatMap((step) => {
    const change = changeOf(step);
    return change ? { step, change } : [];
  });
  const unchanged = steps.filter(({ action }) => action === 'keep' || action === 'share').length;
  const diff = async () => {
    const diffs = await mapConcurrently(changing, 16, async ({ step, change }): Promise<ObjectDiff> => {
      if (previewer && step.action === 'create' && !step.hook?.unchanged) {
        const { resource } = step.want;
        return { ...change, fields: diffObjects(undefined, resource, maskedPaths(resource, previewer.config)) };
      }
      const updates = previewer && (step.action === 'update' || step.action === 'adopt');
      return { ...change, ...(updates ? await previewUpdate(step, previewer) : { fields: [] }) };
    });
    return diffs.filter(({ action, fields }) => action !== 'update' || fields.length > 0);
  };
  return { changes: changing.map(({ change }) => change), unchanged, diff };
}

async function previewUpdate(step: UpdateStep, previewer: Previewer): Promise<Omit<ObjectDiff, keyof Change>> {
  const { client, composer, config, signal } = previewer;
  const { want } = step;
  const before = (await client.get(await composer.readableType(want), want.identity, { signal })) ?? step.live;
  const { refusal, estimated, outcome } = await dryRunUpdate(previewer, step, before, signal);
  const strategy = want.directives.updateStrategy ?? previewer.defaultUpdateStrategy;
  const replaces = refusal
    ? isInvalid(refusal) && strategy?.endsWith('replace')
    : strategy === 'always-replace' && step.action === 'update';
  if (isInvalid(refusal) && !replaces && !previewer.types.crdOf(want.type)) throw refusalOf(refusal, want, config);
  const after = outcome(before);
  const masked = [before, after].flatMap((side) => maskedPaths(side, config));
  return { fields: diffObjects(before, after, masked), replaces, ...(estimated && { estimated }) };
}
