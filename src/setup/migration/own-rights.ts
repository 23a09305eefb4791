import { clippedLines, StrakeError } from '../../base/index.ts';
import { describeRights, rightsLacking, rightsTo } from '../../installs/index.ts';
import { builtin, type ResourceType } from '../../kube/index.ts';
import { servedTypes } from '../install/presence.ts';
import { bindingType, policyType } from '../install/protection.ts';
import type { Work } from '../install/work.ts';
import { internalTypes } from './catalog.ts';

/** Before anything is read: a move that could stop the old controller and not start the new one must not begin. */
export async function checkOwnRights({ client, signal }: Work): Promise<void> {
  const on = (verbs: string, ...types: Pick<ResourceType, 'group' | 'plural'>[]) =>
    types.flatMap((type) => rightsTo(verbs.split(' '), type, ''));
  const { customResourceDefinition, apiService, namespace, deployment, secret, configMap, serviceAccount } = builtin;
  const { clusterRole, clusterRoleBinding, role, roleBinding } = builtin;
  const needed = [
    ...on('get list watch', { group: '*', plural: '*' }),
    ...on('create', { group: '', plural: 'serviceaccounts/token' }),
    ...on('bind escalate', clusterRole, role),
    ...on(
      'create update patch delete',
      customResourceDefinition,
      apiService,
      namespace,
      deployment,
      secret,
      configMap,
      serviceAccount,
    ),
    ...on(
      'create patch delete',
      clusterRole,
      clusterRoleBinding,
      role,
      roleBinding,
      policyType,
      bindingType,
      ...servedTypes,
      ...internalTypes,
    ),
  ];
  const lacking = await rightsLacking(client, needed, signal);
  if (lacking.length === 0) return;
  throw new StrakeError(
    "a migration needs a cluster manager's rights, of which this identity lacks some; nothing was changed",
    {
      code: 'forbidden',
      details: clippedLines(describeRights(lacking), 40),
      waysOn: ['use an identity that is bound to cluster-admin'],
    },
  );
}
