import { StrakeError } from '../base/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { originNamed } from '../manifest/index.ts';
import type { DeployInput, DeployPolicy } from './options.ts';
import { readApp } from './read-app.ts';
import { loadRevision } from './record/history.ts';
import type { Head, Revision } from './record/record.ts';
import { type AppRef, describeApp } from './stamp.ts';

/** A stored revision, as the input and the policy that deploy it again. */
export interface StoredDeploy {
  revision: Revision;
  input: Pick<DeployInput, 'manifests' | 'attachment' | 'source' | 'description' | 'rollback'>;
  policy: Pick<DeployPolicy, 'prune' | 'allowEmpty'>;
}

/**
 * What to deploy to have a revision again. Without a number: the last one that succeeded before the present one. A
 * rollback is an ordinary deploy, and becomes a new revision.
 */
export async function recallRevision(
  client: KubeClient,
  app: AppRef,
  number: number | undefined,
  signal?: AbortSignal,
): Promise<StoredDeploy> {
  const { head } = await readApp(client, app, signal);
  const revision = chooseRevision(head, number);
  const content = await loadRevision(client, head, revision, signal);
  if (!content) {
    throw new StrakeError(`the manifests of revision ${revision.number} are not to be had`, {
      code: 'not-found',
      details: [revision.parts === 0 ? 'they were never stored' : 'their Secrets are gone, or may not be read'],
      waysOn: [`history needs rights on Secrets in ${app.namespace}`, 'deploy the earlier manifests instead'],
    });
  }
  const origin = originNamed(`revision ${revision.number}`);
  const manifests = content.resources.map((resource) => ({ resource, origin }));
  const { source, description } = revision;
  return {
    revision,
    input: { manifests, attachment: content.attachment, source, description },
    policy: { prune: !content.partial, allowEmpty: true },
  };
}

function chooseRevision({ app, revisions }: Head, number: number | undefined): Revision {
  const chosen =
    number === undefined
      ? revisions.slice(0, -1).findLast(({ status }) => status === 'succeeded')
      : revisions.find((revision) => revision.number === number);
  if (chosen) return chosen;
  const missing = number === undefined ? 'earlier revision that succeeded' : `revision ${number}`;
  throw new StrakeError(`${describeApp(app)} has no ${missing}`, {
    code: 'not-found',
    waysOn: [
      `choose one of ${revisions.map((revision) => revision.number).join(', ')}, which strake history describes`,
    ],
  });
}
