import type { Json } from '../../base/index.ts';
import type { CheckEvaluator } from '../../health/index.ts';
import type { Resource } from '../../manifest/index.ts';

/** Runs the kapp Config rules that are written in ytt. */
export interface YttEvaluator {
  rebase(overlay: string, values: { existing: Resource; new: Resource; _current: Resource }): Promise<Json>;
  wait(
    source: string,
    resource: Resource,
  ): Promise<{ done: boolean; successful: boolean; message: string; unblockChanges: boolean }>;
}

/** Runs the code that an app brings. The engine knows no template language, nor whose thread it may use. */
export type Evaluators = YttEvaluator & CheckEvaluator;
