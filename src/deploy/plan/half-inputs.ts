import { StrakeError } from '../../base/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import type { DeployOptions } from '../options.ts';
import type { Step } from './step.ts';

/** Refuses to prune while an input file is empty: what is no longer named may have stood in that file. */
export function refusePruneBesideEmptyFiles(
  steps: readonly Step[],
  { input: { emptyFiles }, policy: { allowEmpty } }: DeployOptions,
): void {
  if (allowEmpty || !emptyFiles?.length) return;
  const pruned = steps.filter(({ action, entry }) => action === 'delete' && !entry.versionOf);
  if (pruned.length === 0) return;
  const subject = `${emptyFiles.join(', ')} ${emptyFiles.length > 1 ? 'hold' : 'holds'}`;
  throw new StrakeError(`${subject} no resources, and the deploy would delete what may have stood there`, {
    code: 'needs-consent',
    details: pruned.map(({ entry }) => nameOf(parseKey(entry.key))),
    waysOn: [
      'check what produced the input',
      'if that is what you mean, remove the empty file',
      { kind: 'allowEmpty', goal: 'or allow it' },
    ],
  });
}
