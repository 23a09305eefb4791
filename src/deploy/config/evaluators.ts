import type { Json } from '../../base/index.ts';
import { type CheckEvaluator, localCheckEvaluator } from '../../health/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { localRegexEvaluator, type RegexEvaluator } from './regex.ts';

/** Runs the kapp Config rules that are written in ytt. */
export interface YttEvaluator {
  rebase(overlay: string, values: { existing: Resource; new: Resource; _current: Resource }): Promise<Json>;
  wait(
    source: string,
    resource: Resource,
  ): Promise<{ done: boolean; successful: boolean; message: string; unblockChanges: boolean }>;
}

/** Runs the code that an app brings. The engine knows no template language, nor whose thread it may use. */
export type Evaluators = YttEvaluator & CheckEvaluator & RegexEvaluator;

/** For one's own apps: everything runs on the calling thread. */
export function localEvaluators(ytt: YttEvaluator): Evaluators {
  return { ...ytt, ...localCheckEvaluator, ...localRegexEvaluator };
}
