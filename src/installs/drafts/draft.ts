// A draft is a new or changed install that has not been written yet. Every kind is reviewed and deployed through it.

import { type JsonObject, StrakeError } from '../../base/index.ts';
import type { Evaluators } from '../../deploy/index.ts';
import { hasStatus, type KubeClient, type ResourceType } from '../../kube/index.ts';
import type { Key, Resource } from '../../manifest/index.ts';
import type { UserOptions } from '../desired/as-user.ts';
import { explainUnserved, fieldManager } from '../objects/target.ts';
import type { AccessPlan } from '../packages/access.ts';
import type { DesiredState } from '../plan/desired-state.ts';
import { rightsLacking, rightsTo } from '../rights/right.ts';
import type { InstallKind } from '../summary.ts';

/** One user's work in one namespace. */
export interface DraftContext extends UserOptions {
  client: KubeClient;
  namespace: string;
  evaluators: Evaluators;
  signal: AbortSignal;
}

/** What a user asks of an install, in the terms that packages and charts have in common. */
export interface DraftRequest {
  name: string;
  constraint: string;
  /** The text of a values file. */
  values: string;
  /** Without one, a new install gets an account with just the rights that it needs, and an upgrade keeps its own. */
  serviceAccount?: string;
  approval?: 'Automatic' | 'Manual';
  /** Takes over objects that exist and are nobody's. */
  adopt?: boolean;
}

export interface Draft {
  kind: InstallKind;
  name: string;
  isNew: boolean;
  /** Identifies the version that it deploys. That of a Package changes when the Package is changed in place. */
  versionId: string;
  /** Identifies the spec and the values that it writes over. */
  replaces?: unknown;
  /** Absent where it deploys through a kubeconfig or a provider config, or as the user. */
  serviceAccount?: { name: string; isNew: boolean };
  /** The higher version that was installed or tried before. */
  downgradeFrom?: string;
  warnings: string[];
  /** Asked before anything is written, so that a refusal leaves no account or Secret behind. */
  checkAllowed(): Promise<void>;
  desiredState(): Promise<DesiredState>;
  /** Writes the object that the controller then deploys. A direct install has none, and is deployed at once. */
  write?(access: AccessPlan | undefined, dataLoss: readonly Key[]): Promise<void>;
}

type Scope = Pick<DraftContext, 'client' | 'namespace' | 'signal'>;

/** By a dry run, which admission control sees too. Of an object that exists, `patch` or else the spec is written. */
export async function checkWritable(
  { client, namespace, signal }: Scope,
  type: ResourceType,
  object: Resource,
  isNew: boolean,
  patch?: JsonObject,
): Promise<void> {
  const { name = '' } = object.metadata;
  const options = { dryRun: true, fieldManager, signal };
  const change = patch
    ? { format: 'merge' as const, body: patch }
    : { format: 'json' as const, body: [{ op: 'add', path: '/spec', value: object.spec }] };
  const trying = isNew
    ? client.create(type, object, options)
    : client.patch(type, { namespace, name }, change, options);
  await trying.catch(async (error) => {
    if (hasStatus(error, 404) && !error.subject.name) explainUnserved(error);
    const needed = rightsTo([isNew ? 'create' : 'patch'], type, namespace);
    if (!hasStatus(error, 403) || (await rightsLacking(client, needed, signal)).length === 0) throw error;
    const role = type.kind === 'Release' ? 'strake-release-edit' : 'edit';
    throw new StrakeError(`you may not ${isNew ? 'create' : 'change'} ${type.kind}s in the namespace ${namespace}`, {
      code: 'forbidden',
      waysOn: [`ask for the ClusterRole ${role} to be bound to you there`],
    });
  });
}
