import { StrakeError } from '../../base/index.ts';
import { explainUnserved, fieldManager, rightsLacking, rightsTo } from '../../installs/index.ts';
import { hasStatus, type ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { Visit } from '../catalog/index.ts';

/** By a dry run, which admission control sees too. */
export async function checkWritable(
  { client, namespace, signal }: Visit,
  type: ResourceType,
  object: Resource,
  isNew: boolean,
): Promise<void> {
  const { name = '' } = object.metadata;
  const options = { dryRun: true, fieldManager, signal };
  const trying = isNew
    ? client.create(type, object, options)
    : client.patch(type, { namespace, name }, { format: 'merge', body: {} }, options);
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
