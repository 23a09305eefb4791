import { canonicalJson, type JsonObject, objectsAt } from '../../base/index.ts';
import { type Config, recordedConfig } from '../config/config.ts';
import { type DeployOptions, isPartial } from '../options.ts';
import type { Step } from './step.ts';

/**
 * Updates the objects that a rebase rule applied to until now, if the Config has dropped or changed it. Their manifests
 * are the same, and a field that the rule left to others is in no baseline, so nothing else would show that it differs.
 */
export async function withoutFormerRules(
  steps: Step[],
  former: readonly JsonObject[],
  config: Config,
  options: DeployOptions,
): Promise<Step[]> {
  const rulesIn = (documents: readonly JsonObject[]) =>
    ['yieldRules', 'rebaseRules'].flatMap((section) =>
      documents.flatMap((one) => objectsAt(one, section)).map((rule) => ({ [section]: [rule] })),
    );
  const present = new Set(rulesIn(config.documents).map(canonicalJson));
  const dropped = rulesIn(former).filter((rule) => !present.has(canonicalJson(rule)));
  // A deploy of a part need not bring the Config of the whole.
  if (dropped.length === 0 || isPartial(options.policy)) return steps;
  const { rebaseRules } = recordedConfig(dropped);
  return steps.map((step) => {
    if (step.action !== 'keep' || !rebaseRules.some(({ matches }) => matches(step.want.resource))) return step;
    const { updateStrategy, presence } = step.want.directives;
    if ((updateStrategy ?? options.policy.defaultUpdateStrategy) === 'skip' || presence === 'exists') return step;
    return {
      ...step,
      action: 'update',
      entry: { ...step.entry, hash: undefined },
      reason: 'its rebase rules have changed',
    };
  });
}
