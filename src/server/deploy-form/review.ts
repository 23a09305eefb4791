// The form's last step: the review of what was entered, and the deploy of what was reviewed.

import { StrakeError } from '../../base/index.ts';
import type { DeployEvent } from '../../deploy/index.ts';
import {
  deployDraft,
  type Halt,
  type InstallRef,
  previewInstall,
  readInstall,
  resumptionDraft,
  reviewDraft,
} from '../../installs/index.ts';
import type { RequestScope } from '../catalog/index.ts';
import { changesOf, reviewOf } from '../installs/changes.ts';
import { helmsValues } from '../installs/takeover.ts';
import { untilWaiting } from '../installs/until-waiting.ts';
import type { Review } from '../installs/wire.ts';
import { onValues } from '../values/index.ts';
import { checkName, openInstallable } from './form.ts';
import { maskStored, valuesToStore } from './values.ts';
import type { Deployed, DeployPreview, DeployRequest, PendingChanges, Subject } from './wire.ts';

/** What deploying would do. It writes nothing. */
export async function previewDeploy(
  scope: RequestScope,
  subject: Subject,
  request: DeployRequest,
): Promise<DeployPreview> {
  const { draft, version, values } = await draftOf(scope, subject, request);
  const review = await reviewDraft(draft, scope);
  return {
    ...reviewOf(review),
    version: review.chartVersion ?? version,
    values: request.takeOver || !values ? '' : await onValues('outline', [values], scope),
    account: review.account,
    mayAdopt: review.obstacles.some(({ waysOn }) =>
      waysOn.some((way) => typeof way !== 'string' && way.kind === 'adopt'),
    ),
    downgradeFrom: draft.downgradeFrom,
  };
}

export async function deploy(scope: RequestScope, subject: Subject, request: DeployRequest): Promise<Deployed> {
  const { draft, version } = await draftOf(scope, subject, request);
  if (draft.downgradeFrom && !request.allowDowngrade) {
    throw new StrakeError(`${version} is lower than ${draft.downgradeFrom}, which was installed or tried before`, {
      code: 'needs-consent',
      waysOn: ['confirm the downgrade'],
    });
  }
  await untilWaiting((onEvent) => deployDraft(draft, request, { ...scope, onEvent }));
  return { kind: draft.kind, name: draft.name };
}

export async function previewPending(
  scope: RequestScope,
  { kind, name }: Pick<InstallRef, 'kind' | 'name'>,
): Promise<PendingChanges> {
  const install = await readInstall(scope, { kind, name, namespace: scope.namespace });
  const warnings: string[] = [];
  const onEvent = (event: DeployEvent) => event.type === 'warning' && warnings.push(event.message);
  const { plan } = await previewInstall(install, { ...scope, onEvent });
  const [diff, digest] = await Promise.all([plan.diff(), plan.digest()]);
  return { digest, warnings, changes: changesOf(diff), unchanged: plan.unchanged + plan.changes.length - diff.length };
}

/** An install, and which of its halts is to end. */
export type Resumption = Pick<InstallRef, 'kind' | 'name'> & { halt: Halt };

export async function previewResumption(scope: RequestScope, resumption: Resumption): Promise<Review> {
  return reviewOf(await reviewDraft(await resumedDraftOf(scope, resumption), scope));
}

export async function resume(
  scope: RequestScope,
  resumption: Resumption,
  confirmation: Pick<DeployRequest, 'digest' | 'allowDataLoss'>,
): Promise<void> {
  await deployDraft(await resumedDraftOf(scope, resumption), confirmation, scope);
}

async function resumedDraftOf(scope: RequestScope, { kind, name, halt }: Resumption) {
  return resumptionDraft(scope, await readInstall(scope, { kind, name, namespace: scope.namespace }), halt);
}

async function draftOf(scope: RequestScope, subject: Subject, request: DeployRequest) {
  const installable = await openInstallable(scope, subject);
  const name = installable.installed ? subject.name : (request.name ?? '');
  if (!installable.installed) await checkName(scope, subject, name, request.takeOver);
  maskStored(scope, installable.stored);
  for (const part of [name, scope.namespace]) scope.sources.mask.allowName(part);
  const { version, model } = await installable.choose(request.constraint);
  const values = await (request.takeOver
    ? helmsValues(scope, name)
    : valuesToStore(scope, model, request.values, installable.stored));
  scope.sources.mask.addFile(values);
  return { draft: await installable.draft({ ...request, name, values }, version), version, values };
}
