// The form's last step: the review of what was entered, and the deploy of what was reviewed.

import { counted, formatPath, StrakeError } from '../../base/index.ts';
import type { DeployEvent } from '../../deploy/index.ts';
import {
  checkNewName,
  deployDraft,
  type InstallRef,
  previewInstall,
  readInstall,
  reviewDraft,
} from '../../installs/index.ts';
import type { RequestScope } from '../catalog/index.ts';
import { expected } from '../expected.ts';
import { refuseStackAppNamed } from '../fleet/stack-apps.ts';
import { changesOf } from '../installs/changes.ts';
import { helmsValues } from '../installs/takeover.ts';
import { onValues, type ValuesModel } from '../values/index.ts';
import { openInstallable } from './form.ts';
import type { Deployed, DeployPreview, DeployRequest, PendingChanges, Subject } from './wire.ts';

/** What deploying would do. It writes nothing. */
export async function previewDeploy(
  scope: RequestScope,
  subject: Subject,
  request: DeployRequest,
): Promise<DeployPreview> {
  const { draft, version, values } = await draftOf(scope, subject, request);
  const { diff, chartVersion, failure, obstacles, ...review } = await reviewDraft(draft, scope);
  return {
    ...review,
    version: chartVersion ?? version,
    values: request.takeOver ? '' : values,
    changes: changesOf(diff),
    failure: failure && expected(failure),
    obstacles: obstacles.map(expected),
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
  await deployDraft(draft, request.digest, scope);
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

async function draftOf(scope: RequestScope, subject: Subject, request: DeployRequest) {
  const installable = await openInstallable(scope, subject);
  const name = installable.installed ? subject.name : (request.name ?? '');
  if (!installable.installed) {
    await checkNewName(scope, name, installable.package.kind === 'helm' ? 53 : 63);
    await refuseStackAppNamed(scope, name);
  }
  const { version, model } = await installable.choose(request.constraint);
  const values = await (request.takeOver ? helmsValues(scope, name) : valuesToStore(model, request.values, scope));
  scope.sources.mask.addFile(values);
  return { draft: await installable.draft({ ...request, name, values }, version), version, values };
}

/** Checks the values, and leaves out those that only repeat a default. */
async function valuesToStore(model: ValuesModel | undefined, text: string, scope: RequestScope): Promise<string> {
  if (!model) return text;
  const problems = await onValues('problems', { model, text }, scope);
  // Helm judges a chart's values itself, knowing those of its sub-charts too.
  const decisive = problems.filter(({ line }) => model.kind === 'carvel' || line !== undefined);
  if (decisive.length === 0) return onValues('trim', { model, text }, scope);
  throw new StrakeError(`the values have ${counted(decisive.length, 'problem')}`, {
    code: 'invalid',
    details: decisive.map(({ path, message, line }) =>
      line ? `line ${line}: ${message}` : `${formatPath(path) || 'the values'} ${message}`,
    ),
  });
}
