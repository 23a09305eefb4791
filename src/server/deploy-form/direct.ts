// What the controller may not deploy for a user is deployed once, with their own rights, as the command line would.

import { StrakeError } from '../../base/index.ts';
import { type AppRef, findRecord } from '../../deploy/index.ts';
import { catalogKindOf, describeRights, rightsLacking, rightsTo } from '../../installs/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import type { Visit } from '../catalog/index.ts';
import type { Draft } from './installer.ts';

export function notFromCatalog(name: string): StrakeError {
  return new StrakeError(`${name} was not installed from the catalog`, {
    code: 'unsupported',
    waysOn: ['upgrade it with strake deploy'],
  });
}

export function lackingToKeepRecords({ client, namespace, signal }: Visit) {
  const rights = [builtin.configMap, builtin.secret].flatMap((type) =>
    rightsTo(['list', 'create', 'update'], type, namespace),
  );
  return rightsLacking(client, rights, signal);
}

/** The part of a draft that does not depend on the kind of package. */
export async function draftApp(visit: Visit, app: AppRef, isNew: boolean): Promise<Omit<Draft, 'render' | 'apply'>> {
  if (isNew) await refuseNamesake(visit, app);
  return {
    ...{ kind: 'cli', name: app.name, isNew, warnings: [] },
    async checkAllowed() {
      const details = describeRights(await lackingToKeepRecords(visit));
      if (details.length === 0) return;
      const waysOn = ['ask for the ClusterRole edit to be bound to you there'];
      throw new StrakeError(`you may not install in ${app.namespace}`, { code: 'forbidden', details, waysOn });
    },
  };
}

/** A first attempt that failed may be made again. */
async function refuseNamesake({ client, signal }: Visit, app: AppRef): Promise<void> {
  const record = await findRecord(client, app, signal).catch(unlessForbidden);
  const hasRun = record?.head.revisions.some(({ status }) => status === 'succeeded');
  if (!record || (catalogKindOf(record) && !hasRun)) return;
  throw new StrakeError(`the namespace ${app.namespace} already has an app named ${app.name}`, {
    code: 'exists',
    waysOn: ['choose another name, or upgrade that one'],
  });
}
