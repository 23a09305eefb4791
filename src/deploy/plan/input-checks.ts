// Refuses an input that would delete more than its author can have meant.

import { StrakeError } from '../../base/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import type { DeployOptions } from '../options.ts';
import type { AppRecord } from '../record/record.ts';
import { describeApp } from '../stamp.ts';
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

export function refuseEmpty({ policy: { allowEmpty } }: DeployOptions): void {
  if (allowEmpty) return;
  throw new StrakeError('the input holds no resources, and deploying it would delete all of the app', {
    code: 'needs-consent',
    waysOn: ['check what produced the input', { kind: 'allowEmpty', goal: 'if that is what you mean, allow it' }],
  });
}

export function refuseMirrored({ head: { app, mirroredIn } }: AppRecord): void {
  if (!mirroredIn) return;
  throw new StrakeError(`${describeApp(app)} is a ${mirroredIn} release, and cannot be deployed from plain manifests`, {
    code: 'usage',
    waysOn: [
      'deploy it from its chart',
      { kind: 'adoptFrom', goal: 'move its objects to an app of another name', value: `${app.namespace}/${app.name}` },
    ],
  });
}
