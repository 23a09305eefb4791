// An app that no controller runs is plain manifests, or a Helm release. Its record says which: see `releaseOf`.
import { type DeployOptions, deleteApp, deployApp, type RunResult, recallRevision } from '../../deploy/index.ts';
import type { ReleaseName, ReleaseOptions } from '../../helm/index.ts';
import { deleteRelease, rollbackRelease } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';

type DirectOptions = Omit<ReleaseOptions, 'release'> & { release?: ReleaseName };

/** Without `to`: to the last revision that succeeded before the present one. */
export async function rollBackDirectly(
  client: KubeClient,
  { release, ...options }: DirectOptions & { to?: number },
): Promise<RunResult> {
  if (release) return rollbackRelease(client, { ...options, release });
  return deployApp(client, await recallForRollback(client, options));
}

/** What a rollback of plain manifests deploys. */
export async function recallForRollback(
  client: KubeClient,
  { to, ...options }: Omit<DeployOptions, 'input'> & { to?: number },
): Promise<DeployOptions> {
  const { revision, input, policy } = await recallRevision(client, options.app, to, options.signal);
  return {
    ...options,
    input: { ...input, rollback: true, description: `rollback to ${revision.number}` },
    policy: { ...options.policy, ...policy },
  };
}

export function deleteDirectly(client: KubeClient, { release, ...options }: DirectOptions): Promise<RunResult> {
  return release ? deleteRelease(client, { ...options, release }) : deleteApp(client, options);
}
